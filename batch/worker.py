"""What runs on a Dask worker. It only passes units to sandboxes, so no unit can harm it."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field, replace

from lastuse.batch.corpus import Piece
from lastuse.batch.job import CRASHED, MEMORY, TIMEOUT, Outcome
from lastuse.batch.sandbox import Sandbox, UnitLimits

# A client that is killed cannot say that its run is over.
_IDLE_SECONDS = 30.0
# A larger unit gains little from company.
_SMALL_UNIT_BYTES = 32 << 10
# After this long a group is taken apart, to find the unit that is slow.
_GROUP_SECONDS = 60.0


@dataclass(frozen=True)
class Order:
    """What all the tasks of one run have in common."""

    run: str
    #: A pickled `Job`, which only a sandbox loads.
    job: bytes = field(repr=False)
    limits: UnitLimits
    #: Of the job.
    group_size: int


class Chunk:
    """The argument of a task. Dask would search a list or a dataclass for keys."""

    def __init__(self, order: Order, pieces: list[Piece]) -> None:
        self.order, self.pieces = order, pieces


class _Ended(Exception):
    """The run is over."""


class _Pool:
    """The sandboxes of this process, which its threads share."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._busy: dict[Sandbox, str] = {}
        self._idle: dict[Sandbox, tuple[str, float]] = {}
        self._ended: deque[str] = deque(maxlen=100)
        self._sweeper: threading.Thread | None = None

    def take(self, order: Order, *, fresh: bool) -> Sandbox:
        with self._changed:
            if order.run in self._ended:
                raise _Ended
            idle = (each for each, (run, _) in self._idle.items() if run == order.run)
            sandbox = (None if fresh else next(idle, None)) or Sandbox(order.job)
            self._idle.pop(sandbox, None)
            self._busy[sandbox] = order.run
            return sandbox

    def give_back(self, sandbox: Sandbox) -> bool:
        """Return whether its run goes on."""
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
            return run not in self._ended

    def is_busy(self, run: str) -> bool:
        with self._changed:
            return run in self._busy.values()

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
    order, outcomes = chunk.order, dict[str, Outcome]()
    small = [piece for piece in chunk.pieces if piece.size <= _SMALL_UNIT_BYTES]
    try:
        if order.group_size > 1:
            outcomes = _as_group(order, small)
        return [outcomes.get(piece.name) or _alone(order, piece) for piece in chunk.pieces]
    except _Ended:
        return None


def _as_group(order: Order, pieces: list[Piece]) -> dict[str, Outcome]:
    """The outcomes that stand. A group within the limits of one unit has no unit beyond them."""
    if len(pieces) <= 1:
        return {}
    limits = replace(order.limits, seconds=min(order.limits.seconds, _GROUP_SECONDS))
    outcomes = _attempt(order, pieces, limits, fresh=False)
    lost = (CRASHED, MEMORY, TIMEOUT)
    return {each.unit["unit"]: each for each in outcomes if each.unit["status"] not in lost}


def _alone(order: Order, piece: Piece) -> Outcome:
    [outcome] = _attempt(order, [piece], order.limits, fresh=False)
    # An earlier unit, or a signal from outside, may be to blame.
    if outcome.unit["status"] in (CRASHED, MEMORY):
        [outcome] = _attempt(order, [piece], order.limits, fresh=True)
    return outcome


def _attempt(
    order: Order, pieces: list[Piece], limits: UnitLimits, *, fresh: bool
) -> list[Outcome]:
    sandbox = _pool.take(order, fresh=fresh)
    try:
        outcomes = sandbox.run(pieces, limits)
    finally:
        is_wanted = _pool.give_back(sandbox)
    if not is_wanted:
        raise _Ended
    return outcomes


def is_busy(run: str) -> bool:
    """Whether a sandbox of this process is at work for the run, and so is being timed."""
    return _pool.is_busy(run)


def end_run(run: str) -> None:
    _pool.end(run)
