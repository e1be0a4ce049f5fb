"""Replaces the reads and writes of one location in a loop with a value that the loop carries."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from lastuse.ir.attributes import array_text, entries
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects.access import READ_OF, READS, TRANSFER_READ, may_overhang, vector_axes
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.module import Module
from lastuse.ir.types import BOOL, INDEX, shaped_type
from lastuse.rewrite.loop_guards import zero


class _Location:
    """A box of a buffer or tensor, and the outermost loop that carries it."""

    def __init__(self, write: Operation, loop: Operation) -> None:
        self.loop = loop
        #: In no block. Its operands follow the values that other edits replace.
        self._write = clone(write)
        self.type = write.operands[0].type
        self.is_tensor = bool(write.results)
        self._own_reads: set[Operation] = set()
        self._mask: Value | None = None

    def read(self, builder: Builder, source: Value | None = None) -> Operation:
        model, name = self._write, READ_OF[self._write.name]
        operands = [source or model.operands[1], *model.operands[2:]]
        properties = dict(entries(model.properties))
        sizes = list(model.attr("operandSegmentSizes", ()))[1:]
        if name == TRANSFER_READ:
            operands.insert(1 + sizes[1], self._padding)
            sizes.insert(2, 1)
        if sizes:
            properties["operandSegmentSizes"] = array_text(sizes, "i32")
        builder.like = model
        self._own_reads.add(op := builder.create(name, operands, [self.type], properties))
        return op

    def write(self, builder: Builder, data: Value, target: Value | None = None) -> Operation:
        op = builder.insert(clone(self._write))
        op.set_operands([data, target or op.operands[1], *op.operands[2:]])
        return op

    def give(self, read: Operation, held: Value, source: Value | None = None) -> None:
        """Replace `read` with the value that the location holds."""
        if read.name == TRANSFER_READ and read not in self._own_reads:
            here, masks = Builder.before(read), read.segments()[3]
            if may_overhang(read) and may_overhang(self._write):
                masks.append(self._lanes_inside(source or self._write.operands[1]))
            for lanes in masks:
                padding = here.create("vector.broadcast", read.segments()[2], [self.type]).result
                held = here.create("arith.select", [lanes, held, padding], [self.type]).result
        read.result.replace_uses(held)
        read.erase()

    def release(self) -> None:
        self._write.set_operands(())

    @cached_property
    def _padding(self) -> Value:
        return zero(Builder.before(self.loop), self.type.element)

    def _lanes_inside(self, source: Value) -> Value:
        """A write drops the lanes that are out of bounds, so a read must not get them back."""
        if self._mask is None:
            before, counts = Builder.before(self.loop), []
            for axis in vector_axes(self._write):
                assert axis is not None
                operands = [source, before.integer(axis)]
                extent = before.create(f"{source.type.kind}.dim", operands, [INDEX]).result
                operands = [extent, self._write.operands[2 + axis]]
                counts.append(before.create("arith.subi", operands, [INDEX]).result)
            type = shaped_type("vector", self.type.shape, BOOL)
            self._mask = before.create("vector.create_mask", counts, [type]).result
        return self._mask


def carry_locations(module: Module, rows: Sequence[tuple[Operation, ...]]) -> None:
    """Apply the rows of `carried_access`."""
    if not rows:
        return
    locations: dict[tuple[Operation, Operation], _Location] = {}
    accesses: dict[Operation, _Location] = {}
    for op, loop, write in rows:
        if (write, loop) not in locations:
            locations[write, loop] = _Location(write, loop)
        accesses[op] = locations[write, loop]
    # From the inside out. Each region leaves a read before it and a write after it for the next.
    for op in reversed([op for op in module.root.walk(EXECUTABLES) if op.regions]):
        if op.name not in EXECUTABLES:
            _carry_memory(op, accesses)
            _carry_tensors(op, accesses)
    for location in locations.values():
        location.release()


def _blocks(op: Operation) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def _carry_memory(owner: Operation, accesses: dict[Operation, _Location]) -> None:
    inside = {
        op: accesses[op]
        for block in _blocks(owner)
        for op in block
        if op in accesses and not accesses[op].is_tensor
    }
    if not inside:
        return
    reads = {each: each.read(Builder.before(owner)) for each in dict.fromkeys(inside.values())}
    initial = {location: read.result for location, read in reads.items()}
    written = list(dict.fromkeys(location for op, location in inside.items() if op.name in READ_OF))
    is_loop = not owner.name.endswith((".if", ".index_switch"))
    if is_loop:
        add_initial_values(owner, [initial[location] for location in written])
    elif written and not owner.regions[-1].blocks:
        terminator = owner.body.terminator.name
        Builder.at_end(owner.regions[-1].add_block()).create(terminator)
    for block in _blocks(owner):
        held = {each: block.add_argument(each.type) for each in written} if is_loop else {}
        for op in block:
            if (location := inside.get(op)) is None:
                continue
            if op.name in READ_OF:
                held[location] = op.operands[0]
                op.erase()
            else:
                location.give(op, held.get(location, initial[location]))
        passed = (held.get(location, initial[location]) for location in written)
        block.terminator.set_operands([*block.terminator.operands, *passed])
    after = Builder.after(owner)
    writes = {each: each.write(after, owner.add_result(each.type)) for each in written}
    for location, op in (*reads.items(), *writes.items()):
        if location.loop is not owner:
            accesses[op] = location


def add_initial_values(loop: Operation, values: list[Value]) -> None:
    loop.set_operands([*loop.operands, *values])
    _count_initial_values(loop, len(values))


def _count_initial_values(loop: Operation, added: int) -> None:
    if loop.name == "affine.for":
        *bounds, carried = loop.attr("operandSegmentSizes")
        loop.set_attr("operandSegmentSizes", array_text([*bounds, carried + added], "i32"))


def _carry_tensors(loop: Operation, accesses: dict[Operation, _Location]) -> None:
    if loop.name not in ("affine.for", "scf.for") or not any(op in accesses for op in loop.body):
        return
    body, count = loop.body, len(loop.results)
    first = len(loop.operands) - count
    starts: list[Value] = []
    holders: list[Operation] = []
    idle = set()
    for slot in range(count):
        argument, initial = body.arguments[1 + slot], loop.operands[first + slot]
        if argument.type.kind != "tensor":
            continue
        boxes = _lift_boxes(loop, argument, initial, accesses)
        result = whole = loop.results[slot]
        users = list(result.uses)
        after = Builder.after(loop)
        for location, (start, last) in boxes.items():
            starts.append(start)
            # As an operand it follows along if it is a read that a later slot replaces.
            holders.append(Builder.before(body.terminator).create(body.terminator.name, [last]))
            whole = location.write(after, loop.add_result(location.type), whole).result
        for user, index in users:
            user.set_operand(index, whole)
        if boxes and body.terminator.operands[slot] is argument:
            argument.replace_uses(initial)
            result.replace_uses(initial)
            idle.add(slot)
    passed = [value for slot, value in enumerate(body.terminator.operands) if slot not in idle]
    body.terminator.set_operands([*passed, *(holder.operands[0] for holder in holders)])
    for holder in holders:
        holder.erase()
    kept = [value for index, value in enumerate(loop.operands) if index - first not in idle]
    loop.set_operands([*kept, *starts])
    _count_initial_values(loop, len(starts) - len(idle))
    body.remove_arguments({slot + 1 for slot in idle})
    loop.remove_results(idle)


def _lift_boxes(
    loop: Operation, argument: Value, initial: Value, accesses: dict[Operation, _Location]
) -> dict[_Location, tuple[Value, Value]]:
    """Follow the versions of a carried tensor. Give each box its first and its last value."""
    starts: dict[_Location, Value] = {}
    held: dict[_Location, Value] = {}
    for op in [op for op in _users_by_version(argument) if op in accesses]:
        location = accesses[op]
        if location not in starts:
            starts[location] = location.read(Builder.before(loop), initial).result
            held[location] = loop.body.add_argument(location.type)
        if op.name in READ_OF:
            held[location] = op.operands[0]
            op.result.replace_uses(op.operands[1])
            op.erase()
        else:
            location.give(op, held[location], initial)
    return {location: (start, held[location]) for location, start in starts.items()}


def _users_by_version(version: Value) -> Iterator[Operation]:
    """The reads of each version of a tensor, then the write that makes the next."""
    while True:
        users = [user for user, _ in version.uses]
        yield from (user for user in users if user.name in READS)
        write = next((u for u in users if u.name in READ_OF and u.operands[1] is version), None)
        if write is None or not write.results:
            return
        yield write
        version = write.result
