"""Ops, values, blocks and regions. All are compared by identity, and every edit takes O(1)."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from lastuse.ir.attributes import dictionary_body, entries, parse_attribute
from lastuse.ir.types import Type


class Value:
    """The result of an op, or the argument of a block."""

    __slots__ = ("id", "index", "name", "owner", "type", "uses")

    def __init__(self, type: Type, owner: Operation | Block, index: int, name: str = "") -> None:
        self.type = type
        self.owner = owner
        self.index = index
        #: As in the user's file, such as `%cache` or `%r#1`. Empty for values that we made.
        self.name = name
        #: An ordered set of (user, operand index).
        self.uses: dict[tuple[Operation, int], None] = {}
        #: Given by the latest `Numbering`.
        self.id = -1

    def __repr__(self) -> str:
        return f"<{self.name or '%?'}: {self.type}>"

    @property
    def producer(self) -> Operation | None:
        """The op that defines this value; None for a block argument."""
        return self.owner if isinstance(self.owner, Operation) else None

    @property
    def block(self) -> Block:
        return self.owner.block if isinstance(self.owner, Operation) else self.owner

    def replace_uses(self, replacement: Value) -> None:
        if replacement is self:
            return
        for op, index in self.uses:
            op.operands[index] = replacement
        replacement.uses.update(self.uses)
        self.uses = {}


class Operation:
    """An op in generic form. Change `operands` through the methods, which keep the use lists."""

    __slots__ = (
        "attributes",
        "column",
        "id",
        "line",
        "name",
        "next",
        "operands",
        "origin",
        "parent",
        "previous",
        "properties",
        "regions",
        "results",
        "successors",
    )

    def __init__(
        self,
        name: str,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        properties: str = "",
        attributes: str = "",
    ) -> None:
        self.name = name
        self.operands = list(operands)
        for index, operand in enumerate(self.operands):
            operand.uses[self, index] = None
        self.results = [Value(type, self, index) for index, type in enumerate(result_types)]
        #: The bodies of `<{...}>` and `{...}`, as text.
        self.properties = properties
        self.attributes = attributes
        self.regions: Sequence[Region] = ()
        self.successors: Sequence[Block] = ()
        self.parent: Block | None = None
        self.previous: Operation | None = None
        self.next: Operation | None = None
        #: Where the user's file has this op, or the op that it was made for.
        self.line = self.column = 0
        #: What the file's own `loc(...)` says: the place in the user's model.
        self.origin = ""
        #: Given by the latest `Numbering`.
        self.id = -1

    def __repr__(self) -> str:
        return f"<{self.name} at line {self.line}>"

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def block(self) -> Block:
        assert self.parent is not None, f"{self} is in no block"
        return self.parent

    @property
    def parent_op(self) -> Operation | None:
        return self.parent.region.op if self.parent else None

    @property
    def body(self) -> Block:
        """The entry block of the first region."""
        return self.regions[0].blocks[0]

    def ancestors(self) -> Iterator[Operation]:
        """The enclosing ops, innermost first."""
        op = self.parent_op
        while op is not None:
            yield op
            op = op.parent_op

    def walk(self, closed: Container[str] = ()) -> Iterator[Operation]:
        """This op and all that it holds, in the order of the text.

        Ops named in `closed` are not entered. The op just yielded may be erased or moved.
        """
        yield self
        pending = self._first_ops()
        while pending:
            op: Operation | None = pending.pop()
            while op is not None:
                following = op.next
                yield op
                if op.regions and op.parent is not None and op.name not in closed:
                    if following is not None:
                        pending.append(following)
                    pending += op._first_ops()
                    break
                op = following

    def _first_ops(self) -> list[Operation]:
        return [b.first for r in reversed(self.regions) for b in reversed(r.blocks) if b.first]

    def attr_text(self, name: str) -> str | None:
        """The text of a property or attribute, or None."""
        return entries(self.properties).get(name) or entries(self.attributes).get(name)

    def attr(self, name: str, default: Any = None) -> Any:
        """The value of a property or attribute, as `parse_attribute` gives it."""
        text = entries(self.properties).get(name) or entries(self.attributes).get(name)
        return default if text is None else parse_attribute(text)

    def set_attr(self, name: str, text: str | None) -> None:
        """Set an attribute from its text, or remove it. Names with a dialect are not properties."""
        discardable = "." in name or name in entries(self.attributes)
        changed = dict(entries(self.attributes if discardable else self.properties))
        changed.pop(name, None)
        body = dictionary_body(changed if text is None else {**changed, name: text})
        if discardable:
            self.attributes = body
        else:
            self.properties = body

    def segments(self) -> list[list[Value]]:
        """The operands, in the groups that `operandSegmentSizes` gives."""
        groups, start = [], 0
        for size in self.attr("operandSegmentSizes"):
            groups.append(self.operands[start : start + size])
            start += size
        return groups

    def set_operand(self, index: int, value: Value) -> None:
        del self.operands[index].uses[self, index]
        self.operands[index] = value
        value.uses[self, index] = None

    def set_operands(self, values: Iterable[Value]) -> None:
        replacements = list(values)
        for index, operand in enumerate(self.operands):
            del operand.uses[self, index]
        self.operands = replacements
        for index, operand in enumerate(replacements):
            operand.uses[self, index] = None

    def add_result(self, type: Type, name: str = "") -> Value:
        self.results.append(Value(type, self, len(self.results), name))
        return self.results[-1]

    def remove_results(self, indices: Container[int]) -> None:
        self.results = _without(self.results, indices)

    def add_region(self, region: Region | None = None) -> Region:
        """Append a new region, or adopt the blocks of `region`, which is left empty."""
        added = Region(self)
        if region is not None:
            added.blocks, region.blocks = region.blocks, []
            for block in added.blocks:
                block.region = added
        self.regions = [*self.regions, added]
        return added

    def detach(self) -> None:
        """Take the op out of its block, to be inserted elsewhere."""
        block = self.block
        if self.previous is None:
            block.first = self.next
        else:
            self.previous.next = self.next
        if self.next is None:
            block.last = self.previous
        else:
            self.next.previous = self.previous
        self.parent = self.previous = self.next = None

    def move_before(self, anchor: Operation) -> None:
        self.detach()
        anchor.block.insert(self, anchor)

    def erase(self) -> None:
        """Remove the op, and the uses that it and its regions make."""
        for op in self.walk() if self.regions else (self,):
            op.set_operands(())
        self.detach()


class Block:
    """Arguments and a list of ops. Iterating allows the current op to be erased or moved."""

    __slots__ = ("arguments", "first", "id", "last", "region")

    def __init__(self, region: Region) -> None:
        self.region = region
        self.arguments: list[Value] = []
        self.first: Operation | None = None
        self.last: Operation | None = None
        #: Given by the latest `Numbering`.
        self.id = -1

    def __iter__(self) -> Iterator[Operation]:
        op = self.first
        while op is not None:
            following = op.next
            yield op
            op = following

    @property
    def parent_op(self) -> Operation:
        return self.region.op

    @property
    def terminator(self) -> Operation:
        assert self.last is not None, "the block is empty"
        return self.last

    def add_argument(self, type: Type, name: str = "") -> Value:
        self.arguments.append(Value(type, self, len(self.arguments), name))
        return self.arguments[-1]

    def remove_arguments(self, indices: Container[int]) -> None:
        self.arguments = _without(self.arguments, indices)

    def insert(self, op: Operation, before: Operation | None = None) -> None:
        """Put a detached op before `before`, or at the end."""
        op.parent, op.next = self, before
        op.previous = self.last if before is None else before.previous
        if op.previous is None:
            self.first = op
        else:
            op.previous.next = op
        if before is None:
            self.last = op
        else:
            before.previous = op


class Region:
    __slots__ = ("blocks", "op")

    def __init__(self, op: Operation) -> None:
        self.op = op
        self.blocks: list[Block] = []

    def add_block(self, argument_types: Iterable[Type] = ()) -> Block:
        block = Block(self)
        for type in argument_types:
            block.add_argument(type)
        self.blocks.append(block)
        return block


def _without(values: list[Value], indices: Container[int]) -> list[Value]:
    kept = [value for value in values if value.index not in indices]
    for index, value in enumerate(kept):
        value.index = index
    return kept
