"""One model's way through IREE, with our passes in place of its own."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from lastuse.analysis.checker import find_faults
from lastuse.analysis.donations import warn_of_unused
from lastuse.analysis.solver import Solver
from lastuse.compiler import boundary, stream_phase
from lastuse.compiler.flags import PHASES, Flags
from lastuse.compiler.iree import Iree
from lastuse.compiler.traffic import Traffic, measure
from lastuse.explanations.findings.given import Given
from lastuse.explanations.passes.hazards import Rejected, describe_faults
from lastuse.frontend.entry import with_entry
from lastuse.frontend.facts.steps.plan import TensorPlan
from lastuse.ir.module import Module
from lastuse.rewrite import (
    early_frees,
    elide_copies,
    emplace,
    lifetimes,
    materialize_cow,
    normalize,
    reuse,
    schedule,
    selections,
    steady_loops,
)
from lastuse.support.errors import LastuseError

#: The passes of IREE's that may be kept beside ours.
STOCK_PASSES = ("elision", "scheduling")
#: What `on_step` is given, in order.
STEPS = ("imported", "stream", "elided", "formed", "async", "scheduled")
#: What `Compilation.run` announces, in order.
STAGES = ("reading", "forming dispatches", "removing copies", "scheduling", "generating code")


class Uncertified(UserWarning):
    """The checker has found no hazard, but has met an op that it does not know."""


@dataclass
class Outcome:
    is_certified: bool = True
    #: None if no function is called main and several are public.
    entry: str | None = None
    #: For each function, the arguments that it updates for its caller.
    mutated: dict[str, list[int]] = field(default_factory=dict)
    calls: dict[str, Traffic] = field(default_factory=dict)
    startup: Traffic = field(default_factory=Traffic)


@dataclass
class Compilation:
    iree: Iree
    flags: Flags
    solver: Solver
    entry: str | None = None
    stock: Collection[str] = ()
    verify: bool = True
    #: Removes copies, but leaves results where they are and kernels as they are.
    is_plain: bool = False
    #: For rules that only remove the copies that they are given. Ours place each afresh.
    clones_first: bool = False
    #: Whether our passes have had the module. Before that, a failure is not of their making.
    is_lowered: bool = False
    #: Whether the stream IR on which our passes start differs from IREE's by more than its copies.
    has_rewritten_values: bool = False
    #: Is given the name of each step, and may have the module written as it then stands.
    on_step: Callable[[str], None] = lambda step: None
    on_stage: Callable[[str], None] = lambda stage: None
    #: Is given the module with its copies in place, before it goes back to IREE.
    on_placed: Callable[[Module], None] = lambda module: None
    #: Is given the module once it has allocations and commands.
    on_commands: Callable[[Module], None] = lambda module: None
    outcome: Outcome = field(default_factory=Outcome)
    #: For each function, the arguments that its caller gives up.
    donated: dict[str, set[int]] = field(default_factory=dict)
    signatures: boundary.Signatures = field(default_factory=dict)

    def run(self, model: Path, output: Path) -> Outcome:
        self.run_to_commands(model)
        return self._finish(output)

    def run_to_commands(self, model: Path) -> None:
        """Decide every copy and allocation, which leaves most of the time to code generation."""
        self.lower(model)
        self.is_lowered = True
        self.on_stage("removing copies")
        self._place_copies()
        self.on_stage("scheduling")
        self._schedule()
        hoists = not self.is_plain and "scheduling" not in self.stock
        self._allocate(early_frees.run, *[steady_loops.hoist_allocations] * hoists)

    def run_stock(self, model: Path, output: Path) -> Outcome:
        """What `iree-compile` does."""
        self.iree.read(model, self.flags)
        if (after := self.flags.driver.get("compile-from", "start")) != "flow":
            self.iree.run_phases(after, "flow")
        self.iree.run_passes(stream_phase.stock_passes_to_async(self.flags))
        self._allocate()
        return self._finish(output)

    def lower(self, model: Path) -> None:
        """Take the model to stream IR whose resources are values, with its signature restated."""
        iree = self.iree
        self.on_stage("reading")
        signatures = self.signatures = iree.read(model, self.flags)
        self.on_step("imported")
        self.on_stage("forming dispatches")
        iree.guard_restores()
        after = self.flags.driver.get("compile-from", "start")
        for last in ("abi", "flow"):
            if PHASES.index(after) < PHASES.index(last):
                iree.run_phases(after, last)
                after = last
            if after == "abi" and not self.is_plain and iree.has_chosen_update():
                module = iree.module()
                if selections.run(module, self.solver):
                    self.has_rewritten_values = True
                    iree.replace(module)
            static_state = iree.guard_state(only_chained=last == "flow")
        iree.run_passes(stream_phase.TO_VALUES)
        # IREE's folders run now, on a program without copies. So they find nothing new later on,
        # when a fold could move a read past a write.
        with iree.edited() as module:
            self._find_entry(module)
            settings = self.solver.settings
            self.donated = {name: set(it["jax.buffer_donor"]) for name, it in signatures.items()}
            self.donated.setdefault(settings.entry, set()).update(settings.donate)
            boundary.restate_sizes(module, static_state)
            boundary.restate(module, signatures, self.donated)
            self.outcome.mutated = boundary.mutated_arguments(module, signatures)
            normalize.run(module, self.solver)
            boundary.shield_named_storage(module)
        iree.run_passes(stream_phase.fold_values(self.flags))
        iree.remove_shields()
        self.on_step("stream")

    def _allocate(self, *passes: Callable[[Module, Solver], bool]) -> None:
        iree = self.iree
        iree.run_passes(stream_phase.to_commands(self.flags))
        module = iree.module()
        changes = [run(module, self.solver) for run in passes]
        if any(changes):
            iree.replace(module)
        self.outcome.calls, self.outcome.startup = measure(module)
        self.on_commands(module)

    def _finish(self, output: Path) -> Outcome:
        iree, flags = self.iree, self.flags
        iree.run_passes(stream_phase.to_end(flags))
        self.on_step("scheduled")
        self.on_stage("generating code")
        if (last := flags.driver.get("compile-to", "end")) != "stream":
            iree.run_phases("stream", last)
        iree.write(output, flags.output_form)
        return self.outcome

    def _find_entry(self, module: Module) -> None:
        try:
            self.solver.settings = with_entry(self.solver.settings, module, self.entry)
        except LastuseError:
            if self.solver.settings.donate or self.entry is not None:
                raise
        else:
            self.outcome.entry = self.solver.settings.entry

    def _place_copies(self) -> None:
        with self.iree.edited(kernels=True) as module:
            deliveries = boundary.deliveries(module)
            reuse.run(module, self.solver, only_repairs=self.is_plain)
            if self.clones_first:
                materialize_cow.run(module, self.solver)
            elide_copies.run(module, self.solver)
            if not self.is_plain:
                emplace.run(module, self.solver)
                steady_loops.swap_buffers(module, self.solver)
            warn_of_unused(module, self.solver, self.donated)
            plan = TensorPlan()
            for write, handle, receiver in deliveries:
                if write.parent is None:
                    plan.delivered.setdefault(receiver.operands[0], []).append((write, handle))
            self._certify(module, "the module that our passes made", plan)
            lifetimes.run(module, self.solver)
            self.on_placed(module)
        self.on_step("elided")

    def _certify(self, module: Module, subject: str, plan: TensorPlan | None = None) -> None:
        if not self.verify:
            return
        faults = find_faults(module, self.solver, plan)
        if not faults:
            return
        found = describe_faults(faults, Given(module))
        if found.hazards:
            raise Rejected(found, subject)
        if found.uncertified and self.outcome.is_certified:
            self.outcome.is_certified = False
            message = f"{self.iree.name} cannot be certified: {found.uncertified[0].reason}"
            warnings.warn(message, Uncertified, stacklevel=2)

    def _schedule(self) -> None:
        iree, flags, elides = self.iree, self.flags, "elision" in self.stock
        if "scheduling" in self.stock:
            before = stream_phase.before_scheduling(folds=True, elides=elides)
            iree.run_passes([*before, stream_phase.SCHEDULE])
        else:
            iree.run_passes(stream_phase.before_scheduling(elides=elides))
            favours = flags.values.get("iree-stream-partitioning-favor")
            if favours == "max-concurrency":
                warnings.warn("no work is moved for --iree-stream-partitioning-favor", stacklevel=2)
            is_concurrent = favours != "debug" and not self.is_plain
            with iree.edited() as module:
                schedule.run(module, self.solver, concurrent=is_concurrent)
        self.on_step("formed")
        iree.run_passes(stream_phase.to_last_async_form(flags))
        self.on_step("async")
        if self.verify:
            subject = "the module as IREE has scheduled it"
            try:
                self._certify(iree.module(), subject)
            except Rejected:
                # Kernels are slow to read, but only they show that a dispatch just stores.
                self._certify(iree.module(kernels=True), subject)
