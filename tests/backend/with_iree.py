"""Compiles with IREE alone, to see what its front ends emit and what its runtime computes."""

import subprocess

import iree.runtime as runtime
import numpy as np

from tests.support import TOOLS

_LOCAL = "--iree-hal-target-device=local"
VMVX = (_LOCAL, "--iree-hal-local-target-device-backends=vmvx")
LLVM = (
    _LOCAL,
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
)
_BEFORE_COPIES = "--mlir-print-ir-after=iree-stream-verify-lowering-to-async-resources"


class CompileError(Exception):
    pass


def iree_compile(text, *flags):
    """What iree-compile writes, and its stream IR from before any copy is placed."""
    command = [TOOLS / "iree-compile", "-", "--mlir-disable-threading", _BEFORE_COPIES, *flags]
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    messages, _, dump = done.stderr.decode(errors="replace").rpartition("// -----// IR Dump After")
    if done.returncode:
        errors = [line for line in (messages + dump).splitlines() if "error" in line]
        raise CompileError(errors[0][:300] if errors else f"status {done.returncode}")
    return done.stdout, dump.partition("\n")[2]


def load(flatbuffer, *modules):
    """Gives a function that calls an entry by its name, on arrays, and returns a list of arrays."""
    config = runtime.Config("local-sync")
    main = runtime.VmModule.copy_buffer(config.vm_instance, flatbuffer)
    loaded = runtime.load_vm_modules(*[make(config) for make in modules], main, config=config)

    def call(entry, *inputs):
        returned = loaded[-1][entry](*[runtime.asdevicearray(config.device, x) for x in inputs])
        listed = returned if isinstance(returned, tuple) else [returned]
        return [np.asarray(value).copy() for value in listed]

    return call
