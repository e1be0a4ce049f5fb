"""What running an op does besides giving its results, as its record says."""

import re
from functools import cache

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.traps import shapes_may_differ
from lastuse.ir.ops import BUILT_IN, record_of
from lastuse.ir.ops.record import MEMORY_KINDS, holds, stored
from lastuse.ir.ops.record import Effect as Effect

_AWAITED_BY = {"async.execute": "async.await", "gpu.launch": "gpu.wait"}
# Plain numbers, because arithmetic on flags is slow.
_TRAPS, _UNMODELLED = int(Effect.TRAPS), int(Effect.UNMODELLED)
_as_effect = cache(Effect)


def is_buffer(value: Value) -> bool:
    """Whether `value` refers to memory that ops may change."""
    return value.type.kind in MEMORY_KINDS


def effects_of(op: Operation) -> Effect:
    """The effects of `op` itself, without those of its regions or its callee."""
    record = record_of(op)
    found = int(record.effects)
    if found & _UNMODELLED:
        return Effect.UNMODELLED
    is_on_tensors = record.elementwise and op.results[0].type.kind == "tensor"
    if holds(record.traps, op) or (is_on_tensors and shapes_may_differ(op)):
        found |= _TRAPS
    if record.allocates and any(map(is_buffer, record.made(op))):
        found |= Effect.ALLOCATES
    if any(map(is_buffer, op.operands)):
        found |= Effect.READS * bool(read_buffers(op)) | Effect.WRITES * bool(written_buffers(op))
        found |= Effect.FREES * bool(record.frees)
    return _as_effect(found)


def is_modelled(op: Operation) -> bool:
    """False for an op that may read, write and keep all that it is given, and may trap."""
    return not int(record_of(op).effects) & _UNMODELLED


def is_pure(op: Operation) -> bool:
    """Whether `op` has no regions, changes nothing, and gives equal results for equal operands.

    It may still trap.
    """
    return not effects_of(op) & ~(Effect.CONSTANT | Effect.TRAPS)


def read_buffers(op: Operation) -> list[Value]:
    """The operands whose memory `op` may read."""
    return _buffers(op, record_of(op).read(op))


def written_buffers(op: Operation) -> list[Value]:
    """The operands whose memory `op` may write."""
    return _buffers(op, record_of(op).written(op))


def freed_buffers(op: Operation) -> list[Value]:
    return _buffers(op, stored(op, record_of(op).frees))


def _buffers(op: Operation, indices: list[int]) -> list[Value]:
    return [op.operands[index] for index in indices if is_buffer(op.operands[index])]


def synchronises(op: Operation) -> bool:
    """Whether `op` may order accesses with other threads. An unknown op is judged by its name."""
    return record_of(op).synchronises or (not is_modelled(op) and _names_a_wait(op.name))


@cache
def _names_a_wait(name: str) -> bool:
    words = r"barrier|fence|(?<!a)sync|wait|atomic|arrive|flush|critical|lock(?<!block)|cmpxchg"
    return bool(re.search(words, name, re.IGNORECASE))


def may_run_later(op: Operation) -> bool:
    """Whether `op` has no record, and may use what it is given or captures after it has ended."""
    if op.name in BUILT_IN or is_modelled(op):
        return False
    return bool(op.regions) or any(result.type.kind in ("other", "memref") for result in op.results)


def awaiting_op(op: Operation) -> Operation | None:
    """The first op of its block that waits until the late work of `op` is done."""
    users = (user for result in op.results for user, _ in result.uses)
    waits = [it for it in users if it.parent is op.parent and it.name == _AWAITED_BY.get(op.name)]
    # A `gpu.wait` that gives a token does not block.
    blocking = (it for it in waits if it.name != "gpu.wait" or not it.results)
    return min(blocking, key=lambda wait: wait.id, default=None)
