"""Compiles with examples/compile_model.py, and runs what comes out in IREE."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import iree.runtime as runtime
import numpy as np
import pytest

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
    #: The results as they are on the device, where a later call could change them.
    buffers: list


def compile_text(text, *flags):
    """Compile tensor or stream IR with the script."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "model.mlir")
        source.write_text(text)
        return compile_file(source, *flags)


def compile_file(path, *flags):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "model.vmfb")
        options, others = glue.parse_arguments([str(path), "-o", str(output), *flags])
        copies = glue.compile_model(options, others, Path(folder))
        return Compiled(output.read_bytes(), copies)


def load(flatbuffer, entry="main"):
    """A function that calls `entry`, always in the same instance of the module.

    An array becomes a buffer view, and a Python number stays a scalar.
    """
    config = runtime.Config("local-sync")
    module = runtime.VmModule.copy_buffer(config.vm_instance, flatbuffer)
    function = runtime.load_vm_module(module, config)[entry]

    def call(inputs):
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
        return Run([_host(result) for result in listed], intact, listed)

    return call


def run(flatbuffer, inputs=(), entry="main"):
    return load(flatbuffer, entry)(inputs)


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


def mostly_thorough(cases, quick):
    """Parameters of which only those in `quick` run under `make test`."""
    return [c if c in quick else pytest.param(c, marks=pytest.mark.thorough) for c in cases]
