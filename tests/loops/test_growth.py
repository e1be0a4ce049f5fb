"""The rows of all relations together grow no faster than the program."""

import pytest

from lastuse.datalog.engines import load_rules
from lastuse.rewrite.pipeline import run_passes
from tests.loops.shapes import SHAPES, no_loop
from tests.support import parse, solver

RULES = load_rules()
RELATIONS = [
    relation.full_name
    for relation in RULES.relations.values()
    if any("loops" in clause.file for clause in RULES.clauses(relation.full_name))
]


def rows_per_op(text):
    solution = solver().solve(parse(text), RELATIONS)
    return sum(map(len, solution.ids.values())) / len(solution.program.ops)


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)
def test_rows_grow_linearly(shape):
    assert rows_per_op(shape(400)) < 1.25 * rows_per_op(shape(100))


def test_a_program_without_loops_is_not_analysed():
    chosen = solver()
    chosen.solve = None
    run_passes(parse(no_loop(10)), chosen, ["hoist"])
