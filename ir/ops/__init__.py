"""One record for each op that lastuse models, a file for each family of dialects."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from pkgutil import iter_modules

from lastuse.ir.core import Operation
from lastuse.ir.ops import linalg
from lastuse.ir.ops.record import UNKNOWN, Record

_FILES = (file.name for file in iter_modules(__path__) if file.name != "record")
BUILT_IN: Mapping[str, Record] = {
    name: record
    for file in _FILES
    for name, record in import_module(f"{__name__}.{file}").RECORDS.items()
}

_described: ContextVar[Mapping[str, Record] | None] = ContextVar("described", default=None)


def record_of(op: Operation) -> Record:
    if found := BUILT_IN.get(op.name):
        return found
    if op.regions and op.name.startswith("linalg."):
        return linalg.STRUCTURED
    return (_described.get() or {}).get(op.name, UNKNOWN)


@contextmanager
def describing(records: Mapping[str, Record]) -> Iterator[None]:
    """Let `record_of` know the user's ops for a while."""
    token = _described.set(records)
    try:
        yield
    finally:
        _described.reset(token)
