"""A finding for every byte that a compiled module moves, and for all that a call allocates."""

from dataclasses import replace
from typing import Literal

from lastuse.analysis.journal import Decision, Step
from lastuse.compiler import traffic
from lastuse.compiler.traffic import Command
from lastuse.explanations.compiled import wording
from lastuse.explanations.compiled.inspection import ASYNC_COPY, Inspection
from lastuse.explanations.compiled.places import returned_as, source_of
from lastuse.explanations.compiled.profile import span_name
from lastuse.explanations.compiled.trace import Storage, stored_bytes
from lastuse.explanations.findings.finding import Finding, Kind, Mark, count_of
from lastuse.explanations.passes.wording import KEPT, Wording, wording_of
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.dialects.kernels import kernel_of
from lastuse.ir.symbols import SymbolTables

_OF_PARTS = ("cut_by_kernel", "slice_conflict", "slice_needed_whole", "source_overwritten")


class Listing:
    """`findings` has one for each command."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection, self._places = inspection, inspection.places
        self._symbols = SymbolTables()
        self.findings: list[Finding] = []
        #: For each finding, the decision behind it if there is one.
        self.decisions: list[Decision | None] = []
        for name, commands in inspection.calls.items():
            made = {storage.op: storage for storage in inspection.trace(name).storages}
            for command in (each for each in commands if each.runs):
                if command.op.name not in traffic.ALLOCATIONS:
                    self._add_move(name, command)
                elif command.op in made:
                    self._add_allocation(name, command, made[command.op])
        for command in inspection.startup:
            if command.op.name not in traffic.ALLOCATIONS:
                self._add_move("", command)

    def _add_move(self, function: str, command: Command) -> None:
        places, op = self._places, self._inspection.placed_op(command.op)
        decision = self._inspection.decisions.get(op) if op else None
        cause = self._cause(command.op, op, decision)
        decision = decision if decision and decision.cause == cause else None
        own = places.nearest(op) if op else command.op
        source = source_of(op) if op else None
        value = places.value(source, own) if source else "an array"
        if op and source is None and (tied := [*stream.ties(op).values()]):
            value = f"a part of {places.value(op.operands[tied[0]], own)}"
        is_part = cause in _OF_PARTS and not (op and op.name == stream.UPDATE)
        *way, blame = decision.trail if decision else (Step(cause, own),)
        words = wording.MODEL.get(cause) or wording_of(KEPT, cause)
        if cause == "slice_needed_whole" and op and not places.frame(blame.op):
            words = wording.PART_LEAVES if returned_as(op) is None else wording.PART_RETURNED
        label = wording.ROLES.get(way[0].role if way else cause, "it is copied here")
        marks = [places.mark("copy", label, own, "a part of " * is_part + value)]
        marks += [
            places.mark(step.role, wording.ROLES[step.role], step.op, value)
            for step in way
            if step.role == "later_write"
        ]
        said = self._filled(words, blame, own, value)
        if said.label and blame.op is not op:
            marks.append(places.mark(cause, said.label, blame.op, value))
        further = []
        for step in decision.further if decision else ():
            other = wording.MODEL.get(step.role) or wording_of(KEPT, step.role)
            reason = self._filled(other, step, own, value).reason
            further.append(places.mark(step.role, reason, step.op, value))
        kind: Kind = "transfer" if traffic.is_transfer(command.op) else "kept_copy"
        size = self._size(function, command.op, op)
        finding = self._finding(function, command, own, marks, size, cause, said)
        self.findings.append(
            replace(
                finding,
                kind=kind if function else "startup_copy",
                op=(op or command.op).name,
                further=tuple(further),
            )
        )
        self.decisions.append(decision)

    def _cause(self, command: Operation, op: Operation | None, decision: Decision | None) -> str:
        if traffic.is_transfer(command):
            return "upload" if stream.lifetime(command.operands[0]) == "staging" else "read_back"
        if op is None:
            return "unexplained"
        if decision:
            return decision.cause
        if command.name != traffic.COPY:
            return "pasted_by_kernel" if stream.ties(op) else "cut_by_kernel"
        if op.name == stream.UPDATE and self._inspection.compilation.is_plain:
            return "plain_form"
        if op.name == stream.CLONE and op.operands[0].type is not op.result.type:
            return "lifetime"
        return "source_exists" if op.name == ASYNC_COPY else "unexplained"

    def _filled(self, words: Wording, blame: Step, own: Operation, value: str) -> Wording:
        places, frame = self._places, self._places.frame(blame.op)
        names = {
            "value": value,
            "blamed": places.value(blame.value, own)
            if blame.value and _is_there(blame.value)
            else value,
            "where": places.where(blame.op, own),
            "op": blame.op.name,
            "line": frame.line if frame else "(none)",
        }
        return Wording(*(each.format(**names).replace(" on line (none)", "") for each in words))

    def _size(self, function: str, command: Operation, op: Operation | None) -> int | None:
        if command.name == traffic.COPY:
            traced = self._inspection.trace(function).sizes if function else {}
            return traced.get(command, constant_integer(command.operands[-1]))
        kernel = kernel_of(op, self._symbols) if op else None
        given = self._inspection.trace(function).uniforms.get(command, ()) if function else ()
        return stored_bytes(kernel.function, given) if kernel else None

    def _add_allocation(self, function: str, command: Command, storage: Storage) -> None:
        trace = self._inspection.trace(function)
        pieces = [each for each in storage.pieces if each.fate == storage.fate] or storage.pieces
        largest = max(pieces, key=lambda piece: piece.size or 0, default=storage)
        own = trace.steps[largest.first] or command.op
        own = self._places.nearest(self._inspection.placed_op(own) or own)
        value = span_name(self._inspection, function, largest)
        others = sum(not storage.labels or each.labels != largest.labels for each in pieces)
        others -= not storage.labels
        value += f" and {count_of(others, 'other array')}" * (others > 0)
        cause: str = storage.fate if storage.fate in wording.ALLOCATED else "scratch"
        cause = "each_iteration" if command.loop_depth else cause
        marks = [self._places.mark("allocation", "the largest is made here", own, value)]
        words, size = Wording(wording.ALLOCATED[cause], ""), trace.sizes[command.op]
        self.findings.append(self._finding(function, command, own, marks, size, cause, words))
        self.decisions.append(None)

    def _finding(
        self,
        function: str,
        command: Command,
        own: Operation,
        marks: list[Mark],
        size: int | None,
        cause: str,
        words: Wording,
    ) -> Finding:
        first, frame = marks[0], self._places.frame(own)
        bound: Literal["exact", "at_most"] = "at_most" if command.is_in_branch else "exact"
        return Finding(
            kind="allocation",
            file=first.file,
            line=first.line,
            column=first.column,
            function=function,
            op=command.op.name,
            value=first.value,
            bytes=size,
            loop_depth=command.loop_depth,
            cause=cause,
            reason=words.reason,
            remedy=words.remedy,
            remedy_flags=(),
            origin=first.origin,
            trail=tuple(marks),
            python_file=first.file if frame and frame.is_python else "",
            python_line=first.line if frame and frame.is_python else None,
            runs=command.runs,
            runs_are="unknown" if command.is_in_unknown_loop else bound,
            callers=tuple(filter(None, [self._places.caller(own)])),
        )


def _is_there(value: Value) -> bool:
    """A later pass may have erased its op, and with that the way to its name."""
    return value.producer is None or value.producer.parent is not None
