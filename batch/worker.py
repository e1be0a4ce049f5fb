"""What runs on a Dask worker. It only passes units to sandboxes, so no unit can harm it."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field

from lastuse.batch.corpus import Piece
from lastuse.batch.job import CRASHED, MEMORY, Outcome
from lastuse.batch.sandbox import Sandbox, UnitLimits

# A client that is killed cannot say that its run is over.
_IDLE_SECONDS = 30.0


@dataclass(frozen=True)
class Order:
    """What all the tasks of one run have in common."""

    run: str
    #: A pickled `Job`, which only a sandbox loads.
    job: bytes = field(repr=False)
    limits: UnitLimits


class Chunk:
    """The argument of a task. Dask would search a list or a dataclass for keys."""

    def __init__(self, order: Order, pieces: list[Piece]) -> None:
        self.order, self.pieces = order, pieces


class _Pool:
    """The sandboxes of this process, which its threads share."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._busy: dict[Sandbox, str] = {}
        self._idle: dict[Sandbox, tuple[str, float]] = {}
        self._ended: deque[str] = deque(maxlen=100)
        self._sweeper: threading.Thread | None = None

    def take(self, order: Order, *, fresh: bool) -> Sandbox | None:
        """None if the run is over."""
        with self._changed:
            if order.run in self._ended:
                return None
            idle = (each for each, (run, _) in self._idle.items() if run == order.run)
            sandbox = (None if fresh else next(idle, None)) or Sandbox(order.job)
            self._idle.pop(sandbox, None)
            self._busy[sandbox] = order.run
            return sandbox

    def give_back(self, sandbox: Sandbox) -> None:
        with self._changed:
            run = self._busy.pop(sandbox)
            if sandbox.is_usable and run not in self._ended:
                self._idle[sandbox] = run, time.monotonic()
            else:
                sandbox.close()
            if self._sweeper is None:
                self._sweeper = threading.Thread(target=self._sweep, daemon=True)
                self._sweeper.start()
            self._changed.notify_all()

    def end(self, run: str) -> None:
        """Return when the run has no process or temporary file left."""
        with self._changed:
            self._ended.append(run)
            self._close_idle()
            for sandbox in [each for each, owner in self._busy.items() if owner == run]:
                sandbox.kill()
            self._changed.wait_for(lambda: run not in self._busy.values(), timeout=10)

    def _close_idle(self) -> None:
        for sandbox, (run, since) in list(self._idle.items()):
            if run in self._ended or time.monotonic() - since > _IDLE_SECONDS:
                del self._idle[sandbox]
                sandbox.close()

    def _sweep(self) -> None:
        while True:
            time.sleep(_IDLE_SECONDS)
            with self._changed:
                self._close_idle()
                if not self._idle:
                    self._sweeper = None
                    return


_pool = _Pool()


def analyze_chunk(chunk: Chunk) -> list[Outcome] | None:
    """The outcome of each piece, or None if the run was ended."""
    outcomes = []
    for piece in chunk.pieces:
        outcome = _attempt(chunk.order, piece, fresh=False)
        # An earlier unit, or a signal from outside, may be to blame.
        if outcome and outcome.unit["status"] in (CRASHED, MEMORY):
            outcome = _attempt(chunk.order, piece, fresh=True)
        if outcome is None:
            return None
        outcomes.append(outcome)
    return outcomes


def _attempt(order: Order, piece: Piece, *, fresh: bool) -> Outcome | None:
    sandbox = _pool.take(order, fresh=fresh)
    if sandbox is None:
        return None
    try:
        return sandbox.run(piece, order.limits)
    finally:
        _pool.give_back(sandbox)


def end_run(run: str) -> None:
    _pool.end(run)
