"""Runs the passes on one program, and answers questions about what they decided."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from lastuse.analysis.journal import Decision, Step
from lastuse.analysis.solver import Solver
from lastuse.explanations.findings.finding import Finding
from lastuse.explanations.findings.given import Given, Position, position
from lastuse.explanations.passes import phrasing
from lastuse.explanations.passes.donations import Donations, borrowing
from lastuse.explanations.passes.leftovers import Requests, copies_left
from lastuse.ir.core import Operation
from lastuse.ir.dialects import control, func
from lastuse.ir.module import Module

#: `run_passes`, which lives in a folder that this one may not import.
PassRunner = Callable[[Module, Solver, Sequence[str] | None], None]

_FOR_DISTINCT_ARGUMENTS = ("carry_conflict", "memory_conflict", "operand_stays", "region_effect")
#: Ops of models, and copies at the levels before and after those of our passes.
_UNJUDGED = re.compile(
    r"(chlo|stablehlo|tm_tensor|torch|tosa|vhlo|vm)\.|stream\.(cmd\.copy|tensor\.(clone|slice))$"
    r"|hal\.(command_buffer\.copy_buffer|device\.queue\.copy)|gpu\.memcpy|llvm\.intr\.mem(cpy|move)"
)
_UNJUDGED_OP = (
    "no pass of lastuse's decides what {op} on line {line} copies; explain the model by itself, "
    "as `compile` takes it"
)
_UNPLACED_TENSOR_COPIES = (
    "the program still has tensors, and the copies that their writes need are not placed or "
    "listed; explain it with bufferize among the passes, or once it is stream IR"
)
_UNPLACED_STREAM_COPIES = (
    "neither materialize-cow nor elide-copies ran, so the copies that writes need are not placed "
    "or listed"
)


class Survey:
    """Rewrites `module`, and keeps what the passes said of it."""

    def __init__(
        self, module: Module, solver: Solver, run: PassRunner, passes: Sequence[str] | None
    ) -> None:
        self.given = Given(module)
        self.optimized = module
        self._solver, self._run, self._passes = solver, run, passes
        self._journal, self._copies = self._optimize(module)

    def ranked_copies(self) -> list[Decision]:
        """The decisions behind `kept_copies`, in their order."""
        largest = max((copy.bytes or 0 for copy in self._copies), default=0)

        def rank(copy: Decision) -> tuple[object, ...]:
            size = largest + 1 if copy.bytes is None else copy.bytes
            return -size * copy.runs, -copy.loop_depth, position(copy.op)

        return sorted(self._copies, key=rank)

    def kept_copies(self, min_bytes: int = 0, line: int | None = None) -> list[Finding]:
        """The costliest first. With `line`, those that an op on that line has a part in."""
        copies = [it for it in self.ranked_copies() if it.bytes is None or it.bytes >= min_bytes]
        if line is not None:
            places = set(map(position, self.given.ops_on(line)))
            copies = [
                copy
                for copy in copies
                if places & {position(copy.op), *(position(step.op) for step in copy.trail)}
            ]
        findings = [phrasing.kept_copy(self.given, copy) for copy in copies]
        if any(map(borrowing, copies)):
            trials = Donations(
                self.given, self._solver.settings, self._copies, lambda m: self._optimize(m)[1]
            )
            advice = trials.advise(copies)
            for at, copy in enumerate(copies):
                if copy in advice:
                    text, flags, _ = advice[copy]
                    findings[at] = replace(findings[at], remedy=text, remedy_flags=flags)
        return findings

    def elided_copies(self) -> list[Finding]:
        elided = (each for each in self._journal if each.kind == "elided_copy")
        return [phrasing.elided_copy(self.given, copy) for copy in _in_order(elided)]

    def loop_ops(self) -> list[Finding]:
        """Each op that left a loop or stays in one, as `about_line` gives it."""
        decisions = _hoist_decisions(self._journal)
        ops = self.given.module.root.walk(func.EXECUTABLES)
        if not decisions and any(op.name in control.LOOPS or op.successors for op in ops):
            decisions = self._if_hoist_ran()
        return self._phrased(decisions, decisions)

    def about_line(self, line: int) -> list[Finding]:
        """For each op on `line`: the copies that it is spared, and why it moves or stays."""
        ops = self.given.ops_on(line)
        if not ops:
            return []
        places = set(map(position, ops))
        decisions = _hoist_decisions(self._journal) or self._if_hoist_ran()
        found = [each for each in decisions if position(each.op) in places]
        decided = {position(each.op) for each in found}
        found += [self._not_considered(op) for op in ops if position(op) not in decided]
        elided = [each for each in self.elided_copies() if (each.line, each.column) in places]
        return elided + self._phrased(found, decisions)

    @cached_property
    def notes(self) -> list[str]:
        """What the list of copies leaves out."""
        ops = list(self.optimized.root.walk(func.EXECUTABLES))
        if unjudged := next((op for op in ops if _UNJUDGED.match(op.name)), None):
            return [_UNJUDGED_OP.format(op=unjudged.name, line=unjudged.line)]
        kinds = {value.type.kind for op in ops for value in op.results}
        if "resource" not in kinds:
            return [_UNPLACED_TENSOR_COPIES] if "tensor" in kinds else []
        placed = self._passes is None or {"elide-copies", "materialize-cow"} & set(self._passes)
        return [] if placed else [_UNPLACED_STREAM_COPIES]

    def _optimize(self, module: Module) -> tuple[list[Decision], list[Decision]]:
        """The journal, and the copies that are left."""
        requests = Requests(module)
        journal: list[Decision] = []
        self._run(module, replace(self._solver, journal=journal), self._passes)
        return journal, copies_left(module, self._solver, journal, requests)

    def _hoist_trial(self, passes: Sequence[str] | None, *, distinct: bool) -> list[Decision]:
        journal: list[Decision] = []
        settings = replace(self._solver.settings, distinct_arguments=distinct)
        solver = replace(self._solver, settings=settings, journal=journal)
        self._run(self.given.fresh_module(), solver, passes)
        return _hoist_decisions(journal)

    def _if_hoist_ran(self) -> list[Decision]:
        if self._passes is not None and "hoist" in self._passes:
            return []
        trial = self._hoist_trial(["hoist"], distinct=self._solver.settings.distinct_arguments)
        return [
            replace(each, kind="not_hoisted", cause="hoist_not_run")
            if each.kind == "hoisted"
            else each
            for each in trial
        ]

    @cached_property
    def _freed_by_distinct_arguments(self) -> set[tuple[Position, Position]]:
        """Each op that would then leave a loop, with each loop that it would leave."""
        if self._solver.settings.distinct_arguments:
            return set()
        freed = set()
        for move in self._hoist_trial(self._passes, distinct=True):
            if move.kind == "hoisted":
                outermost = position(move.trail[0].op)
                around = map(position, self.given.original(move.op).ancestors())
                freed |= {(position(move.op), loop) for loop in around if loop >= outermost}
        return freed

    def _phrased(self, chosen: list[Decision], decisions: list[Decision]) -> list[Finding]:
        stays = {each.op: each for each in decisions if each.kind == "not_hoisted"}
        return [
            phrasing.hoisted(self.given, each)
            if each.kind == "hoisted"
            else self._stay(each, stays)
            for each in chosen
        ]

    def _stay(self, stay: Decision, stays: dict[Operation, Decision]) -> Finding:
        finding = phrasing.not_hoisted(self.given, stay, stays)
        question = position(stay.op), position(stay.trail[0].op)
        if stay.cause in _FOR_DISTINCT_ARGUMENTS and question in self._freed_by_distinct_arguments:
            remedy = (
                "if the memref arguments never overlap, pass `--distinct-arguments`, or mark them "
                "`llvm.noalias` (tried: the op leaves)"
            )
            return replace(finding, remedy=remedy, remedy_flags=("--distinct-arguments",))
        return finding

    def _not_considered(self, op: Operation) -> Decision:
        around = [outer.name for outer in op.ancestors()]
        depth = sum(name in control.LOOPS for name in around)
        if func.EXECUTABLES.intersection(around):
            cause = "device_code"
        elif not depth:
            cause = "not_in_loop"
        else:
            cause = "terminator" if op.next is None else "removed"
        function = func.enclosing_function(op)
        name = func.function_name(function) if function else ""
        return Decision("not_hoisted", name, op, cause, trail=(Step(cause, op),), loop_depth=depth)


def _hoist_decisions(journal: Iterable[Decision]) -> list[Decision]:
    """Where hoist ran twice, its last word on each op."""
    latest: dict[tuple[Operation, str], Decision] = {}
    for each in journal:
        # Custom syntax implies the body of some ops, which then has no text to point at.
        is_implied = each.cause == "enclosed" and position(each.trail[-1].op) == position(each.op)
        if each.kind in ("hoisted", "not_hoisted") and not is_implied:
            latest.pop((each.op, "not_hoisted"), None)
            latest[each.op, each.kind] = each
    return _in_order(latest.values())


def _in_order(decisions: Iterable[Decision]) -> list[Decision]:
    return sorted(decisions, key=lambda each: position(each.op))
