"""A child process that does a job under limits of time and memory.

It lives until a unit takes it down, since starting one costs as much as a hundred small units.
"""

import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from lastuse.batch.corpus import Piece
from lastuse.batch.job import CRASHED, MEMORY, TIMEOUT, Outcome, failure
from lastuse.support.errors import LastuseError
from lastuse.support.servers import Child, ServerDied, describe_memory_limit, describe_status

# Finding a process's children means reading all of /proc, so it is done less often.
_CENSUS_SECONDS = 0.25
# Long enough to compile the rules.
_START = 3600.0
# A process that has grown by this much is replaced, so that the next unit is not charged for it.
_GROWTH_ALLOWED = 256 << 20
# One process is one of `--jobs`.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class UnitLimits:
    seconds: float = 600.0
    #: Resident bytes of the process and its children, such as Soufflé.
    memory: int = 8 << 30


class _Lost(Exception):
    """The process gave no answer. The arguments are the status and the cause."""


class Sandbox:
    """`job` is a pickled `Job`. One thread runs units; any thread may `kill`."""

    def __init__(self, job: bytes) -> None:
        self._job: bytes | None = job
        self._killing = threading.Lock()
        self._fresh_size = 0
        #: `_family` as last seen.
        self._members: list[psutil.Process] = []
        self.is_usable = True
        self._scratch = Path(tempfile.mkdtemp(prefix="lastuse-"))
        with (self._scratch / "stderr").open("wb") as log:
            self._child = Child(
                Path(__file__).with_name("sandbox_child.py"),
                site=True,
                stderr=log,
                env=os.environ | _ONE_THREAD | {"TMPDIR": str(self._scratch)},
                start_new_session=True,
            )
        self._process = psutil.Process(self._child.pid)

    def run(self, pieces: Sequence[Piece], limits: UnitLimits) -> list[Outcome]:
        """The limits are for all of `pieces`. Afterwards, `is_usable` says whether it can go on.

        Raises only if the job cannot be set up on this machine.
        """
        start = time.monotonic()
        try:
            self._start(limits)
            start = time.monotonic()
            outcomes: list[Outcome] = self._ask(pickle.dumps(pieces), limits)
            size = self._size()
            _check_memory(size, limits)
        except _Lost as lost:
            self.is_usable = False
            status, cause = lost.args
            seconds = time.monotonic() - start
            return [failure(piece, status, f"{piece.name}: {cause}", seconds) for piece in pieces]
        self.is_usable = size < self._fresh_size + _GROWTH_ALLOWED
        return outcomes

    def _start(self, limits: UnitLimits) -> None:
        if self._job is not None:
            job, self._job = self._job, None
            generous = UnitLimits(_START, max(limits.memory, UnitLimits.memory))
            if refusal := self._ask(job, generous):
                self.is_usable = False
                raise LastuseError(refusal)
            self._members = self._family()
            self._fresh_size = self._size()

    def _ask(self, request: bytes, limits: UnitLimits) -> Any:
        deadline = time.monotonic() + limits.seconds
        census = time.monotonic()

        def check_time() -> None:
            if time.monotonic() >= deadline:
                cause = f"not done after {limits.seconds:g} s; raise --timeout to analyse it"
                raise _Lost(TIMEOUT, cause)

        def watch() -> None:
            nonlocal census
            check_time()
            if time.monotonic() >= census:
                self._members, census = self._family(), time.monotonic() + _CENSUS_SECONDS
            _check_memory(self._size(), limits)

        try:
            answer = self._child.ask(request, watch)[1]
        except ServerDied as death:
            raise _Lost(CRASHED, self._last_words(death.status)) from None
        check_time()
        return pickle.loads(answer)

    def _size(self) -> int:
        return sum(map(_resident, self._members))

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self._process, *self._process.children(recursive=True)]
        return []

    def _last_words(self, status: int) -> str:
        self.kill()
        lines: list[str] = []
        with suppress(OSError):
            lines = (self._scratch / "stderr").read_text(errors="replace").strip().splitlines()
        said = "".join(f": {line[:300]}" for line in lines[-1:])
        how = f"({describe_status(status)}){said}{describe_memory_limit()}"
        return f"the process that analysed it died {how}"

    def kill(self) -> None:
        """End the process and its children. A `run` under way then returns."""
        with self._killing:
            for process in self._family():
                with suppress(psutil.Error):
                    process.kill()
            self._child.wait()
            # Children that lost their parent are in its group still.
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._child.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _check_memory(size: int, limits: UnitLimits) -> None:
    if size > limits.memory:
        cause = f"needs more than {limits.memory:,} bytes; raise --memory-limit to analyse it"
        raise _Lost(MEMORY, cause)
