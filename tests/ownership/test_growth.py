"""No relation that decides a copy grows faster than the program."""

import pytest

from tests.cleanup.running import relations_of
from tests.ownership.shapes import SHAPES, STREAMS, TENSORS, branch_graph, live_across_ifs
from tests.support import parse, solver

RELATIONS = relations_of("ownership", "tensors", "program", "variants")


def superlinear(shape, dialect, variant="default", relations=RELATIONS):
    """Four times the ops give these eight times the rows. A square would give sixteen."""
    small, large = (
        solver(variant).solve(parse(shape(dialect, ops)), relations).ids for ops in (210, 840)
    )
    assert sum(map(len, small.values())) > 100
    return [name for name in large if len(large[name]) > 8 * len(small[name]) + 20]


@pytest.mark.parametrize("dialect", [STREAMS, TENSORS], ids=["streams", "tensors"])
@pytest.mark.parametrize("shape", SHAPES)
def test_rows_grow_linearly(shape, dialect):
    assert superlinear(shape, dialect) == []


def test_the_guard_sees_the_dense_liveness_of_the_naive_variant():
    assert superlinear(live_across_ifs, STREAMS, "naive", ["dense_storage.before"])


def test_a_tensor_for_two_successors_is_no_copy_in_the_tables():
    assert solver().solve(parse(branch_graph(TENSORS, 24)), ["kept_copy"]).ids["kept_copy"] == []
