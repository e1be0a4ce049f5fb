"""Where few buffers and regions are live at once, the checker's rows keep pace with the program."""

import pytest

from lastuse.datalog.engines import solve
from tests.checker.judging import facts_of
from tests.cleanup.running import outgrowing
from tests.ownership.shapes import TENSORS, slice_chain
from tests.streams.shapes import many_readbacks, many_stream_functions, many_streams
from tests.support import optimized, rules_of

RULES = rules_of("default")
RELATIONS = [name for name in RULES.relations if name.startswith("checker.")]


def tensor_slices(ops):
    return slice_chain(TENSORS, ops)


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    "shape", [many_streams, many_readbacks, many_stream_functions, tensor_slices]
)
def test_rows_grow_linearly(shape):
    def rows_at(size):
        module = optimized(shape(size), [] if shape is tensor_slices else ["form-streams"])
        return solve(RULES, facts_of(module), RELATIONS, "clingo")

    assert outgrowing(rows_at, 60) == {}
