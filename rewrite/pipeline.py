"""Chooses passes and runs them in order."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from lastuse.analysis.solver import Solver
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.module import Module
from lastuse.support.errors import LastuseError

if TYPE_CHECKING:
    from lastuse.rewrite.certification import Verdict

_CERTIFIED = frozenset({"materialize-cow", "elide-copies", "bufferize", "form-streams"})
PASSES = (
    "cleanup",
    "materialize-cow",
    "elide-copies",
    "bufferize",
    "hoist",
    "optimize-closures",
    "form-streams",
)

_DEFAULTS = {
    "stream": ("materialize-cow", "elide-copies"),
    "flow": ("optimize-closures",),
    "tensor": ("cleanup", "hoist", "bufferize"),
    "memref": ("hoist",),
}


def program_level(module: Module) -> str:
    """Which of stream, flow, tensor and memref IR the host code of `module` is."""
    dialects: set[str] = set()
    kinds: set[str] = set()
    for op in module.root.walk(EXECUTABLES):
        dialects.add(op.name.partition(".")[0])
        kinds.update(value.type.kind for value in op.results)
        if op.regions and op.name not in EXECUTABLES:
            blocks = (block for region in op.regions for block in region.blocks)
            kinds.update(value.type.kind for block in blocks for value in block.arguments)
        if "resource" in kinds:
            return "stream"
    if "flow" in dialects:
        return "flow"
    return "tensor" if "tensor" in kinds else "memref"


def check_passes(passes: Sequence[str]) -> None:
    for name in passes:
        if name not in PASSES:
            raise LastuseError(f"unknown pass {name!r}; the passes are {', '.join(PASSES)}")


def run_passes(module: Module, solver: Solver, passes: Sequence[str] | None = None) -> None:
    """Rewrite `module` in place. Without `passes`, its level of IR chooses them."""
    for name in chosen_passes(module, passes):
        _run(name, module, solver)


def run_certified(
    module: Module,
    solver: Solver,
    passes: Sequence[str] | None = None,
    read_again: Callable[[], Module] | None = None,
) -> "Verdict | None":
    """As `run_passes`, and then what the checker says. None if it covers none of the passes."""
    chosen = chosen_passes(module, passes)
    if _CERTIFIED.isdisjoint(chosen) and not _may_move_frees(module, chosen):
        run_passes(module, solver, chosen)
        return None
    from lastuse.rewrite.certification import Certifier

    certifier = Certifier(module, solver, read_again)
    for name in chosen:
        _run(name, module, certifier.solver_for(name))
    return certifier.verdict()


def _may_move_frees(module: Module, passes: Sequence[str]) -> bool:
    from lastuse.rewrite.loop_swaps import allocates_in_loop

    return "hoist" in passes and allocates_in_loop(module)


def chosen_passes(module: Module, passes: Sequence[str] | None) -> Sequence[str]:
    chosen = _DEFAULTS[program_level(module)] if passes is None else passes
    check_passes(chosen)
    return chosen


def _run(name: str, module: Module, solver: Solver) -> None:
    with solver.timer.phase("rewrite"):
        import_module(f"{__package__}.{name.replace('-', '_')}").run(module, solver)
