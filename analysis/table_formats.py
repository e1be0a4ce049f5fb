"""A table as a DataFrame, an Arrow table, or the bytes of a file."""

from __future__ import annotations

import csv
import io
import json
import re
from typing import TYPE_CHECKING, Any

from lastuse.analysis.tables import Table
from lastuse.support.errors import LastuseError

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("table", "csv", "json", "parquet")

_DTYPES = {"text": "string", "integer": "int64", "float": "float64"}
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def to_frame(table: Table) -> pd.DataFrame:
    """The dtypes are `string`, `int64` and `float64`, also when there is no row."""
    import pandas as pd

    columns: dict[str, Any] = {
        column.name: pd.Series(table.cells[column.name], dtype=_DTYPES[column.kind])
        for column in table.columns
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(table.size))


def to_arrow(table: Table) -> Any:
    """A `pyarrow.Table` with the types of `to_frame`."""
    import pyarrow

    fields = [(column.name, _DTYPES[column.kind]) for column in table.columns]
    return pyarrow.table(table.cells, schema=pyarrow.schema(fields))


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise LastuseError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")


def render(table: Table, format: str) -> bytes:
    """The content of a file in one of FORMATS."""
    check_format(format)
    if format == "parquet":
        return _parquet(table)
    text = {"table": terminal_text, "csv": _csv, "json": _json}[format](table)
    return text.encode(errors="backslashreplace")


def terminal_text(table: Table) -> str:
    """Aligned columns under a header. Numbers stand to the right."""
    columns = []
    for column in table.columns:
        texts = [column.name, *(printable(str(cell)) or "-" for cell in table.cells[column.name])]
        width, pad = max(map(len, texts)), str.ljust if column.kind == "text" else str.rjust
        columns.append([pad(text, width) for text in texts])
    if not columns:
        return "()\n" * table.size
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def printable(text: str) -> str:
    """`text` with an escape for each character that a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def spreadsheet_text(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _csv(table: Table) -> str:
    columns = [
        map(spreadsheet_text, cells) if column.kind == "text" else cells
        for column, cells in zip(table.columns, table.cells.values(), strict=True)
    ]
    file = io.StringIO()
    # With this line ending the writer quotes a lone carriage return too.
    csv.writer(file, lineterminator="\r\n").writerows([table.cells, *zip(*columns, strict=True)])
    return file.getvalue()


def _json(table: Table) -> str:
    objects = [json.dumps(dict(zip(table.cells, row, strict=True))) for row in table.rows()]
    return "[\n" + ",\n".join(objects) + "\n]\n" if objects else "[]\n"


def _parquet(table: Table) -> bytes:
    import pyarrow.parquet

    file = io.BytesIO()
    pyarrow.parquet.write_table(to_arrow(table), file)
    return file.getvalue()
