"""The flags of `iree-compile`, sorted by who must honour them."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lastuse.frontend.files import read_file
from lastuse.support.errors import LastuseError

PHASES = """start input abi preprocessing global-optimization dispatch-creation flow stream
    executable-sources executable-configurations executable-targets hal vm end""".split()  # noqa: SIM905
#: The flags of the program `iree-compile`, which its library lacks, with the values that we take.
#: None stands for any.
_DRIVER_FLAGS: dict[str, list[str] | None] = {
    "compile-from": PHASES[: PHASES.index("stream")],
    "compile-mode": ["std"],
    "compile-to": PHASES[PHASES.index("stream") :],
    "dump-compilation-phases-to": None,
    "emit-mlir-bytecode": ["", "true", "false", "1", "0"],
    "output-format": ["vm-bytecode", "vm-asm", "vm-c"],
    "verify": ["", "true", "false", "1", "0"],
}
_REFUSED = (
    "emit-mlir-bytecode-version",
    "help",
    "o",
    "remarks-filter",
    "remarks-output-file",
    "split-input-file",
    "version",
)
_NAMES_A_TARGET = ("iree-hal-target-backends", "iree-hal-target-device")
_NAMES_A_CPU = tuple(f"iree-llvmcpu-target-{part}" for part in ("cpu", "cpu-features", "triple"))


@dataclass(frozen=True)
class Flags:
    #: For IREE's library, as they would stand on its command line.
    compiler: list[str]
    driver: dict[str, str]
    #: The last value of each flag, by its name without dashes.
    values: dict[str, str]

    def is_off(self, name: str) -> bool:
        return self.values.get(name, "").lower() in ("false", "0")

    @property
    def output_form(self) -> str:
        """What `Iree.write` is to make of the finished module."""
        form = self.driver.get("output-format", "vm-bytecode")
        if form != "vm-asm" and self.driver.get("compile-to", "end") == "end":
            return form
        is_bytecode = "emit-mlir-bytecode" in self.driver and not self.is_off("emit-mlir-bytecode")
        return "mlirbc" if is_bytecode else "custom"


def parse_flags(given: str | Iterable[str]) -> Flags:
    """Check what we can, and add a generic CPU as the target where none is named."""
    listed = list(_joined(shlex.split(given) if isinstance(given, str) else given))
    values = dict(map(_split, listed))
    driver = {name: value for name, value in values.items() if name in _DRIVER_FLAGS}
    for name, value in values.items():
        taken = _DRIVER_FLAGS.get(name)
        if name in _REFUSED:
            raise LastuseError(f"--{name} is a flag of iree-compile that compile does not take")
        if taken is not None and value not in taken:
            choices = ", ".join(filter(None, taken))
            raise LastuseError(f"--{name}={value}: compile can honour only {choices}")
    if values.get("iree-execution-model") == "host-only":
        raise LastuseError("--iree-execution-model=host-only leaves no buffers for our passes")
    # A diagnostic would quote the op at fault, which may hold all the weights.
    defaults = {"mlir-print-op-on-diagnostic": "false"}
    if values.keys().isdisjoint(_NAMES_A_TARGET):
        defaults["iree-hal-target-device"] = "local"
        defaults["iree-hal-local-target-device-backends"] = "llvm-cpu"
        if values.keys().isdisjoint(_NAMES_A_CPU):
            defaults["iree-llvmcpu-target-cpu"] = "generic"
    compiler = [f"--{name}={value}" for name, value in defaults.items() if name not in values]
    compiler += [flag for flag in listed if _split(flag)[0] not in driver]
    return Flags(compiler, driver, values)


def _split(flag: str) -> tuple[str, str]:
    name, _, value = flag.lstrip("-").partition("=")
    return name, value


def _joined(words: Iterable[str]) -> Iterator[str]:
    """Each flag as one word: `--name value` becomes `--name=value`, and `@file` is read."""
    flag = ""
    for word in _expanded(words):
        if word.startswith("-"):
            yield from filter(None, [flag])
            flag = word
        elif flag and "=" not in flag:
            flag += f"={word}"
        else:
            raise LastuseError(f"{word!r} is neither a flag nor the value of one")
    yield from filter(None, [flag])


def _expanded(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        if word.startswith("@"):
            yield from shlex.split(read_file(word[1:]).decode("utf-8-sig"))
        else:
            yield word
