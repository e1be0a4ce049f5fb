"""Programs with weights and state compile, and IREE gives what it gives without lastuse."""

import numpy as np
import pytest

from examples import compile_model as glue
from tests.iree.exports import EXPORTS
from tests.iree.running import VMVX, compile_text, load

CALLS = [(k, np.arange(4, dtype=np.int32) * 7 + k) for k in (2, 1, 0, 3)]


def results_of_all_calls(flatbuffer):
    """Read only after the last call, which must not have changed the results of the earlier ones."""
    call = load(flatbuffer)
    runs = [call(inputs) for inputs in CALLS]
    assert all(all(each.intact) for each in runs)
    return [[buffer.to_host().tolist() for buffer in each.buffers] for each in runs]


@pytest.mark.parametrize("name", EXPORTS)
def test_equals_plain_iree_compile(tmp_path, name):
    source, plain = tmp_path / "model.mlir", tmp_path / "plain.vmfb"
    source.write_text(EXPORTS[name])
    glue.run_tool("iree-compile", source, *VMVX, "-o", plain)
    ours = compile_text(EXPORTS[name], *VMVX).flatbuffer
    assert results_of_all_calls(ours) == results_of_all_calls(plain.read_bytes())
