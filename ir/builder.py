"""Creating and copying ops."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from lastuse.ir.attributes import array_text, dictionary_body
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.types import BOOL, INDEX, Type


class Builder:
    """Inserts ops at one point. They get the source position of `like`, the op they stand for."""

    def __init__(self, block: Block, anchor: Operation | None, like: Operation) -> None:
        self.block, self.anchor, self.like = block, anchor, like

    @classmethod
    def before(cls, op: Operation, like: Operation | None = None) -> Builder:
        return cls(op.block, op, like or op)

    @classmethod
    def after(cls, op: Operation, like: Operation | None = None) -> Builder:
        return cls(op.block, op.next, like or op)

    @classmethod
    def at_start(cls, block: Block, like: Operation | None = None) -> Builder:
        return cls(block, block.first, like or block.parent_op)

    @classmethod
    def at_end(cls, block: Block, like: Operation | None = None) -> Builder:
        return cls(block, None, like or block.parent_op)

    def insert(self, op: Operation) -> Operation:
        """Put a detached op here, with the position that it has."""
        self.block.insert(op, self.anchor)
        return op

    def create(
        self,
        name: str,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        properties: Mapping[str, str] | None = None,
    ) -> Operation:
        """Insert a new op. `properties` gives the text of each."""
        op = Operation(
            name, operands, result_types, dictionary_body(properties) if properties else ""
        )
        op.line, op.column, op.origin = self.like.line, self.like.column, self.like.origin
        return self.insert(op)

    def create_segmented(
        self,
        name: str,
        groups: Sequence[Sequence[Value]],
        result_types: Iterable[Type] = (),
        properties: Mapping[str, str] | None = None,
    ) -> Operation:
        """Insert a new op that has `operandSegmentSizes`."""
        sizes = {"operandSegmentSizes": array_text(map(len, groups), "i32")}
        operands = [value for group in groups for value in group]
        return self.create(name, operands, result_types, {**(properties or {}), **sizes})

    def integer(self, number: int, type: Type = INDEX) -> Value:
        """Insert an `arith.constant`."""
        text = ("true" if number else "false") if type is BOOL else f"{number} : {type}"
        return self.create("arith.constant", (), [type], {"value": text}).result


def set_segments(op: Operation, groups: Sequence[Sequence[Value]]) -> None:
    """Replace the operands of an op that has `operandSegmentSizes`."""
    op.set_operands(value for group in groups for value in group)
    op.set_attr("operandSegmentSizes", array_text(map(len, groups), "i32"))


def clone(root: Operation, mapping: dict[Value, Value] | None = None) -> Operation:
    """Return a detached deep copy. Operands go through `mapping`, which gains the new values."""
    values = {} if mapping is None else mapping
    blocks: dict[Block, Block] = {}
    copies = {}
    for op in root.walk():
        copy = copies[op] = Operation(op.name, (), (), op.properties, op.attributes)
        copy.line, copy.column, copy.origin = op.line, op.column, op.origin
        for result in op.results:
            values[result] = copy.add_result(result.type, result.name)
        for region in op.regions:
            new_region = copy.add_region()
            for block in region.blocks:
                new_block = blocks[block] = new_region.add_block()
                for argument in block.arguments:
                    values[argument] = new_block.add_argument(argument.type, argument.name)
        if op is not root:
            blocks[op.block].insert(copy)
    # Operands come second, because a block may use a value that a later block defines.
    for op, copy in copies.items():
        copy.set_operands(values.get(operand, operand) for operand in op.operands)
        copy.successors = [blocks.get(block, block) for block in op.successors]
    return copies[root]
