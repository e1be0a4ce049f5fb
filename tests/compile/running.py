"""IREE's own compiler and runtime, called without any of lastuse."""

import subprocess

import iree.runtime as runtime
import numpy as np

from tests.support import TOOLS

#: An interpreted target, which compiles small kernels several times faster than LLVM does.
VMVX = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx")
GENERIC_CPU = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
)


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


class Instance:
    """A loaded module, with a device of its own so that the allocator counts nothing else."""

    def __init__(self, vmfb, driver="local-sync"):
        self.device = runtime.get_driver(driver).create_default_device()
        config = runtime.Config(device=self.device)
        module = runtime.VmModule.copy_buffer(config.vm_instance, vmfb)
        self.module = runtime.load_vm_module(module, config)

    def to_device(self, array):
        return runtime.asdevicearray(self.device, np.array(array))

    def call(self, name, *arguments):
        """The results, as a list of arrays on the device."""
        returned = self.module[name](*arguments)
        return list(returned) if isinstance(returned, tuple | list) else [returned]

    @property
    def peak_bytes(self):
        statistics = self.device.allocator.statistics
        return statistics["device_bytes_peak"] + statistics["host_bytes_peak"]
