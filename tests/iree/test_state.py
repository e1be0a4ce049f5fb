"""Programs with weights and state compile, and IREE gives what it gives without lastuse."""

import numpy as np
import pytest

from examples import compile_model as glue
from tests.iree.exports import EXPORTS, OVERLAPPING
from tests.iree.running import VMVX, compile_text, load, mostly_thorough

QUICK = ("returns_the_old_state", "returns_the_updated_cache", "loop_starts_from_the_state")
CALLS = [(k, np.arange(4, dtype=np.int32) * 7 + k) for k in (2, 1, 0, 3)]


def results_of_all_calls(flatbuffer):
    """Read only after the last call, which must not have changed the results of the earlier ones."""
    call = load(flatbuffer)
    runs = [call(inputs) for inputs in CALLS]
    assert all(all(each.intact) for each in runs)
    return [[buffer.to_host().tolist() for buffer in each.buffers] for each in runs]


@pytest.mark.parametrize("name", mostly_thorough(EXPORTS, QUICK))
def test_equals_plain_iree_compile(tmp_path, name):
    source, plain = tmp_path / "model.mlir", tmp_path / "plain.vmfb"
    source.write_text(EXPORTS[name])
    glue.run_tool("iree-compile", source, *VMVX, "-o", plain)
    ours = compile_text(EXPORTS[name], *VMVX).flatbuffer
    assert results_of_all_calls(ours) == results_of_all_calls(plain.read_bytes())


def test_an_overlapping_update_of_an_argument_is_kept_as_state():
    """Plain iree-compile copies between overlapping ranges here, which its runtime refuses."""
    found = results_of_all_calls(compile_text(OVERLAPPING, *VMVX).flatbuffer)
    states = [np.zeros(4, np.int32), *(x[[0, 0, 1, 3]] for _, x in CALLS)]
    assert found == [
        [(z + x).tolist(), x.tolist()] for z, (_, x) in zip(states, CALLS, strict=False)
    ]


def test_a_cache_that_is_updated_in_place_needs_no_copy_of_its_own():
    # The one copy is that of the new part into the cache.
    assert compile_text(EXPORTS["updates_a_cache"], *VMVX).copies == 1
