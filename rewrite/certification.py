"""Runs the checker on what the passes make, and tells their faults from those of the input."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from lastuse.analysis.checker import TOO_LARGE, Fault, estimated_rows, faults_in, find_faults
from lastuse.analysis.equivalence import Snapshot, changed_ops
from lastuse.analysis.journal import Step
from lastuse.analysis.solver import Solution, Solver
from lastuse.explanations.findings.given import Given, position
from lastuse.explanations.passes.hazards import Verification, describe_faults
from lastuse.frontend.entry import entry_functions
from lastuse.frontend.facts.provider import Facts
from lastuse.frontend.facts.steps.control import program_graph
from lastuse.frontend.facts.steps.descriptions import DESCRIBING_FACTS
from lastuse.frontend.facts.steps.plan import TensorPlan
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func, stream, tensor
from lastuse.ir.module import Module

COPY_PASSES = frozenset({"materialize-cow", "elide-copies"})
STREAM_PASSES = COPY_PASSES | {"form-streams"}
_FREES = frozenset({"borrowed_freed", "double_free", "leak", "use_after_free"})
#: Past both, the checker would take far longer than the passes, and is left out with a warning.
_MOST_ROWS, _ROWS_PER_OP = 50_000, 10


class Verdict(NamedTuple):
    #: The hazards that the passes have brought about.
    introduced: Verification
    #: Those that the input has too, and the places that cannot be certified.
    doubts: Verification


@dataclass
class Certifier:
    """Watches the passes of one run on `module`."""

    module: Module
    solver: Solver
    #: Gives the input afresh, which spares a copy that only a fault would need.
    read_again: Callable[[], Module] | None = None
    #: The faults for which only the passes can be to blame.
    _own: list[Fault] = field(default_factory=list)
    _has_moved_frees: bool = False
    #: Those from before the last pass took frees out of loops, which can hide an early one.
    _earlier: list[Fault] | None = None
    _names: set[str] = field(default_factory=set)
    _snapshot: Snapshot | None = None
    _plan: TensorPlan = field(default_factory=TensorPlan)

    def __post_init__(self) -> None:
        if self.read_again is None:
            with self.solver.timer.phase("verify"):
                self._given = Given(self.module)

    @cached_property
    def _given(self) -> Given:
        assert self.read_again is not None
        return Given(self.read_again())

    def solver_for(self, name: str) -> Solver:
        """Call this just before the pass `name` runs."""
        self._names.add(name)
        self._earlier = None
        if name not in STREAM_PASSES:
            self._compare()
        elif self._snapshot is None:
            with self.solver.timer.phase("verify"):
                self._snapshot = Snapshot(self.module)
        solver = replace(self.solver, review_frees=self._check_frees)
        if name != "bufferize":
            return solver
        return replace(solver, review=self._check_plan, kept_facts=DESCRIBING_FACTS)

    def _check_frees(self) -> None:
        self._has_moved_frees = True
        if self._earlier is None:
            self._earlier = self._covered_faults()

    def _covered_faults(self) -> list[Fault]:
        with self.solver.timer.phase("verify"):
            return list(filter(self._is_covered, self._find(Numbering(self.module), self._plan)))

    def _check_plan(self, solution: Solution) -> None:
        """The plan of `bufferize` is about tensors, so it is checked before it is applied."""
        with self.solver.timer.phase("verify"):
            faults = self._find(solution.program, tensor_plan(solution), solution.facts)
        # Tensors are values, so the input has none of these.
        self._own += (fault for fault in faults if fault.kind not in _FREES)
        entries = entry_functions(self.module, self.solver.settings.entry)
        converted = solution.members("convertible")
        self._plan.owned_results |= {
            (function, at)
            for function in converted
            for at, type in enumerate(function.attr("function_type").results)
            if tensor.has_memref(type) and (func.is_public(function) or function in entries)
        }

    def _find(
        self, program: Numbering, plan: TensorPlan, facts: Facts | None = None
    ) -> list[Fault]:
        rows = estimated_rows(program)
        if rows <= _MOST_ROWS or rows <= _ROWS_PER_OP * sum(1 for _ in self.module.root.walk()):
            return faults_in(program_graph(program, self.solver.settings, plan, facts), self.solver)
        whole = Step("", self.module.root)
        self._own += {Fault(TOO_LARGE, whole, whole)} - set(self._own)
        return []

    def _compare(self) -> None:
        if self._snapshot is None:
            return
        with self.solver.timer.phase("verify"):
            keeps_order = "form-streams" not in self._names
            for op in changed_ops(self._snapshot, self.module, keeps_order=keeps_order):
                self._own.append(Fault("changed", Step("", op), Step("", op)))
            for write, value, handle in self._snapshot.named_writes():
                if write.parent is None or write.name != stream.UPDATE:
                    self._plan.delivered.setdefault(value, []).append((write, handle))
        self._snapshot = None

    def verdict(self) -> Verdict:
        """Call this once, after the last pass."""
        self._compare()
        found = self._earlier or self._covered_faults()
        known = self._faults_of_input() if any(fault.is_hazard for fault in found) else set()
        doubts = [fault for fault in found if _key(fault) in known]
        found = self._own + [fault for fault in found if _key(fault) not in known]
        introduced = [fault for fault in found if fault.is_hazard]
        doubts += (fault for fault in found if not fault.is_hazard)
        return Verdict(self._described(introduced), self._described(doubts))

    def _described(self, faults: list[Fault]) -> Verification:
        return describe_faults(faults, self._given) if faults else Verification([], [])

    def _is_covered(self, fault: Fault) -> bool:
        """Tensors that are left are values, and so are resources until copies are placed."""
        value = fault.effect.value
        kind = value.type.kind if value else ""
        if fault.kind in _FREES or kind == "memref":
            return "bufferize" in self._names or self._has_moved_frees
        return kind != "tensor" and not self._names.isdisjoint(STREAM_PASSES)

    def _faults_of_input(self) -> set[tuple[object, ...]]:
        """Those that it has as it stands, and that a copy before every write would not mend."""
        module = self._given.fresh_module()
        found = set(map(_key, find_faults(module, self.solver)))
        if found and self._names & COPY_PASSES:
            sites = set(_writes(Numbering(module).ops))
            plan = TensorPlan(renewed=sites, copied=sites)
            found &= set(map(_key, find_faults(module, self.solver, plan)))
        return found


def _key(fault: Fault) -> tuple[object, ...]:
    return fault.kind, position(fault.effect.op)


def _writes(ops: Sequence[Operation]) -> Iterable[tuple[Operation, int]]:
    """No pass puts a copy inside an execution region."""
    for op in ops:
        if (
            op.parent
            and op.block.parent_op.name not in stream.REGIONS
            and op.name not in func.CALLS
        ):
            yield from ((op, at) for at in stream.ties(op).values())


def tensor_plan(solution: Solution) -> TensorPlan:
    """The rows that `bufferize` is about to apply."""
    rows, members = solution.rows, solution.members
    renewed_before = defaultdict(list)
    for link, start in rows("early_renewal"):
        renewed_before[start].append(link)
    return TensorPlan(
        renewed={*rows("renewed"), *rows("handed_copy")},
        copied={*rows("recopied"), *rows("handed_copy")},
        refilled={(op, index): maker for op, index, maker in rows("refilled")},
        cells={(op, index): cell for op, index, cell in rows("renewed_as")},
        renewed_before=renewed_before,
        recycled={(op, index): value for op, index, value in rows("recycled_input")},
        detached_cuts=set(members("detached_cut")),
        copied_cuts=set(members("copied_cut")),
        idle_pastes=set(members("idle_paste")),
        snapshots=set(members("duplicates")),
        placed={cell: (boxer, host) for cell, boxer, host in rows("analysis.placement")},
        reused={cell: former for cell, former, _, _ in rows("reused")},
        lifted=dict(rows("lifted")),
    )
