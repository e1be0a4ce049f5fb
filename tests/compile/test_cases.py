"""The programs of `cases/`, against the results and bounds in their headers."""

import math
import re

import numpy as np
import pytest

from tests.compile.running import (
    CASES,
    Instance,
    arguments_of,
    compile_vmvx,
    on_host,
    stock_module,
    stock_schedule,
)
from tests.compile.schedule import copied_bytes, copies_in, kept_schedule
from tests.support import header

#: The bytes of the array that each of these changes in a loop.
WHOLE_ARRAY = {
    "batched_while_update": 64,
    "grad_of_scan_history": 96,
    "read_then_write_in_loop": 32,
}


def cases(folder):
    paths = sorted((CASES / folder).glob("*.mlir"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def optional(path, key, default=math.inf):
    return header(path, key) if f"// {key}:" in path.read_text() else default


@pytest.mark.sampled(2)
@cases("jax")
def test_jax(path, tmp_path):
    instance = Instance(compile_vmvx(path, keep=tmp_path).vmfb)
    typed = zip(header(path, "ARGS"), arguments_of(path, np.random.default_rng(0)), strict=True)
    inputs = [np.array(given, like.dtype) for given, like in typed]
    aliases = re.findall(r"%arg(\d+): \S+ \{tf\.aliasing_output = (\d+)", path.read_text())
    for _ in range(2):
        buffers = [instance.to_device(array) for array in inputs]
        results = instance.call("main", *buffers)
        assert [result.tolist() for result in on_host(results)] == header(path, "RESULT")
        for argument, result in aliases:
            assert np.shares_memory(
                buffers[int(argument)].to_host(), results[int(result)].to_host()
            )
        for at in set(range(len(inputs))) - set(header(path, "DONATED")):
            np.testing.assert_array_equal(buffers[at].to_host(), inputs[at])
    schedule = kept_schedule(tmp_path)
    copies = copies_in(schedule)
    assert sum(copy.bytes > 8 for copy in copies) <= optional(path, "MAX-COPIES")
    in_loops = [copy.bytes for copy in copies if copy.in_loop]
    assert max(in_loops, default=0) < WHOLE_ARRAY.get(path.stem, math.inf)
    assert path.stem != "inner_concat" or "slow_memcpy" not in schedule


def three_calls(vmfb, path):
    """After each call on the same buffers, the results and then the arguments that were not donated."""
    instance = Instance(vmfb)
    buffers = [instance.to_device(array) for array in arguments_of(path, np.random.default_rng(0))]
    kept = [buffer for at, buffer in enumerate(buffers) if at not in optional(path, "DONATED", [])]
    return [on_host([*instance.call("main", *buffers), *kept]) for _ in range(3)], instance


@pytest.mark.sampled(2)
@cases("torch")
def test_torch(path, tmp_path):
    compiled = compile_vmvx(path, keep=tmp_path, donate=optional(path, "DONATED", []))
    (ours, instance), (theirs, _) = (
        three_calls(compiled.vmfb, path),
        three_calls(stock_module(path), path),
    )
    np.testing.assert_equal(ours, theirs)
    assert copied_bytes(kept_schedule(tmp_path)) <= optional(path, "MAX-COPIED-BYTES")
    assert instance.peak_bytes <= optional(path, "MAX-PEAK-BYTES")


@cases("stream")
def test_stream(path, tmp_path):
    instance = Instance(compile_vmvx(path, keep=tmp_path).vmfb)
    assert instance.call("main") == header(path, "RESULT")
    large = [copy for copy in copies_in(kept_schedule(tmp_path)) if copy.bytes > 8]
    # The last of them brings the result to the host.
    assert len(large) <= header(path, "MAX-COPIES") + 1
    assert not any(copy.in_loop for copy in large)


def test_the_copies_that_iree_makes_in_a_loop_are_seen():
    copies = copies_in(stock_schedule(CASES / "jax" / "batched_while_update.mlir"))
    whole = [copy.in_loop for copy in copies if copy.bytes == 64]
    assert whole == [True, True, False]
