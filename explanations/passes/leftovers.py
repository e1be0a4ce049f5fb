"""Finds the copies that a rewritten program still has, also those that no pass has decided on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lastuse.analysis import copy_decisions
from lastuse.analysis.journal import Decision, Step
from lastuse.analysis.repetition import Repetition
from lastuse.analysis.sizes import byte_size
from lastuse.analysis.solver import Solver
from lastuse.explanations.findings.given import Position, position
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.dialects.tensor import MATERIALIZE
from lastuse.ir.module import Module

_INTO_NEW_BUFFER = frozenset({"bufferization.clone", "flow.tensor.clone", "memref.realloc"})
_INTO_OPERAND = frozenset({"linalg.copy", "memref.copy"})


def is_stream_copy(op: Operation) -> bool:
    """A transfer between host and device is no copy: no analysis could remove it."""
    if op.name not in (stream.CLONE, stream.SLICE, stream.TRANSFER):
        return False
    lifetimes = {stream.lifetime(op.operands[0]), stream.lifetime(op.result)}
    return op.name == stream.SLICE or len(lifetimes) == 1 or "staging" not in lifetimes


def is_explicit_copy(op: Operation) -> bool:
    """Whether `op` duplicates a memref or flow tensor. Filling a part of a buffer is an update."""
    if op.name not in _INTO_OPERAND:
        return op.name in _INTO_NEW_BUFFER
    target = op.operands[1]
    is_part = target.producer is not None and target.producer.name == "memref.subview"
    return target.type.kind == "memref" and not is_part


class Requests:
    """The ops of a module that ask for a copy themselves. Find them before any pass runs."""

    def __init__(self, module: Module) -> None:
        ops = list(module.root.walk(EXECUTABLES))
        self._explicit = set(filter(is_explicit_copy, ops))
        self._outputs = {position(op): op.operands[0] for op in ops if op.name == MATERIALIZE}

    def step(self, op: Operation) -> Step | None:
        """The cause of `op` and what it copies, if it is such a copy or was made of one."""
        if op in self._explicit:
            return Step("explicit", op, op.operands[0])
        if position(op) not in self._outputs or not is_explicit_copy(op):
            return None
        maker = op.operands[-1].producer
        is_new = maker and maker.name == "memref.alloc" and position(maker) == position(op)
        return None if is_new else Step("output_buffer", op, self._outputs[position(op)])


def copies_left(
    module: Module, solver: Solver, journal: Sequence[Decision], requests: Requests
) -> list[Decision]:
    """A decision for each copy in `module`, as the passes that wrote `journal` have left it."""
    of_streams: dict[Position, list[Decision]] = defaultdict(list)
    found: list[Decision] = []
    for decision in journal:
        if decision.kind == "kept_copy":
            is_stream = decision.value and decision.value.type.kind == "resource"
            (of_streams[position(decision.op)] if is_stream else found).append(decision)
    undecided, asked_for = set(), []
    # A later pass may have removed a copy, added one, or decided on it again.
    for op in module.root.walk(EXECUTABLES):
        if step := requests.step(op):
            asked_for.append(step)
        elif is_stream_copy(op) and of_streams[position(op)]:
            found.append(of_streams[position(op)].pop())
        elif is_stream_copy(op):
            undecided.add(op)
    return [*found, *_undecided(module, solver, undecided), *_explicit(module, asked_for)]


def _undecided(module: Module, solver: Solver, copies: set[Operation]) -> Iterator[Decision]:
    if not copies:
        return
    for decision in copy_decisions.copy_decisions(solver.solve(module, copy_decisions.RELATIONS)):
        if decision.op in copies:
            copies.remove(decision.op)
            trail = (Step("not_elided", decision.op, decision.value),)
            needless = replace(decision, kind="kept_copy", cause="not_elided", trail=trail)
            yield decision if decision.kind == "kept_copy" else needless


def _explicit(module: Module, copies: list[Step]) -> Iterator[Decision]:
    if not copies:
        return
    repetition = Repetition(Numbering(module))
    for step in copies:
        op, size = step.op, byte_size(step.op.operands[0])
        function, repeats = repetition.function(op), repetition.of(op)[:2]
        yield Decision("kept_copy", function, op, step.role, step.value, (step,), size, *repeats)
