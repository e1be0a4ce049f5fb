"""Compiles with lastuse or with `iree-compile`, and runs the module in IREE's own runtime."""

import re
import subprocess
from typing import NamedTuple

import iree.runtime as runtime
import numpy as np
import pytest
from iree.runtime._binding import create_hal_driver

import lastuse
from tests.support import ROOT, TOOLS

CASES = ROOT / "tests" / "compile" / "cases"
#: An interpreted target, which compiles small kernels several times faster than LLVM does.
VMVX = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx")
GENERIC_CPU = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
)
_DTYPES = {"f32": np.float32, "i32": np.int32, "si64": np.int64}


def stock_module(source, flags=VMVX):
    """What `iree-compile` makes of a path, or of bytes."""
    piped = isinstance(source, bytes)
    command = [TOOLS / "iree-compile", "-" if piped else source, "--mlir-disable-threading", *flags]
    done = subprocess.run(command, input=source if piped else None, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr[:2000].decode(errors="replace"))
    return done.stdout


def stock_schedule(source, flags=VMVX):
    return stock_module(source, [*flags, "--compile-to=stream"]).decode()


class Run(NamedTuple):
    results: list
    #: For each argument, whether its buffer on the device is as it was before the call.
    intact: list
    #: The results as they are on the device, where a later call could change them.
    buffers: list


class Instance:
    """A loaded module, with a driver of its own so that the allocator counts nothing else."""

    def __init__(self, vmfb, driver="local-sync"):
        self.device = create_hal_driver(driver).create_default_device()
        config = runtime.Config(device=self.device)
        module = runtime.VmModule.copy_buffer(config.vm_instance, vmfb)
        self.module = runtime.load_vm_module(module, config)

    def to_device(self, array):
        return runtime.asdevicearray(self.device, np.array(array))

    def call(self, name, *arguments):
        """The results, as a list of arrays on the device."""
        returned = self.module[name](*arguments)
        return list(returned) if isinstance(returned, tuple | list) else [returned]

    def run(self, inputs, name="main"):
        """Call on new buffers. An array becomes a buffer view, and a Python number stays a scalar."""
        arguments = [self.to_device(x) if isinstance(x, np.ndarray) else x for x in inputs]
        results = self.call(name, *arguments)
        pairs = zip(on_host(arguments), inputs, strict=True)
        return Run(on_host(results), [np.array_equal(*p, equal_nan=True) for p in pairs], results)

    @property
    def peak_bytes(self):
        return self.device.allocator.statistics["device_bytes_peak"]


def compile_vmvx(model, **options):
    return lastuse.compile(
        model.encode() if isinstance(model, str) else model, flags=VMVX, **options
    )


def on_host(arrays):
    return [np.array(x.to_host() if isinstance(x, runtime.DeviceArray) else x) for x in arrays]


def arguments_of(path, rng, dynamic_size=5):
    """Random arrays for the first public function of a file of StableHLO, tensor or torch IR."""
    signature = re.search(r"func (?:public )?@\w+\((.*?)\) ->", path.read_text())[1]
    arrays = []
    for type in re.findall(r"tensor<(.*?)>", signature):
        *sizes, element = re.findall(r"\?|s?[if]?\d+", type)
        shape = [dynamic_size if size == "?" else int(size) for size in sizes]
        arrays.append(rng.integers(0, 4, shape).astype(_DTYPES[element]))
    return arrays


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
