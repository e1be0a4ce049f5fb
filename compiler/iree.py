"""IREE's compiler, which holds the module in a child process and lends it to our passes."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from lastuse.compiler import standby
from lastuse.compiler.flags import Flags
from lastuse.frontend.parser import parse_generic
from lastuse.frontend.printer import print_generic
from lastuse.frontend.translator import Rejected
from lastuse.frontend.weights import split_metadata
from lastuse.ir.core import Operation, Value
from lastuse.ir.module import Module, Source
from lastuse.ir.syntax import STRING, unquote
from lastuse.support.errors import LastuseError, Place
from lastuse.support.servers import ServerDied, describe_status
from lastuse.support.timing import Timer

#: `stream_phase.py` spells out the passes of these releases.
SUPPORTED_VERSIONS = ("3.14",)

_POSITION = re.compile(rf"({STRING}):(\d+):(\d+)")


class IreeFailed(LastuseError):
    """IREE has refused the module, or crashed on it."""


def check_version() -> None:
    found = metadata.version("iree-base-compiler")
    if ".".join(found.split(".")[:2]) not in SUPPORTED_VERSIONS:
        supported = " and ".join(SUPPORTED_VERSIONS)
        raise LastuseError(f"compile supports IREE {supported}, but iree-base-compiler is {found}")


class Iree:
    """One compilation. It starts at once, so that its imports overlap with ours."""

    def __init__(self, scratch: Path) -> None:
        #: A folder for exchanges.
        self.scratch = scratch
        #: What messages call the model.
        self.name = "<model>"
        self.timer = Timer()
        #: For each function, the arguments that `read` marks as JAX marks those that are donated.
        self.donate_argnums: dict[str, list[int]] = {}
        #: For each function, the arguments that `read` updates as PyTorch does, each with a result.
        self.updated_in_place: dict[str, dict[int, int]] = {}
        self._child = standby.take()
        self._log = scratch / "log"
        self._log.write_bytes(b"")
        self._logged = 0

    def close(self) -> None:
        self._child.close()

    def read(self, path: Path, flags: Flags) -> dict[str, dict[str, Any]]:
        """Parse the model. Returns the tensor results and donated arguments of each function."""
        self._ask("start", flags.compiler, str(self._log), flags.driver)
        answer = self._ask(
            "parse", str(path), self.name, self.donate_argnums, self.updated_in_place
        )
        signatures: dict[str, dict[str, Any]] = json.loads(answer)
        return signatures

    def run_phases(self, after: str, last: str) -> None:
        self._ask("run_phases", after, last)

    def guard_restores(self) -> None:
        """Keep IREE from dropping the store that gives a global back an earlier value."""
        self._ask("guard_restores")

    def has_chosen_update(self) -> bool:
        """Whether `rewrite.selections` could apply, which is cheaper to ask than to find out."""
        return bool(self._ask("has_chosen_update"))

    def guard_state(self, *, only_chained: bool = False) -> list[str]:
        """Keep IREE from merging mutable globals, which it does even where they differ.

        Returns the names of those whose shape is static.
        """
        names: list[str] = json.loads(self._ask("guard_state", only_chained))
        return names

    def remove_shields(self) -> None:
        """Undo `boundary.shield_named_storage`."""
        self._ask("remove_shields")

    def run_passes(self, passes: Sequence[str]) -> None:
        self._ask("run_passes", ",".join(passes))

    def write(self, path: Path, form: str = "custom") -> None:
        self._ask("write", str(path), form)

    def module(self, *, kernels: bool = False) -> Module:
        """The module as it stands. It lacks the weights, and device code unless `kernels`."""
        path = self.scratch / "exported.mlir"
        self._ask("export", str(path), kernels)
        with self.timer.phase("parse"):
            source = Source(f"<stream IR of {self.name}>", path.read_text())
            text, resources = split_metadata(source.text)
            parsed = parse_generic(text, source.name)
        return Module(parsed.root, source, metadata=resources, locations=parsed.locations)

    @contextmanager
    def edited(self, *, kernels: bool = False) -> Iterator[Module]:
        """Yield the module, and go on with whatever it has then become.

        It travels in generic form, because custom syntax cannot say which of two equal operands
        is tied.
        """
        module = self.module(kernels=kernels)
        yield module
        self.replace(module)

    def replace(self, module: Module) -> None:
        path = self.scratch / "edited.mlir"
        with self.timer.phase("print"):
            aliases = "".join(f"{name} = loc({it})\n" for name, it in module.locations.items())
            text = print_generic(module.root, _location, aliases=True)
            path.write_text(aliases + text + module.metadata)
        self._ask("replace", str(path))

    def _ask(self, *request: Any) -> str:
        try:
            with self.timer.phase("iree"):
                answer, fault = self._child.ask(request)
        except ServerDied as death:
            raise self._death(request[0], death.status) from None
        if fault is not None:
            raise self._error(*fault)
        sys.stderr.write(self._news())
        return answer.decode()

    def _news(self) -> str:
        """What IREE has printed since we last looked: warnings, and dumps that flags ask for."""
        with self._log.open("rb") as log:
            log.seek(self._logged)
            news = log.read()
        self._logged += len(news)
        return news.decode(errors="replace")

    def _death(self, step: str, status: int) -> LastuseError:
        said = self._news().strip().removeprefix("iree-compile: ")
        if step == "start" and said:
            return LastuseError(Rejected(said.partition(".  Try:")[0]).message)
        cause = f": {Rejected(said).message}" if said else ""
        return IreeFailed(f"IREE crashed ({describe_status(status)}){cause}", Place(self.name))

    def _error(self, message: str, location: str) -> LastuseError:
        place = Place(self.name)
        if position := _POSITION.search(location):
            place = Place(unquote(position[1]), int(position[2]), int(position[3]))
        return IreeFailed(Rejected(message or self._news().strip()).message, place)


def _location(item: Operation | Value) -> str:
    op = item.block.parent_op if isinstance(item, Value) else item
    return f" loc({op.origin or 'unknown'})"
