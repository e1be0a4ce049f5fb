"""Gives an allocation in a loop the storage of a buffer that the loop would have freed."""

from collections import defaultdict

from lastuse.analysis.solver import Solver
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.control import LOOPS
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.dialects.memref import ALLOC, DEALLOC
from lastuse.ir.module import Module
from lastuse.ir.types import Type
from lastuse.rewrite.loop_carrying import add_initial_values
from lastuse.rewrite.views import reinterpreted


def allocates_in_loop(module: Module) -> bool:
    inside: set[Operation] = set()
    for op in module.root.walk(EXECUTABLES):
        is_inside = op.parent is not None and op.parent_op in inside
        if is_inside and op.name == ALLOC:
            return True
        if op.regions and (is_inside or op.name in LOOPS):
            inside.add(op)
    return False


def swap_allocations(module: Module, solver: Solver, relation: str) -> dict[Operation, Operation]:
    """Apply `relation`. Returns the allocations that are gone, each with its loop."""
    gone: dict[Operation, Operation] = {}
    # The spare buffer of an inner loop is an allocation of the outer one, for the next round.
    while allocates_in_loop(module) and (rows := solver.solve(module, [relation]).rows(relation)):
        if solver.review_frees:
            solver.review_frees()
        takers: dict[Operation, list[Operation]] = defaultdict(list)
        for op, release, loop in sorted(rows, key=lambda row: row[0].id):
            takers[release].append(op)
            gone[op] = loop
        for release, allocations in takers.items():
            _swap(release, allocations)
    return gone


def _swap(release: Operation, allocations: list[Operation]) -> None:
    first = allocations[0]
    storage = _released(release, first)
    if first.id < release.id:
        storage = _carry(release, storage, first)
    release.erase()
    for op in allocations:
        op.result.replace_uses(reinterpreted(Builder.before(op), storage, op.result.type))
        op.erase()


def _released(release: Operation, allocation: Operation) -> Value:
    """The buffer that `release` frees, or a new one where it would have freed none."""
    if release.name == DEALLOC:
        return release.operands[0]
    freed = next(iter(release.body)).operands[0]
    choice = Builder.before(release).create("scf.if", release.operands, [freed.type])
    owned, borrowed = (Builder.at_end(choice.add_region().add_block()) for _ in range(2))
    owned.create("scf.yield", [freed])
    borrowed.like = allocation
    borrowed.create("scf.yield", [_allocate(borrowed, freed.type)])
    return choice.result


def _carry(release: Operation, storage: Value, allocation: Operation) -> Value:
    """Pass `storage` on to the next iteration. Returns the name that it has there."""
    loop = release.block.parent_op
    add_initial_values(loop, [_allocate(Builder.before(loop, allocation), storage.type)])
    for block in (region.blocks[0] for region in loop.regions):
        passed = block.add_argument(storage.type)
        if block is release.block:
            spare, passed = passed, storage
        block.terminator.set_operands([*block.terminator.operands, passed])
    Builder.after(loop, release).create(DEALLOC, [loop.add_result(storage.type)])
    return spare


def _allocate(at: Builder, type: Type) -> Value:
    return at.create_segmented(ALLOC, [[], []], [type]).result
