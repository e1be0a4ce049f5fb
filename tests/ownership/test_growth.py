"""No relation that decides a copy grows faster than the program."""

import math

import pytest

from tests.cleanup.running import outgrowing, relations_of
from tests.ownership.shapes import SHAPES, STREAMS, TENSORS, branch_graph, live_across_ifs
from tests.support import parse, solver

RELATIONS = relations_of("ownership", "tensors", "program", "variants")


def superlinear(shape, dialect, variant="default", relations=RELATIONS):
    solve = solver(variant).solve
    return outgrowing(lambda ops: solve(parse(shape(dialect, ops)), relations).ids, 210)


@pytest.mark.sampled(16)
@pytest.mark.parametrize("dialect", [STREAMS, TENSORS], ids=["streams", "tensors"])
@pytest.mark.parametrize("shape", SHAPES)
def test_rows_grow_linearly(shape, dialect):
    assert superlinear(shape, dialect) == {}


@pytest.mark.thorough
def test_the_guard_sees_the_dense_liveness_of_the_naive_variant():
    assert superlinear(live_across_ifs, STREAMS, "naive", ["dense_storage.before"])


def test_the_guard_sees_a_logarithmic_factor():
    assert outgrowing(lambda size: {"sorting": range(int(size * math.log2(size)))}, 210)


def test_a_tensor_for_two_successors_is_no_copy_in_the_tables():
    assert solver().solve(parse(branch_graph(TENSORS, 24)), ["kept_copy"]).ids["kept_copy"] == []
