"""What both kinds of page are made of: tables, figures and the templates."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

import jinja2

from lastuse.analysis.table_formats import printable

#: A browser sorts and filters this many rows at once without a pause.
MOST_ROWS = 5000


class Cell(NamedTuple):
    text: str
    #: What a numeric column is sorted by.
    number: float | None = None
    #: The id of the element that the cell leads to.
    link: str = ""


class Row(NamedTuple):
    cells: Sequence[Cell]
    id: str = ""


class Grid(NamedTuple):
    """A table that sorts and filters. `total` counts the rows that were left out too."""

    id: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    total: int
    about: str = ""


class Figure(NamedTuple):
    caption: str
    #: An image, in which no text of the user's can become markup.
    data_url: str


def render(template: str, **values: Any) -> str:
    """Every value is escaped, and the page may run no script but ours and load nothing."""
    environment = _environment()
    script = environment.get_template("tables.js").render()
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(values, script_digest=digest)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("lastuse.explanations.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
