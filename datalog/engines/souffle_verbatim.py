"""The rules as their authors wrote them, for programs that use what only Soufflé has."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from lastuse.datalog.engines.souffle_process import SouffleError
from lastuse.datalog.engines.tables import flat_cells
from lastuse.datalog.program import Facts, Relation, Row, Rules, as_written
from lastuse.support.errors import LastuseError, Place

OPTIONS = ("--no-preprocessor", "--wno=all")
_FIELD = re.compile(r'(?:"((?:[^"]|"")*)"|([^,\n]*))[,\n]')


def program_text(rules: Rules, outputs: Sequence[str]) -> str:
    """Return the program, with each statement on lines of its own and in its own column."""
    idle = _idle_rules(rules, outputs)
    lines = [
        "\n" * each.text.count("\n") if each[:3] in idle else " " * (each.column - 1) + each.text
        for each in rules.statements
    ]
    lines += (f".input {relation.full_name}(rfc4180=true)" for relation in _inputs(rules))
    lines += (f".output {name}(rfc4180=true) .printsize {name}" for name in outputs)
    return "\n".join(lines) + "\n"


def _idle_rules(rules: Rules, outputs: Sequence[str]) -> set[tuple[str, int, int]]:
    """The places of our rules that neither `outputs` nor the user's need. Checking them is slow."""
    theirs = (clause.relation for clause in rules.all_clauses if clause.is_user)
    needed = rules.needed_for([*outputs, *theirs])
    places = [((c.file, c.line, c.column), c.relation in needed) for c in rules.all_clauses]
    return {place for place, _ in places} - {place for place, is_needed in places if is_needed}


def _inputs(rules: Rules) -> list[Relation]:
    return [relation for relation in rules.relations.values() if relation.is_input]


def write_inputs(rules: Rules, facts: Facts, folder: Path) -> None:
    for relation in _inputs(rules):
        rows = facts.get(relation.full_name, ())
        flat_cells(relation, rows)
        path = folder / f"{relation.full_name}.facts"
        with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(
                [int(cell) if isinstance(cell, int) else cell for cell in row] for row in rows
            )


def read_rows(relation: Relation, folder: Path) -> list[Row]:
    text = (folder / f"{relation.full_name}.csv").read_bytes().decode(errors="surrogateescape")
    if not relation.kinds:
        return [()] if text else []
    # Soufflé writes a quote as \"", and `csv` limits the length of a field.
    cells = [quoted.replace('\\""', '"') or bare for quoted, bare in _FIELD.findall(text)]
    columns: list[Sequence[int | str]] = []
    for index, kind in enumerate(relation.kinds):
        column = cells[index :: len(relation.kinds)]
        columns.append(list(map(int, column)) if kind in ("number", "unsigned") else column)
    # The caller counts the rows, so a file that ends early need not fail here.
    return sorted(zip(*columns, strict=False))


def placed(error: SouffleError, rules: Rules) -> LastuseError:
    """Return `error` with the file and line of the statement that Soufflé complains about."""
    places = [
        Place(statement.file, statement.line + offset)
        for statement in rules.statements
        for offset in range(statement.text.count("\n") + 1)
    ]
    errors = re.findall(r"^(?:Error: )?(.*?) in file \S+ at line (\d+)", error.report, re.MULTILINE)
    if crash := re.match(r"(.*) signal in rule:.*in file \S+ \[(\d+):", error.report, re.DOTALL):
        errors = [(f"{crash[1]} signal in this rule", crash[2])]
    found = [(text, places[int(line) - 1]) for text, line in errors if int(line) <= len(places)]
    if not found:
        return LastuseError(error.message, Place(*rules.foreign[:3]) if rules.foreign else None)
    own_files = {relation.file for relation in rules.relations.values() if not relation.is_user}
    text, place = min(found, key=lambda each: each[1].file in own_files)
    if cause := re.match(r"Error: (Unable to stratify.*)", error.report):
        text = cause[1]
    return LastuseError(f"Soufflé: {as_written(text)}", place)
