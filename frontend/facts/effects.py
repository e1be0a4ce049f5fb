"""What each op does besides giving its results."""

from functools import cache

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func
from lastuse.ir.dialects.effects import (
    Effect,
    effects_of,
    freed_buffers,
    read_buffers,
    written_buffers,
)

_FLAGS = {
    "constant_op": Effect.CONSTANT,
    "terminator": Effect.TERMINATOR,
    "may_trap": Effect.TRAPS,
    "allocates_memory": Effect.ALLOCATES,
    "observable": Effect.OBSERVABLE,
    "unmodelled": Effect.UNMODELLED,
}
_BUFFERS = {
    "reads_memory": (Effect.READS, read_buffers),
    "writes_memory": (Effect.WRITES, written_buffers),
    "frees_memory": (Effect.FREES, freed_buffers),
}
_GLOBALS = {"reads_global": Effect.READS_GLOBAL, "writes_global": Effect.WRITES_GLOBAL}
_NAMES_A_SYMBOL = Effect.CALLS | Effect.READS_GLOBAL | Effect.WRITES_GLOBAL


@cache
def _flag_relations(effect: Effect) -> tuple[str, ...]:
    names = [name for name, flag in _FLAGS.items() if effect & flag]
    if not effect & ~(Effect.CONSTANT | Effect.TRAPS):
        names.append("pure")
    if effect & ~Effect.TRAPS == Effect.REGIONS:
        names.append("pure_shell")
    return tuple(names)


def _target(request: Request, op: Operation) -> Operation | None:
    found = request.program.symbols.lookup(op, op.attr("callee") or op.attr("global"))
    is_usable = found and (op.name in func.CALLS) == (found.name in func.FUNCTIONS)
    return found if is_usable else None


@provides("pure", "pure_shell", *_FLAGS, *_BUFFERS, *_GLOBALS)
def _effects(request: Request) -> None:
    rows = request.rows
    by_effect: dict[Effect, list[Operation]] = {}
    for op in request.program.ops:
        by_effect.setdefault(effects_of(op), []).append(op)
    for effect, ops in by_effect.items():
        for name in _flag_relations(effect):
            rows[name] += [(op.id,) for op in ops]
        for name, (flag, buffers) in _BUFFERS.items():
            if effect & flag and name in request.wanted:
                rows[name] += [(op.id, v.id) for op in ops for v in dict.fromkeys(buffers(op))]
        for op in ops if effect & _NAMES_A_SYMBOL else ():
            target = _target(request, op)
            if target is None:
                rows["unmodelled"].append((op.id,))
                continue
            for name, flag in _GLOBALS.items():
                if effect & flag:
                    rows[name].append((op.id, target.id))


PROVIDERS = [_effects]
