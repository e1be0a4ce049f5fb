"""The memory profile of a call, from its trace."""

from collections.abc import Iterable

from lastuse.explanations.compiled import wording
from lastuse.explanations.compiled.inspection import Inspection
from lastuse.explanations.compiled.places import global_name
from lastuse.explanations.compiled.trace import Span, Storage
from lastuse.explanations.findings.finding import Mark, listed
from lastuse.explanations.findings.memory import Buffer, MemoryProfile, MemoryStep, bytes_by_step
from lastuse.ir.core import Operation

_DOES = {"stream.cmd.copy": "a copy", "stream.cmd.fill": "a fill"}
_HELD_BY = {
    "argument": "the caller holds it",
    "constant": "the module holds it",
    "state": "the module holds it",
    "result": "it is returned",
}


def memory_profile(inspection: Inspection, function: str) -> MemoryProfile:
    trace = inspection.trace(function)
    count = len(trace.steps)
    spans = [span for storage in trace.storages for span in _buffers_in(storage)]
    allocated = _bytes_by_step(trace.storages, count)
    live = list(map(min, allocated, _bytes_by_step(spans, count)))
    marks = [_step_mark(inspection, op, at) for at, op in enumerate(trace.steps)]
    peak = max(range(count), key=lambda at: (allocated[at], live[at], -at))
    note = (
        wording.VARYING_SIZES if function in inspection.sized_by_examples else wording.DYNAMIC_SIZES
    )
    notes = [note] * any(storage.size is None for storage in trace.storages)
    notes += sorted({f"memory is not followed through {op.name}" for op in trace.lost})
    buffers = (
        Buffer(
            span_name(inspection, function, span, peak),
            span.fate,
            span.size,
            span.first,
            span.last,
            _kept_by(inspection, function, span, peak),
        )
        for span in spans
    )
    steps = map(MemoryStep, marks, allocated, live)
    return MemoryProfile(function, tuple(steps), tuple(buffers), peak, tuple(notes))


def peak_bytes(inspection: Inspection, function: str) -> int:
    trace = inspection.trace(function)
    return max(_bytes_by_step(trace.storages, len(trace.steps)))


def span_name(
    inspection: Inspection, function: str, span: Span, seen_from: int | None = None
) -> str:
    """`seen_from` is the step whose file the reader is looking at."""
    if span.fate == "argument":
        return inspection.places.argument(function, int(span.labels[0]))
    if span.fate == "result":
        return f"result{'s' * (len(span.labels) > 1)} {listed([*map(str, span.labels)])}"
    if span.fate == "constant":
        return "constants"
    if span.fate == "state":
        is_alone = len(span.labels) == 1 and not inspection.has_merged_state
        return global_name(str(span.labels[0]), "variable") if is_alone else "the module's state"
    return f"the array made {_where(inspection, function, span.first, seen_from)}"


def _kept_by(inspection: Inspection, function: str, span: Span, seen_from: int) -> str:
    if span.fate in _HELD_BY:
        return _HELD_BY[span.fate]
    return f"last used {_where(inspection, function, span.last, seen_from)}"


def _where(inspection: Inspection, function: str, step: int, seen_from: int | None) -> str:
    steps = inspection.trace(function).steps
    op, here = (_placed(inspection, steps[at]) for at in (step, seen_from or step))
    return inspection.places.where(op, here) if op else "at the end of the call"


def _placed(inspection: Inspection, command: Operation | None) -> Operation | None:
    return command and inspection.places.nearest(inspection.placed_op(command) or command)


def _step_mark(inspection: Inspection, command: Operation | None, at: int) -> Mark:
    op = _placed(inspection, command)
    if command is None or op is None:
        return Mark("step", f"the {'end' if at else 'start'} of the call", "", "", 0, 0, 0, "")
    does, origin = _DOES.get(command.name, "a kernel"), inspection.places.origin(op)
    return inspection.places.mark("step", does + f" for {origin}" * bool(origin), op)


def _buffers_in(storage: Storage) -> Iterable[Span]:
    return storage.pieces or [storage]


def _bytes_by_step(spans: Iterable[Span], steps: int) -> list[int]:
    return bytes_by_step(((span.first, span.last, span.size) for span in spans), steps)
