"""Hands a stream module to the rest of IREE's pipeline, and runs what comes out."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import iree.runtime as runtime
import numpy as np

from examples import compile_model as glue

#: An interpreted target, which compiles small kernels several times faster than LLVM does.
VMVX = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx")


class Compiled(NamedTuple):
    flatbuffer: bytes
    #: How many `stream.cmd.copy` it has.
    copies: int


class Run(NamedTuple):
    results: list
    #: For each argument, whether its buffer on the device is as it was before the call.
    intact: list


def compile_stream(text, passes=None, flags=glue.DEFAULT_TARGET):
    """Compile a module whose writes are in place. By default `passes` has no elision of IREE's."""
    passes = glue.stock_passes() if passes is None else passes
    with tempfile.TemporaryDirectory() as folder:
        given, scheduled, output = (Path(folder, n) for n in ("in.mlir", "cmd.mlir", "out.vmfb"))
        given.write_text(text)
        if "#hal.device.target" not in text:
            glue.run_tool(
                "iree-opt", given, *flags, "--iree-hal-device-assignment-pipeline", "-o", scheduled
            )
            scheduled.replace(given)
        glue.run_passes(given, scheduled, passes, flags)
        glue.run_tool("iree-compile", scheduled, *flags, "--compile-from=stream", "-o", output)
        return Compiled(output.read_bytes(), glue.count_copies(scheduled))


def run(flatbuffer, inputs=(), entry="main"):
    """Call `entry`. An array becomes a buffer view, and a Python number stays a scalar."""
    config = runtime.Config("local-sync")
    module = runtime.VmModule.copy_buffer(config.vm_instance, flatbuffer)
    function = runtime.load_vm_module(module, config)[entry]
    arguments = [
        runtime.asdevicearray(config.device, given) if isinstance(given, np.ndarray) else given
        for given in inputs
    ]
    returned = function(*arguments)
    listed = returned if isinstance(returned, tuple | list) else [returned]
    intact = [
        np.array_equal(_host(a), given, equal_nan=True)
        for a, given in zip(arguments, inputs, strict=True)
    ]
    return Run([_host(result) for result in listed], intact)


def _host(value):
    return np.array(value.to_host() if isinstance(value, runtime.DeviceArray) else value)


def model_arrays(model, name):
    """The arrays of a model's `inputs.npz` or `expected.npz`, in order."""
    stem = "arg" if name == "inputs" else "result"
    with np.load(model / f"{name}.npz") as arrays:
        return [arrays[f"{stem}{number}"] for number in range(len(arrays))]


def assert_expected(results, model):
    for result, expected in zip(results, model_arrays(model, "expected"), strict=True):
        np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-4)
