"""One model's way through IREE, with our passes in place of its own."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from lastuse.analysis.explain.hazards import Rejected, verify_module
from lastuse.analysis.solver import Solver
from lastuse.compiler import boundary, stream_phase
from lastuse.compiler.flags import PHASES, Flags
from lastuse.compiler.iree import Iree
from lastuse.compiler.traffic import Traffic, measure
from lastuse.frontend.entry import entry_functions, with_entry
from lastuse.ir.errors import LastuseError
from lastuse.ir.module import Module
from lastuse.rewrite import (
    elide_copies,
    emplace,
    lifetimes,
    materialize_cow,
    normalize,
    reuse,
    schedule,
)

#: The passes of IREE's that may be kept beside ours.
STOCK_PASSES = ("elision", "scheduling")
#: What `Compilation.run` announces, in order.
STAGES = ("reading", "forming dispatches", "removing copies", "scheduling", "generating code")


class UnusedDonation(UserWarning):
    """An argument was given up, and the module has no use for its storage."""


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
    #: Is given the name of each step, and may have the module written as it then stands.
    on_step: Callable[[str], None] = lambda step: None
    on_stage: Callable[[str], None] = lambda stage: None
    outcome: Outcome = field(default_factory=Outcome)

    def run(self, model: Path, output: Path) -> Outcome:
        iree, flags, stages = self.iree, self.flags, iter(STAGES)
        self.on_stage(next(stages))
        signatures = iree.read(model, flags)
        self.on_step("imported")
        self.on_stage(next(stages))
        self._to_values(signatures)
        self.on_stage(next(stages))
        self._place_copies(signatures)
        self.on_stage(next(stages))
        self._schedule()
        self.on_stage(next(stages))
        if (last := flags.driver.get("compile-to", "end")) != "stream":
            iree.run_phases("stream", last)
        iree.write(output, flags.output_form)
        return self.outcome

    def _to_values(self, signatures: boundary.Signatures) -> None:
        iree = self.iree
        after = self.flags.driver.get("compile-from", "start")
        for last in ("abi", "flow"):
            if PHASES.index(after) < PHASES.index(last):
                iree.run_phases(after, last)
                after = last
            iree.guard_state()
        iree.run_passes(stream_phase.TO_VALUES)
        # IREE's folders run now, on a program without copies. So they find nothing new later on,
        # when a fold could move a read past a write.
        with iree.edited() as module:
            self._find_entry(module)
            boundary.restate(module, signatures)
            self.outcome.mutated = boundary.mutated_arguments(module, signatures)
            normalize.run(module, self.solver)
            boundary.shield_named_storage(module)
        iree.run_passes(stream_phase.fold_values(self.flags))

    def _find_entry(self, module: Module) -> None:
        try:
            self.solver.settings = with_entry(self.solver.settings, module, self.entry)
        except LastuseError:
            if self.solver.settings.donate or self.entry is not None:
                raise
        else:
            self.outcome.entry = self.solver.settings.entry

    def _place_copies(self, signatures: boundary.Signatures) -> None:
        with self.iree.edited(kernels=True) as module:
            boundary.remove_shields(module)
            self.on_step("stream")
            reuse.run(module, self.solver)
            materialize_cow.run(module, self.solver)
            elide_copies.run(module, self.solver)
            emplace.run(module, self.solver)
            self._report_donations(module, signatures)
            lifetimes.run(module, self.solver)
        self._certify(module, "the module that our passes made")
        self.on_step("elided")

    def _certify(self, module: Module, subject: str) -> None:
        if not self.verify:
            return
        found = verify_module(module, self.solver)
        if found.hazards:
            raise Rejected(found, subject)
        if found.uncertified and self.outcome.is_certified:
            self.outcome.is_certified = False
            message = f"{self.iree.name} cannot be certified: {found.uncertified[0].reason}"
            warnings.warn(message, Uncertified, stacklevel=2)

    def _report_donations(self, module: Module, signatures: boundary.Signatures) -> None:
        donated = {name: set(found["jax.buffer_donor"]) for name, found in signatures.items()}
        donated.setdefault(self.solver.settings.entry, set()).update(self.solver.settings.donate)
        if not any(donated.values()):
            return
        spent = set(self.solver.solve(module, ["spent_donation"]).members("spent_donation"))
        for name, positions in donated.items():
            for function in entry_functions(module, name)[:1]:
                for index in sorted(positions):
                    if function.body.arguments[index] not in spent:
                        message = f"donating argument {index} of @{name} has no effect"
                        cause = "nothing is computed in its storage"
                        warnings.warn(f"{message}: {cause}", UnusedDonation, stacklevel=2)

    def _schedule(self) -> None:
        iree, flags, elides = self.iree, self.flags, "elision" in self.stock
        if "scheduling" in self.stock:
            before = stream_phase.before_scheduling(folds=True, elides=elides)
            iree.run_passes([*before, stream_phase.SCHEDULE])
        else:
            iree.run_passes(stream_phase.before_scheduling(elides=elides))
            favours = flags.values.get("iree-stream-partitioning-favor")
            with iree.edited() as module:
                schedule.run(module, self.solver, concurrent=favours != "debug")
        self.on_step("formed")
        iree.run_passes(stream_phase.to_last_async_form(flags))
        self.on_step("async")
        if self.verify:
            self._certify(iree.module(), "the module as IREE has scheduled it")
        iree.run_passes(stream_phase.to_commands(flags))
        self.outcome.calls, self.outcome.startup = measure(iree.module())
        iree.run_passes(stream_phase.to_end(flags))
        self.on_step("scheduled")
