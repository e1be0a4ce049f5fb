"""A child process that does a job under limits of time and memory.

It lives until a unit takes it down, since starting one costs as much as a hundred small units.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import psutil

from lastuse.batch.corpus import Piece
from lastuse.batch.job import CRASHED, MEMORY, TIMEOUT, Outcome, failure
from lastuse.ir.errors import LastuseError

_POLL_SECONDS = 0.05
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
        self._channel, theirs = Pipe()
        # Nothing is ever written to its input, which ends when we do, however we do.
        with theirs, (self._scratch / "stderr").open("wb") as log:
            self._process = psutil.Popen(
                [sys.executable, "-P", "-m", f"{__name__}_child", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | _search_paths(self._scratch),
                start_new_session=True,
            )

    def run(self, pieces: Sequence[Piece], limits: UnitLimits) -> list[Outcome]:
        """The limits are for all of `pieces`. Afterwards, `is_usable` says whether it can go on.

        Raises only if the job cannot be set up on this machine.
        """
        start = time.monotonic()
        try:
            self._start(limits)
            start = time.monotonic()
            outcomes: list[Outcome] = self._ask(pieces, limits)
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

    def _ask(self, question: object, limits: UnitLimits) -> Any:
        deadline = time.monotonic() + limits.seconds
        census = time.monotonic()
        try:
            self._channel.send(question)
            while not self._channel.poll(min(_POLL_SECONDS, limits.seconds)):
                if time.monotonic() >= deadline:
                    cause = f"not done after {limits.seconds:g} s; raise --timeout to analyse it"
                    raise _Lost(TIMEOUT, cause)
                if time.monotonic() >= census:
                    self._members, census = self._family(), time.monotonic() + _CENSUS_SECONDS
                _check_memory(self._size(), limits)
            return self._channel.recv()
        except (EOFError, OSError):
            raise _Lost(CRASHED, self._last_words()) from None

    def _size(self) -> int:
        return sum(map(_resident, self._members))

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self._process, *self._process.children(recursive=True)]
        return []

    def _last_words(self) -> str:
        with suppress(psutil.TimeoutExpired):
            self._process.wait(1)
        self.kill()
        status = int(self._process.returncode or 0)
        how = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        lines: list[str] = []
        with suppress(OSError):
            lines = (self._scratch / "stderr").read_text(errors="replace").strip().splitlines()
        return f"the process that analysed it died ({how})" + "".join(
            f": {line[:300]}" for line in lines[-1:]
        )

    def kill(self) -> None:
        """End the process and its children. A `run` under way then returns."""
        with self._killing:
            for process in self._family():
                with suppress(psutil.Error):
                    process.kill()
            self._process.wait()
            # Children that lost their parent are in its group still.
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._channel.close()
        self._process.stdin.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


def _search_paths(scratch: Path) -> dict[str, str]:
    return {"TMPDIR": str(scratch), "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _check_memory(size: int, limits: UnitLimits) -> None:
    if size > limits.memory:
        cause = f"needs more than {limits.memory:,} bytes; raise --memory-limit to analyse it"
        raise _Lost(MEMORY, cause)
