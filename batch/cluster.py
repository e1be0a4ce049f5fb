"""Hands units to a Dask cluster, a bounded number at a time."""

import asyncio
import logging
import queue
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from typing import Any, cast

import dask
from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, LocalCluster

from lastuse.batch import worker
from lastuse.batch.corpus import Piece
from lastuse.batch.job import CRASHED, Outcome, failure, unreadable
from lastuse.support.errors import LastuseError
from lastuse.support.servers import describe_memory_limit

LOOPBACK = "127.0.0.1"

# A task costs Dask some milliseconds, and so does a small unit.
_CHUNK_UNITS, _CHUNK_BYTES = 8, 256 << 10
# Beyond one chunk for each thread, no more is sent while this much is under way.
_BYTES_AHEAD = 64 << 20
_TICK_SECONDS, _PATIENCE_SECONDS = 0.5, 10.0
_STALLED_TICKS = 40
_RESUME = "the same command resumes"

_CLIENT_CONFIG = {"distributed.admin.large-graph-warning-threshold": "1PB"}
_LOCAL_CONFIG: dict[str, Any] = {
    "scheduler-address": None,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    # Its one worker is this process, and must not be given up after Ctrl-Z.
    "distributed.scheduler.worker-ttl": None,
}


@contextmanager
def connect(scheduler: str | None, jobs: int | None) -> Iterator[Client]:
    """A client of the user's scheduler, or else of a cluster that lasts as long as the block."""
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        address = scheduler or stack.enter_context(_local_cluster(jobs or CPU_COUNT))
        stack.enter_context(dask.config.set(_CLIENT_CONFIG))
        try:
            client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LastuseError(f"cannot reach the Dask scheduler {scheduler}: {error}") from None
        # A local cluster runs on the loop of its client, and nothing else does.
        cast(Any, client.loop).asyncio_loop.set_exception_handler(_report_unless_timer)
        yield stack.enter_context(client)


@contextmanager
def _local_cluster(jobs: int) -> Iterator[LocalCluster]:
    """Sandboxes do the work, so threads of this process can be the cluster."""
    with (
        tempfile.TemporaryDirectory(prefix="lastuse-") as scratch,
        # The user's settings, such as TLS, preloads and addresses, are meant for other clusters.
        dask.config.set(dask.config.merge(*deepcopy(dask.config.defaults))),
        dask.config.set(_LOCAL_CONFIG | {"temporary-directory": scratch}),
        LocalCluster(
            n_workers=1,
            threads_per_worker=jobs,
            processes=False,
            # Dask's in-process transport would look up the machine's outward address.
            protocol="tcp://",
            host=LOOPBACK,
            dashboard_address=None,
            # Dask serves HTTP even without a dashboard, on port 8787 unless told otherwise.
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def _report_unless_timer(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Dask batches messages on a Tornado timer, which may expire just as its loop stops."""
    error = context.get("exception")
    is_timer = isinstance(error, TimeoutError) and error.args == ("Timeout",)
    if not (is_timer and "never retrieved" in context["message"]):
        loop.default_exception_handler(context)


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for what we report as one line, or handle."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("distributed", "tornado.application")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


class Dispatcher:
    """Keeps the threads of a cluster busy, or at most `jobs` of them."""

    def __init__(self, client: Client, order: worker.Order, jobs: int | None) -> None:
        self._client, self._order, self._jobs = client, order, jobs
        self._is_local = client.cluster is not None
        self._running: dict[Future[Any], list[Piece]] = {}
        self._done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        #: Dask blames every task that a dead worker held. So each of their units is tried again,
        #: with nothing else of ours on the cluster.
        self._suspects: deque[Piece] = deque()
        self._on_trial: Piece | None = None
        self._submitted = self._idle_ticks = 0
        self._threads, self._counted_at = 0, float("-inf")
        self._deserted_since: float | None = time.monotonic()

    def run(
        self, pieces: Iterable[Piece], count: int, accept: Callable[[list[Outcome]], None]
    ) -> None:
        """Give `accept` one outcome for each piece, in any order, and an empty list now and then.

        `count` is about the number of pieces.
        """
        remaining = iter(pieces)
        try:
            while True:
                self._count_threads()
                while self._has_room() and (chunk := self._next_chunk(remaining, count)):
                    self._submit(chunk if self._is_local else _loaded(chunk, accept))
                if not self._running:
                    return
                accept(self._next_outcomes())
        finally:
            self._stop()

    def _count_threads(self) -> None:
        now = time.monotonic()
        if now - self._counted_at < 4 * _TICK_SECONDS:
            return
        with _cluster_errors():
            if self._client.status != "running":
                raise CancelledError
            self._threads, self._counted_at = sum(self._client.nthreads().values()), now
        if self._threads or self._is_local:
            self._deserted_since = now
        elif self._deserted_since is not None and now - self._deserted_since > _PATIENCE_SECONDS:
            print("lastuse: the scheduler has no workers; waiting for one", file=sys.stderr)
            self._deserted_since = None

    def _has_room(self) -> bool:
        if self._suspects or self._on_trial:
            return not self._running
        threads = max(1, self._threads)
        if self._jobs is not None and self._jobs < threads:
            return len(self._running) < self._jobs
        ahead = sum(piece.size for chunk in self._running.values() for piece in chunk)
        return len(self._running) < (2 * threads if ahead < _BYTES_AHEAD else threads)

    def _next_chunk(self, pieces: Iterator[Piece], count: int) -> list[Piece]:
        if self._suspects:
            self._on_trial = self._suspects.popleft()
            return [self._on_trial]
        # Chunks shrink towards the end, so that all threads finish together.
        group = self._order.group_size
        share = (count - self._submitted) // (2 * max(1, self._threads))
        most = min(max(_CHUNK_UNITS, group), max(share, group // 8))
        chunk, size = [], 0
        for piece in pieces:
            chunk.append(piece)
            size += piece.size
            if len(chunk) >= most or size >= _CHUNK_BYTES:
                break
        self._submitted += len(chunk)
        return chunk

    def _submit(self, chunk: list[Piece]) -> None:
        with _cluster_errors():
            task = worker.Chunk(self._order, chunk)
            future = self._client.submit(worker.analyze_chunk, task, pure=False)
            self._running[future] = chunk
            future.add_done_callback(self._done.put)

    def _next_outcomes(self) -> list[Outcome]:
        try:
            future = self._done.get(timeout=_TICK_SECONDS)
        except queue.Empty:
            self._check_progress()
            return []
        self._idle_ticks = 0
        chunk, suspect, self._on_trial = self._running.pop(future), self._on_trial, None
        with _cluster_errors():
            try:
                outcomes: list[Outcome] | None = future.result()
            except KilledWorker:
                if suspect:
                    cause = "each Dask worker that was given it died"
                    return [failure(suspect, CRASHED, f"{suspect.name}: {cause}")]
                self._suspects += chunk
                return []
            finally:
                future.release()
            if outcomes is None:
                raise CancelledError
            return outcomes

    def _check_progress(self) -> None:
        """Dask waits for ever for a worker that has died, or a thread that could not start."""
        is_idle = self._is_local and not worker.is_busy(self._order.run)
        self._idle_ticks = self._idle_ticks + 1 if is_idle else 0
        if self._idle_ticks > _STALLED_TICKS:
            cause = f"the local Dask cluster has stalled{describe_memory_limit()}"
            raise LastuseError(f"{cause}; try fewer --jobs: {_RESUME}")

    def _stop(self) -> None:
        """Leave nothing of this run on the workers. Those that we cannot reach see to it later."""
        with suppress(Exception):
            if self._client.status == "running":
                self._client.run(
                    worker.end_run, self._order.run, on_error="ignore", callback_timeout=15
                )
                self._client.cancel(list(self._running))
        worker.end_run(self._order.run)


def _loaded(chunk: list[Piece], accept: Callable[[list[Outcome]], None]) -> list[Piece]:
    """Other machines need not see our files. A unit that we cannot read now is given up."""
    loaded = []
    for piece in chunk:
        try:
            loaded.append(piece.loaded())
        except (LastuseError, MemoryError) as error:
            accept([unreadable(piece, error)])
    return loaded


@contextmanager
def _cluster_errors() -> Iterator[None]:
    try:
        yield
    except LastuseError:
        raise
    except CancelledError:
        raise LastuseError(
            f"the Dask scheduler went away or cancelled the run; {_RESUME}"
        ) from None
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        advice = "its scheduler and workers need this version of lastuse"
        raise LastuseError(f"the Dask cluster failed ({cause}); {advice}, and {_RESUME}") from None
