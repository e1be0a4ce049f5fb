"""Takes allocations out of loops."""

from lastuse.analysis.solver import Solver
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, stream
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.module import Module
from lastuse.rewrite.dispatches import tie_to_allocation
from lastuse.rewrite.early_frees import drop_free
from lastuse.rewrite.timeline import join


def swap_buffers(module: Module, solver: Solver) -> None:
    """Run it after `elide-copies`."""
    if not _has_loop(module):
        return
    solution = solver.solve(module, ["swapped", "spare_after", "made_at_entry"])
    for maker, loop in solution.rows("made_at_entry"):
        maker.move_before(loop)
    spares = dict(solution.rows("spare_after"))
    for loop, argument, value in solution.rows("swapped"):
        _swap(loop, argument, value, spares.get(argument))


def _swap(loop: Operation, argument: Value, value: Value, spare: Value | None) -> None:
    """The loop also carries the buffer to write next, and without a `spare` the one after."""
    allocation, leaving = tie_to_allocation(value), loop.body.terminator
    allocation.move_before(loop)
    allocation.result.replace_uses(loop.body.add_argument(value.type))
    initial, carried = [allocation.result], [spare or loop.body.add_argument(value.type)]
    if spare is None:
        initial.append(Builder.before(loop).insert(clone(allocation)).result)
        carried.append(leaving.operands[argument.index - 1])
    loop.set_operands([*loop.operands, *initial])
    leaving.set_operands([*leaving.operands, *carried])
    for _ in carried:
        loop.add_result(value.type)


def hoist_allocations(module: Module, solver: Solver) -> bool:
    """For the command phase of a module on a timeline. Returns whether anything has moved."""
    if not _has_loop(module):
        return False
    rows = solver.solve(module, ["allocated_before"]).rows("allocated_before")
    for op, loop in rows:
        _hoist(op, loop)
    return bool(rows)


def _hoist(allocation: Operation, loop: Operation) -> None:
    """Whatever waited for the allocation or its release now waits for what those waited for."""
    storage, ready = allocation.results
    size, *awaited = allocation.operands
    uses = list(ready.uses)
    joined = join(Builder.after(allocation), [ready, *awaited])
    for user, index in uses:
        user.set_operand(index, joined)
    allocation.set_operands([size])
    allocation.set_attr("indeterminate_lifetime", "unit")
    allocation.move_before(loop)
    pending = [storage]
    while pending:
        for user, index in list(pending.pop().uses):
            if user.name in (stream.SUBVIEW, stream.AWAIT):
                pending.append(user.results[index])
            elif user.name == stream.DEALLOCA:
                drop_free(user)


def _has_loop(module: Module) -> bool:
    return any(op.name in control.SEQUENTIAL_LOOPS for op in module.root.walk(EXECUTABLES))
