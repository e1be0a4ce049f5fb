"""Programs with weights and state compile, and IREE gives what it gives without lastuse."""

import numpy as np
import pytest

from tests.compile.exports import EXPORTS, OVERLAPPING
from tests.compile.running import Instance, compile_vmvx, mostly_thorough, stock_module

QUICK = ("returns_the_old_state", "returns_the_updated_cache", "loop_starts_from_the_state")
CALLS = [(k, np.arange(4, dtype=np.int32) * 7 + k) for k in (2, 1, 0, 3)]


def results_of_all_calls(flatbuffer):
    """Read only after the last call, which must not have changed the results of the earlier ones."""
    call = Instance(flatbuffer).run
    runs = [call(inputs) for inputs in CALLS]
    assert all(all(each.intact) for each in runs)
    return [[buffer.to_host().tolist() for buffer in each.buffers] for each in runs]


@pytest.mark.parametrize("name", mostly_thorough(EXPORTS, QUICK))
def test_equals_plain_iree_compile(name):
    ours, plain = compile_vmvx(EXPORTS[name]).vmfb, stock_module(EXPORTS[name].encode())
    assert results_of_all_calls(ours) == results_of_all_calls(plain)


def test_an_overlapping_update_of_an_argument_is_kept_as_state():
    """Plain iree-compile copies between overlapping ranges here, which its runtime refuses."""
    found = results_of_all_calls(compile_vmvx(OVERLAPPING).vmfb)
    states = [np.zeros(4, np.int32), *(x[[0, 0, 1, 3]] for _, x in CALLS)]
    assert found == [
        [(z + x).tolist(), x.tolist()] for z, (_, x) in zip(states, CALLS, strict=False)
    ]


def test_a_cache_that_is_updated_in_place_needs_no_copy_of_its_own():
    # The one copy is that of the new part into the cache.
    assert compile_vmvx(EXPORTS["updates_a_cache"]).copies == 1
