"""Compiles with IREE alone, to see what its front ends emit and what its runtime computes."""

import subprocess

from tests.compile.running import Instance
from tests.support import TOOLS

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


def load(flatbuffer):
    """Gives a function that calls an entry by its name, on arrays, and returns a list of arrays."""
    instance = Instance(flatbuffer)
    return lambda entry, *inputs: [
        result.to_host().copy() for result in instance.call(entry, *map(instance.to_device, inputs))
    ]
