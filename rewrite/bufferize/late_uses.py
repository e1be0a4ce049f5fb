"""Takes the uses that come after a write out of its way, before buffers are chosen."""

from collections.abc import Sequence

from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import tensor
from lastuse.ir.module import Module
from lastuse.rewrite.reorder import REORDERINGS, apply_reorderings

# One change may clear the way for another. More rounds than this have not paid.
_ROUNDS = 4
_CHANGES = (*REORDERINGS, "recut", "copied_slice", "early_offset")
#: Our rules ask for no change without a row of these, which need no facts about motion or ranges.
_SIGNS = ("has_late_use", "reads_own_target", "piece_start")


def solve_settled(
    module: Module, solver: Solver, relations: Sequence[str]
) -> tuple[Solution, dict[Operation, Operation]]:
    """Return `relations` of the program once it has settled.

    With them comes each copy of a slice that was put in, and the write that it is for.
    """
    copies: dict[Operation, Operation] = {}
    solution = solver.solve(module, [*relations, *_SIGNS])
    if not any(solution.ids[name] for name in _SIGNS) and not _has_users_rules(solver):
        return solution, copies
    for number in range(_ROUNDS):
        changes = solver.solve(module, _CHANGES)
        if not number and not any(changes.ids.values()):
            return solution, copies
        # Moves change what "after the write" means, so the rest waits for the next round.
        has_changed = apply_reorderings(changes) or _spare_sources(changes, copies)
        if not has_changed:
            for source, start in changes.rows("early_offset"):
                source.move_before(start)
            break
    return solver.solve(module, relations), copies


def _has_users_rules(solver: Solver) -> bool:
    rules = solver.rules
    needed = rules.needed_for(_CHANGES)
    return any(clause.is_user for name in needed for clause in rules.clauses(name))


def _spare_sources(solution: Solution, copies: dict[Operation, Operation]) -> bool:
    recuts, copied = solution.rows("recut"), dict(solution.rows("copied_slice"))
    for cut, write, newer in recuts:
        _recut(cut, write, newer)
    for cut, write in copied.items():
        readers = list(cut.result.uses)
        copy = Builder.after(cut).create_segmented(
            tensor.ALLOC, [[], [cut.result], []], [cut.result.type]
        )
        copy.result.name, copies[copy] = cut.result.name, write
        for reader, index in readers:
            reader.set_operand(index, copy.result)
    return bool(recuts or copied)


def _recut(cut: Operation, write: Operation, newer: Value) -> None:
    if cut.id > write.id:
        cut.set_operand(0, newer)
        return
    again = Builder.after(write).insert(clone(cut))
    again.set_operand(0, newer)
    for user, index in list(cut.result.uses):
        if user.id > write.id:
            user.set_operand(index, again.result)
