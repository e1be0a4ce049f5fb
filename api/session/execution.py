"""Runs one program's entry function on the backend, before or after the passes."""

from typing import Any

from lastuse import backend
from lastuse.analysis.solver import Solver
from lastuse.backend.signature import find_entry, parameters
from lastuse.compiler.runtime import Parameters, scopes_of
from lastuse.ir.dialects.func import argument_attributes
from lastuse.ir.module import Module
from lastuse.rewrite.pipeline import program_level, run_passes
from lastuse.session.arrays import Inputs, load_inputs
from lastuse.session.program import collector

# After either of these, a stream program says itself where it copies.
_COPY_PASSES = frozenset({"materialize-cow", "elide-copies"})


def run_limits(steps: int | None, call_depth: int | None, memory: int | None) -> backend.Limits:
    given = {"steps": steps, "call_depth": call_depth, "memory_bytes": memory}
    return backend.Limits(**{name: limit for name, limit in given.items() if limit is not None})


def read_archives(archives: Parameters | None) -> Any:
    return {
        scope: backend.read_archive(path) for scope, path in scopes_of(archives).items()
    } or None


class Execution:
    """Inputs are counted as the backend counts them: fences and devices need none."""

    def __init__(
        self,
        module: Module,
        solver: Solver,
        limits: backend.Limits,
        archives: Parameters | None = None,
    ) -> None:
        self.module, self.solver, self.limits = module, solver, limits
        self.archives = read_archives(archives)
        self.name = solver.settings.entry
        self.entry = find_entry(module, self.name)
        self.parameters = parameters(self.entry)
        #: The inputs that the program may overwrite.
        self.owned = [
            position
            for position, (value, _) in enumerate(self.parameters)
            if value.index in solver.settings.donate
            or argument_attributes(self.entry, value.index).get("bufferization.writable")
        ]
        self._has_own_copies = False

    def load(self, inputs: Inputs) -> list[Any]:
        return load_inputs(inputs, self.name, self.parameters, self.limits.memory_bytes)

    def optimize(self, passes: list[str] | None) -> None:
        if passes is None:
            self._has_own_copies = program_level(self.module) == "stream"
        else:
            self._has_own_copies = not _COPY_PASSES.isdisjoint(passes)
        run_passes(self.module, self.solver, passes)

    def run(self, arrays: list[Any], *, as_is: bool = False) -> backend.Outcome:
        """Writes go to copies, unless `as_is` or the passes have placed the copies."""
        with self.solver.timer.phase("run"), collector(enabled=True):
            return backend.run_module(
                self.module,
                self.name,
                arrays,
                overwrite_resources=as_is or self._has_own_copies,
                overwrite_tensors=as_is,
                donate=self.owned,
                limits=self.limits,
                parameters=self.archives,
            )
