"""Asks `rules/check/` whether a program, run in place, reads what it would read by value."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lastuse.analysis.journal import Step
from lastuse.analysis.solver import Solver
from lastuse.datalog.engines import solve
from lastuse.frontend.facts.steps.control import program_graph
from lastuse.frontend.facts.steps.graph import Graph
from lastuse.frontend.facts.steps.names import TIMEPOINT
from lastuse.frontend.facts.steps.plan import TensorPlan
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.module import Module
from lastuse.ir.ops.record import STORAGE_KINDS

UNKNOWN, TOO_LARGE = "unknown_op", "too_large"
_FAULT, _DONE_TO = "checker.fault", "checker.done_to"
_STRETCH_ENDS = (
    control.BRANCHES | control.CHOICES | control.LOOPS | func.CALLS | stream.REGIONS
) | {"arith.select"}
#: For each kind of fault, the deeds of its cause and of the step that goes wrong.
_DEEDS = {
    "overwritten": (("write",), ("read",)),
    "borrowed_written": (("keep",), ("write",)),
    "borrowed_freed": (("keep",), ("free",)),
    "use_after_free": (("free",), ("read",)),
    "double_free": (("free",), ("free",)),
    UNKNOWN: (("may_write", "may_keep", "keep"), ("may_write", "write", "read")),
}


@dataclass(frozen=True)
class Fault:
    """A hazard, or a place where an op that is not modelled keeps us from telling."""

    kind: str
    #: What was done first, and what goes wrong for it. A role is empty for what the op itself does.
    cause: Step
    effect: Step
    #: The ops by which the two come to have one storage, calls among them.
    way: tuple[Step, ...] = ()
    #: If we cannot tell, whether that is for the op of `cause` and not for that of `effect`.
    cause_is_unknown: bool = False

    @property
    def is_hazard(self) -> bool:
        return self.kind not in (UNKNOWN, TOO_LARGE)


def find_faults(module: Module, solver: Solver, plan: TensorPlan | None = None) -> list[Fault]:
    """Check `module` as it stands, in the order of its text. No fault means certified."""
    with solver.timer.phase("verify"):
        return faults_in(program_graph(Numbering(module), solver.settings, plan), solver)


def faults_in(graph: Graph, solver: Solver) -> list[Fault]:
    rows = solve(solver.rules, graph.rows, [_FAULT], solver.engine)[_FAULT]
    if not rows:
        return []
    inner = solve(solver.rules, graph.rows, [_DONE_TO], solver.engine)[_DONE_TO]
    return _Tracer(graph, inner).faults(rows)


def estimated_rows(program: Numbering) -> int:
    """Roughly how many rows the checker needs: it lists the live buffers after each branch or call.

    With execution regions, it pairs them with each live timepoint and each unfinished region.
    """
    if not any(op.name in _STRETCH_ENDS for op in program.ops):
        return 0
    changes: dict[int, list[int]] = defaultdict(lambda: [0, 0])
    for value in program.defined:
        is_timepoint = value.type.text == TIMEPOINT
        if value.uses and (is_timepoint or value.type.kind in STORAGE_KINDS):
            changes[(value.producer or value.block.first or program.ops[0]).id][is_timepoint] += 1
            changes[max(user.id for user, _ in value.uses)][is_timepoint] -= 1
    total = buffers = timepoints = 0
    for op in program.ops:
        if op.id in changes:
            buffers, timepoints = buffers + changes[op.id][0], timepoints + changes[op.id][1]
        if op.name in _STRETCH_ENDS:
            total += abs(buffers) * (1 + abs(timepoints)) ** 2
    return total


def named_arguments(module: Module, solver: Solver) -> set[Value]:
    """The buffer views in which public functions are to leave a result."""
    graph = program_graph(Numbering(module), solver.settings)
    steps = {number for number, step in graph.steps.items() if step.role == "named"}
    return {graph.values[int(row[3])] for row in graph.rows["step_uses"] if row[1] in steps}


class _Tracer:
    """Finds the ops behind the rows. Nothing here decides whether there is a fault."""

    def __init__(self, graph: Graph, done_to: list[Any]) -> None:
        rows: dict[str, list[Any]] = graph.rows
        self._graph = graph
        self._inside: dict[tuple[int, str], list[tuple[int, int]]] = defaultdict(list)
        for parameter, deed, step, name in done_to:
            self._inside[parameter, deed].append((step, name))
        self._uses: dict[int, list[tuple[int, int, str]]] = defaultdict(list)
        for _, step, index, name, deed, _ in rows["step_uses"]:
            self._uses[step].append((index, name, deed))
        self._arguments: dict[int, list[tuple[int, int]]] = defaultdict(list)
        formal = {parameter: name for _, parameter, name in rows["step_parameter"]}
        links = [row[2:4] for row in rows["step_derives"] + rows["step_passes"]]
        links += [row[3:5] for row in rows["step_result"]]
        for _, step, name, parameter in rows["step_argument"]:
            self._arguments[step].append((name, parameter))
            links.append((name, formal[parameter]))
        self._links: dict[int, list[int]] = defaultdict(list)
        for source, target in links:
            self._links[source].append(target)
            self._links[target].append(source)

    def faults(self, rows: list[Any]) -> list[Fault]:
        """One for each step that goes wrong and each kind, with the cause that is nearest to it."""
        causes: dict[tuple[str, int], tuple[int, int]] = {}
        for kind, cause, step, name in sorted(rows, key=lambda row: (row[1] <= row[2], row[1])):
            causes[kind, step] = cause, name
        found: dict[tuple[str, Operation, Operation], Fault] = {}
        for (kind, step), (cause, name) in causes.items():
            fault = self._fault(kind, cause, step, name)
            pair = sorted((fault.cause.op, fault.effect.op), key=lambda op: op.id)
            found.setdefault((kind, pair[0], pair[1]), fault)
        return sorted(found.values(), key=lambda f: (f.effect.op.id, f.cause.op.id, f.kind))

    def _fault(self, kind: str, cause: int, step: int, name: int) -> Fault:
        first_deeds, later_deeds = _DEEDS.get(kind, (("write",), ("read", "write")))
        *outer_cause, (cause, source) = self._descent(cause, name, first_deeds)
        *outer_effect, (step, target) = self._descent(step, name, later_deeds)
        steps = self._graph.steps
        calls = [steps[each] for each, _ in outer_cause + outer_effect]
        way = [Step("call", op) for op, role in calls if not role]
        between = (self._graph.values.get(each) for each in self._path(source, {target})[1:-1])
        way += [Step("passes", v.producer or v.block.parent_op, v) for v in between if v]
        is_unknown = any(deed.startswith("may_") for _, _, deed in self._uses[cause])
        ends = self._shown(cause, source), self._shown(step, target)
        return Fault(kind, *ends, tuple(way), is_unknown)

    def _descent(self, step: int, name: int, deeds: tuple[str, ...]) -> Iterator[tuple[int, int]]:
        """From a call down to the step that does one of `deeds`, each with its name for `name`."""
        seen = set()
        while step in self._arguments and step not in seen:
            seen.add(step)
            options = {
                given: inner
                for given, parameter in self._arguments[step]
                if (inner := [e for deed in deeds for e in self._inside.get((parameter, deed), ())])
            }
            if not options:
                break
            yield step, name
            inner = options[self._path(name, set(options))[-1]]
            step, name = min(inner, key=lambda e: (e[0] in seen, e[0] in self._arguments, e[0]))
        used = [each for _, each, deed in self._uses[step] if deed in deeds]
        yield step, self._path(name, set(used))[-1] if used else name

    def _path(self, start: int, goals: set[int]) -> list[int]:
        """The names along a shortest way to one of `goals`."""
        before, pending = {start: start}, [start]
        for name in pending:
            if name in goals:
                path = [name]
                while path[-1] != start:
                    path.append(before[path[-1]])
                return path[::-1]
            for other in self._links[name]:
                if other not in before:
                    before[other] = name
                    pending.append(other)
        return [start, min(goals)]

    def _shown(self, step: int, name: int) -> Step:
        """The op of a step, with the value by which its text knows `name`."""
        op, role = self._graph.steps[step]
        value: Value | None = self._graph.values.get(name)
        indices = [i for i, each, _ in self._uses[step] if each == name and i >= 0]
        if indices and indices[0] < len(op.operands) and not role:
            value = op.operands[indices[0]]
        return Step(role, op, value)
