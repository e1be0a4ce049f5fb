"""No relation about loops grows faster than the program."""

import pytest

from lastuse.datalog.engines import load_rules
from lastuse.rewrite.pipeline import run_passes
from tests.cleanup.running import outgrowing
from tests.loops.shapes import SHAPES, no_loop
from tests.support import parse, solver

RULES = load_rules()
RELATIONS = [
    relation.full_name
    for relation in RULES.relations.values()
    if any("loops" in clause.file for clause in RULES.clauses(relation.full_name))
]


@pytest.mark.sampled(16)
@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)
def test_rows_grow_linearly(shape):
    assert outgrowing(lambda size: solver().solve(parse(shape(size)), RELATIONS).ids, 100) == {}


def test_a_program_without_loops_is_not_analysed():
    chosen = solver()
    chosen.solve = None
    run_passes(parse(no_loop(10)), chosen, ["hoist"])
