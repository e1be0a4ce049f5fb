"""The derivation of a table's row, as a tree with names and lines in place of ids."""

import json
from collections.abc import Iterator

from lastuse.analysis.solver import Solver
from lastuse.analysis.table_formats import printable
from lastuse.analysis.tables import ID_TYPES, Labels
from lastuse.datalog.engines import Derivation, Row, Rules, derive
from lastuse.frontend.facts import extract_facts


def derivation_text(labels: Labels, solver: Solver, relation: str, row: Row, depth: int) -> str:
    """A line for `row`, and below each derived row those that it follows from. Needs Soufflé."""
    rules = solver.rules
    inputs = rules.inputs_for([rules.relation(relation).full_name])
    facts = extract_facts(labels.program, inputs, solver.settings)
    tree = derive(rules, facts, relation, row, depth)
    return "".join(f"{line}\n" for line in _lines(tree, labels, rules, "", ""))


def _lines(node: Derivation, labels: Labels, rules: Rules, lead: str, indent: str) -> Iterator[str]:
    yield printable(f"{lead}{_atom(node, labels, rules)}  [{_ground(node)}]")
    for number, premise in enumerate(node.premises, 1):
        branch, stem = ("`- ", "   ") if number == len(node.premises) else ("|- ", "|  ")
        yield from _lines(premise, labels, rules, indent + branch, indent + stem)


def _ground(node: Derivation) -> str:
    if node.clause is None:
        return "no such row" if node.is_negated else "fact"
    return f"{node.clause.file}:{node.clause.line}" + "; raise --depth for more" * node.is_cut


def _atom(node: Derivation, labels: Labels, rules: Rules) -> str:
    types = (type for _, type in rules.relation(node.relation).columns)
    cells = (_cell(cell, type, labels) for cell, type in zip(node.row, types, strict=True))
    return f"{'!' * node.is_negated}{node.relation}({', '.join(cells)})"


def _cell(cell: int | str | None, type: str, labels: Labels) -> str:
    if cell is None:
        return "_"
    if type not in ID_TYPES:
        return json.dumps(cell, ensure_ascii=False)
    [name], [op], [line] = (labels.cells(type, it, [cell]) for it in ("name", "op", "line"))
    if type == "Op":
        label = f"{name} = {op}" if name.startswith("%") else f"{op} @{name}" if name else op
    else:
        label = name if type == "Value" and name else f"{name or 'value'} of {op}"
    return f"{label} at line {line}" if op else str(cell)
