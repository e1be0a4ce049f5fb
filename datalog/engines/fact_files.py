"""Writes facts as the files that plain Soufflé reads."""

from pathlib import Path

from lastuse.datalog.engines.tables import flat_cells
from lastuse.datalog.program import Facts, Rules
from lastuse.support.errors import LastuseError, Place

# Soufflé's format has no quoting. With the backslash escaped too, distinct symbols stay distinct.
_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def write_facts(rules: Rules, facts: Facts, directory: Path) -> None:
    """Write NAME.facts for every input relation, also for an empty one.

    In symbols, a backslash, tab, newline or carriage return is written as in C.
    """
    contents = {}
    for relation in rules.relations.values():
        if relation.is_input:
            rows = facts.get(relation.full_name, ())
            cells = [
                cell.translate(_ESCAPES) if isinstance(cell, str) else int(cell)
                for cell in flat_cells(relation, rows)
            ]
            line = ("\t".join(["%s"] * len(relation.kinds)) or "()") + "\n"
            text = line * len(rows) % tuple(cells)
            contents[f"{relation.full_name}.facts"] = text.encode(errors="backslashreplace")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            (directory / name).write_bytes(content)
    except OSError as error:
        raise LastuseError(f"cannot write facts: {error.strerror}", Place(str(directory))) from None
