"""One record for each op that lastuse models, a file for each family of dialects."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from lastuse.ir.core import Operation
from lastuse.ir.ops import arith, control, flow, host, linalg, memref, stream, tensor, vector
from lastuse.ir.ops.record import UNKNOWN, Record

_FAMILIES = (arith, control, flow, host, linalg, memref, stream, tensor, vector)
BUILT_IN: Mapping[str, Record] = {
    name: record for family in _FAMILIES for name, record in family.RECORDS.items()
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
