"""Lets ops make their results where an update would put them. Run it after `elide-copies`."""

from collections import defaultdict

from lastuse.analysis.copy_decisions import update_decisions
from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.module import Module
from lastuse.rewrite import slices_in_place
from lastuse.rewrite.clones import cast
from lastuse.rewrite.dispatches import Part, set_part, tie_to_allocation

# An update into the result of another has to wait a round. Deeper nests have not been seen to pay.
_ROUNDS = 6


def run(module: Module, solver: Solver) -> None:
    _emplace(module, solver)
    if solver.journal is not None:
        relations = ["kept_update", "kept_round_trip"]
        solver.journal += update_decisions(solver.solve(module, relations), *relations)


def _emplace(module: Module, solver: Solver) -> None:
    for _ in range(_ROUNDS):
        if all(op.name != stream.UPDATE for op in module.root.walk(EXECUTABLES)):
            return
        solution = solver.solve(
            module,
            [
                "emplaced",
                "risen",
                "in_row",
                "restores",
                "emplacement_pending",
                *slices_in_place.RELATIONS,
            ],
        )
        if slices_in_place.apply(solution):
            continue
        _apply(solution)
        if not solution.ids["emplacement_pending"]:
            return


def _apply(solution: Solution) -> None:
    for op, maker in solution.rows("risen"):
        op.move_before(maker)
    made = {update: value for update, _, value, _ in solution.rows("emplaced")}
    restoring = set(solution.members("restores"))
    rows: dict[Operation, list[Operation]] = defaultdict(list)
    for update, first in solution.rows("in_row"):
        rows[first].append(update)
    for row in rows.values():
        if stream.named_import(row[0]) and row[0] in made:
            _make_in_named_storage(row[0], made[row[0]], restoring)
        elif not made.keys().isdisjoint(row):
            _make_in_target(row, made)


def _make_in_named_storage(update: Operation, value: Value, restoring: set[Operation]) -> None:
    maker = value.producer
    assert maker is not None
    if maker.name == stream.DISPATCH:
        maker = tie_to_allocation(value)
    target, size, offset, end, _, _ = update.operands
    at, affinity = Builder.before(maker), stream.own_affinity(maker)
    storage = cast(at, target, size, maker.result.type, affinity)
    written = [storage, size, offset, end]
    properties = {"affinity": affinity} if affinity else None
    if maker.name == stream.SPLAT:
        operands = [*written, size, maker.operands[0]]
        storage = at.create("stream.async.fill", operands, [storage.type], properties).result
    elif maker.name != stream.ALLOCA and maker not in restoring:
        source, source_size = maker.operands[:2]
        part = maker.operands[2:4] if maker.name == stream.SLICE else [offset, end]
        operands = [*written, source, source_size, *part, size]
        storage = at.create("stream.async.copy", operands, [storage.type], properties).result
    maker.result.replace_uses(storage)
    maker.erase()
    drop_named_write(update)


def drop_named_write(update: Operation) -> None:
    """The source of `update` already lies in its target."""
    source, size = update.operands[4:]
    at = Builder.before(update)
    update.result.replace_uses(
        cast(at, source, size, update.result.type, stream.own_affinity(update))
    )
    update.erase()


def _make_in_target(row: list[Operation], made: dict[Operation, Value]) -> None:
    """The updates of a row cover disjoint ranges, so they take the buffer in their new order."""
    writers = {
        update: made[update].producer or update if update in made else update for update in row
    }
    marker = Builder.after(row[-1]).create("marker", result_types=[row[-1].result.type])
    row[-1].result.replace_uses(marker.result)
    given = latest = row[0].operands[0]
    previous = None
    for update in sorted(row, key=lambda each: writers[each].id):
        writer = writers[update]
        # One dispatch may make several parts. Each of those results names the whole buffer.
        given, previous = (given if writer is previous else latest), writer
        if writer is update:
            update.set_operand(0, given)
            latest = update.result
            continue
        latest = made[update]
        allocation = tie_to_allocation(latest)
        _, size, offset, end, _, length = update.operands
        set_part(writer, stream.ties(writer)[latest.index], Part(given, size, offset, end, length))
        allocation.erase()
    for update in made.keys() & row:
        update.erase()
    marker.result.replace_uses(latest)
    marker.erase()
