"""Wall-clock time per phase of a run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

PHASES = ("translate", "parse", "facts", "solve", "read rows", "rewrite", "print")


class Timer:
    """Adds up seconds by phase. Time in a nested phase counts for the inner one alone."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = dict.fromkeys(PHASES, 0.0)
        self._accounted = 0.0

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        start, accounted = time.perf_counter(), self._accounted
        try:
            yield
        finally:
            own = time.perf_counter() - start - (self._accounted - accounted)
            self.seconds[name] = self.seconds.get(name, 0.0) + own
            self._accounted += own
