"""Builds IR from the statements of the generic form."""

import re
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter

from lastuse.frontend.grammar import (
    POSITION,
    PRINTED_OPERATION,
    RESTORE_BRACKETS,
    hide_deep_brackets,
    read_statements,
)
from lastuse.frontend.verifier import same_type
from lastuse.ir.core import Block, Operation, Region, Value
from lastuse.ir.syntax import (
    STRING,
    SUFFIX_IDENTIFIER,
    blank_comments,
    is_balanced,
    split_list,
    unquote,
)
from lastuse.ir.types import Type, is_well_formed, parse_type
from lastuse.support.errors import LastuseError, Place

_ALIAS_USE = re.compile(rf"{STRING}|[#!][A-Za-z_][\w$]*+(?![.<])")
_ARGUMENT = re.compile(rf"(%{SUFFIX_IDENTIFIER})\s*:\s*(.+?)(?:\s+loc\((.*)\))?", re.DOTALL)
_RESULT_GROUP = re.compile(rf"\s*(%{SUFFIX_IDENTIFIER})(?:\s*:\s*(\d{{1,7}}))?\s*")
_ONLY_RESULT = re.compile(rf"(%{SUFFIX_IDENTIFIER}) ")
_POSITION = re.compile(POSITION)
_OP_NAME = re.compile(r'[^"\\\x00-\x1f]+')
# Aliases that each use the last one twice would fill any memory.
_EXPANSION_FLOOR, _EXPANSION_FACTOR = 1 << 26, 64

_type_of = attrgetter("type")
#: What the rest of a printed op stands for: properties, attributes, and the two type lists.
_Ending = tuple[str, str, list[Type], tuple[Type, ...]]


@dataclass
class Parsed:
    root: Operation
    #: The definitions of location aliases.
    locations: dict[str, str]
    #: Line and column of each block argument, for translated text.
    argument_positions: dict[Value, tuple[int, int]]


@dataclass
class _OpenRegion:
    region: Region
    head: re.Match[str] | None
    block: Block | None = None
    labels: dict[str, Block] = field(default_factory=dict)
    #: Blocks that a branch has named and no label has yet, with the offset of that branch.
    awaited: dict[str, int] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)


def parse_generic(text: str, file: str, *, translated: bool = False) -> Parsed:
    """Read the generic form. The root is a `builtin.module`, added if the text has none.

    `translated` text comes from the translator: it is valid, and its locations are positions in
    the user's file. Otherwise positions are those in `text`, and locations become origins.
    """
    text = text if translated or "//" not in text else blank_comments(text)
    reader = _Reader(text, file, translated)
    end = read_statements(text, reader)
    if end < len(text) and (shallow := hide_deep_brackets(text)) != text:
        reader = _Reader(shallow, file, translated)
        end = read_statements(shallow, reader)
    if end < len(text):
        raise reader.error(end, "expected an op in generic form, a block or an alias")
    return reader.finish()


def _with_brackets(text: str) -> str:
    return text if text.isascii() else text.translate(RESTORE_BRACKETS)


class _Reader:
    def __init__(self, text: str, file: str, translated: bool) -> None:
        self.text, self.file, self.translated = text, file, translated
        self.parsed = Parsed(Operation("builtin.module"), {}, {})
        region = self.parsed.root.add_region()
        self.open = _OpenRegion(region, None, region.add_block())
        self.outer: list[_OpenRegion] = []
        self.values: dict[str, Value] = {}
        #: Values used before their definition, with the offset of the first use.
        self.awaited: dict[str, tuple[Value, int]] = {}
        self.aliases: dict[str, str] = {}
        self.interned: dict[str | None, str] = {None: ""}
        self.op_names: dict[str, str] = {}
        self.types: dict[str, Type] = {}
        self.is_balanced = cache(is_balanced)
        self.familiar: dict[str, _Ending] = {}
        #: Ops of untranslated text whose operands may lack the stated types, with their offsets.
        self.stated_types: list[tuple[Operation, int, tuple[Type, ...]]] = []
        self.latest = self.parsed.root
        self.line, self.counted_to = 1, 0
        self.expansion_left = _EXPANSION_FLOOR + _EXPANSION_FACTOR * len(text)

    def error(self, offset: int, message: str) -> LastuseError:
        line = self.text.count("\n", 0, offset) + 1
        column = offset - self.text.rfind("\n", 0, offset)
        return LastuseError(message, Place(self.file, line, column))

    def operation(self, match: re.Match[str], tail: re.Match[str] | None) -> None:
        """Without a `tail`, a region of the op begins."""
        name, listed, properties, successors = match.group(
            "name", "operands", "properties", "successors"
        )
        values = self.values
        try:
            operands = [values[key] for key in listed.split(", ")] if listed else []
        except KeyError:
            operands = [self._use(key, match.start()) for key in split_list(listed)]
        if name not in self.op_names:
            self.op_names[name] = unquote(name)
            if not _OP_NAME.fullmatch(self.op_names[name]):
                raise self.error(match.start(), f"{name[:60]!a} is not the name of an op")
        op = Operation(self.op_names[name], operands, (), self._intern(properties))
        if self.open.block is None:
            self.open.block = self.open.region.add_block()
        self.open.block.insert(op)
        if successors:
            op.successors = [self._successor(label, match) for label in split_list(successors)]
        if not self.translated:
            op.line, op.column = self._position(match.start())
        if tail is None:
            self.outer.append(self.open)
            self.open = _OpenRegion(op.add_region(), match)
        else:
            signature = self._complete(op, match, tail)
            if tail["location"] and not successors:
                rest = self.text[match.end("operands") + 1 : tail.start("location") - len(" loc(")]
                inputs = list(signature.inputs)
                self.familiar[rest] = op.properties, op.attributes, inputs, signature.results

    def _with_new_properties(self, rest: str) -> _Ending:
        """Slices and constants differ in their properties alone. Raises KeyError for other ops."""
        properties, mark, spelled = rest.rpartition("}> : ")
        if not (self.translated and mark and properties.startswith(" <{")):
            raise KeyError(rest)
        signature = self.types[spelled]
        return self._intern(properties[3:]), "", list(signature.inputs), signature.results

    def familiar_operations(self, start: int) -> int:
        """Read on while ops end like earlier ones, which most do. Returns where that stops."""
        text, values, familiar, op_names = self.text, self.values, self.familiar, self.op_names
        block, names, lookup = self.open.block, self.open.names, self.values.__getitem__
        if block is None or self.awaited or not familiar:
            return start
        while match := PRINTED_OPERATION.match(text, start):
            result, name, listed, rest, location, line, column = match.groups()
            try:
                properties, attributes, inputs, types = familiar.get(
                    rest
                ) or self._with_new_properties(rest)
                operands = list(map(lookup, listed.split(", "))) if listed else []
                name = op_names[name]
            except KeyError:
                break
            is_placed = self.translated and line
            if not is_placed and (
                result in values
                or len(types) != bool(result)
                or list(map(_type_of, operands)) != inputs
            ):
                break
            op = Operation(name, operands, types, properties, attributes)
            if is_placed:
                op.line, op.column = int(line), int(column)
            else:
                op.origin, self.latest = location, op
                if not self.translated:
                    op.line, op.column = self._position(start)
            block.insert(op)
            if result:
                value = values[result] = op.results[0]
                value.name = result
                names.append(result)
            start = match.end()
        return start

    def next_region(self, start: int) -> None:
        head = self._close_region(start)
        self.open = _OpenRegion(self.open.region.op.add_region(), head)

    def last_region(self, start: int, tail: re.Match[str]) -> None:
        head, op = self._close_region(start), self.open.region.op
        self.open = self.outer.pop()
        self._complete(op, head, tail)

    def block(self, offset: int, label: str, arguments: str) -> None:
        if self.open.head is None:
            raise self.error(offset, f"block {label} is outside any region")
        if label in self.open.labels and self.open.awaited.pop(label, None) is None:
            raise self.error(offset, f"redefinition of block {label}")
        block = self.open.block = self.open.labels.setdefault(label, Block(self.open.region))
        self.open.region.blocks.append(block)
        for item in split_list(arguments):
            argument = _ARGUMENT.fullmatch(item)
            if argument is None:
                raise self.error(offset, "expected '%name: type' as a block argument")
            value = block.add_argument(self._type(argument[2], offset))
            self._define(argument[1], value, offset)
            if self.translated and (position := _POSITION.fullmatch(argument[3] or "")):
                self.parsed.argument_positions[value] = int(position[1]), int(position[2])

    def location(self, text: str) -> None:
        self.latest.origin = _with_brackets(text)

    def alias(self, name: str, text: str) -> None:
        if text.startswith("loc("):
            self.parsed.locations[name] = _with_brackets(text[4:-1])
        else:
            self.aliases[name] = self._intern(text)

    def finish(self) -> Parsed:
        if self.open.head is not None:
            raise self.error(self.open.head.start(), "the file ends inside this op")
        for name, (_, offset) in self.awaited.items():
            raise self.error(offset, f"use of undefined value {name}")
        self._check_labels()
        for op, offset, types in self.stated_types:
            for value, type in zip(op.operands, types, strict=True):
                if not same_type(value.type, type):
                    raise self.error(offset, f"{value.name} is {value.type}, but is used as {type}")
        only = self.parsed.root.body.first
        if only is not None and only.next is None and only.name == "builtin.module":
            only.detach()
            self.parsed.root = only
        return self.parsed

    def _complete(self, op: Operation, head: re.Match[str], tail: re.Match[str]) -> Type:
        """Give `op` its attributes and results, and return its signature."""
        attributes, spelled, line = tail.group("attributes", "signature", "line")
        signature = self._type(spelled, head.start())
        if attributes:
            op.attributes = self._intern(attributes)
        if line and self.translated:
            op.line, op.column = int(line), int(tail["column"])
        else:
            op.origin, self.latest = tail["location"] or "", op
        if len(signature.inputs) != len(op.operands):
            counts = f"{len(op.operands)} operands but {len(signature.inputs)} operand types"
            raise self.error(head.start(), f"{op.name} has {counts}")
        if not self.translated:
            if not (self.is_balanced(op.properties) and self.is_balanced(op.attributes)):
                raise self.error(head.start(), f"{op.name} has malformed attributes")
            if self.awaited or tuple(map(_type_of, op.operands)) != signature.inputs:
                self.stated_types.append((op, head.start(), signature.inputs))
        op.results = [Value(type, op, index) for index, type in enumerate(signature.results)]
        listed = head["results"]
        if listed and len(op.results) == 1 and (only := _ONLY_RESULT.fullmatch(listed)):
            self._define(only[1], op.results[0], head.start())
        elif listed:
            self._bind_results(op, listed, head.start())
        return signature

    def _type(self, spelled: str, offset: int) -> Type:
        found = self.types.get(spelled)
        if found is None:
            found = self.types[spelled] = parse_type(self._intern(spelled))
            if not self.translated and not is_well_formed(found):
                raise self.error(offset, f"malformed type {found.text[:80]!a}")
        return found

    def _bind_results(self, op: Operation, listed: str, offset: int) -> None:
        names: list[str] = []
        for item in listed.split(","):
            group = _RESULT_GROUP.fullmatch(item)
            if group is None:
                raise self.error(offset, "expected '%name' or '%name:count' before '='")
            count = min(int(group[2] or 1), len(op.results) + 1)
            names += [group[1]] if count == 1 else [f"{group[1]}#{i}" for i in range(count)]
        if len(names) != len(op.results):
            raise self.error(offset, f"{op.name} has {len(op.results)} results, not as many names")
        for name, result in zip(names, op.results, strict=True):
            self._define(name, result, offset)

    def _define(self, name: str, value: Value, offset: int) -> None:
        key = name.removesuffix("#0")
        if key in self.values:
            raise self.error(offset, f"redefinition of value {key}")
        value.name = name
        self.values[key] = value
        self.open.names.append(key)
        if self.awaited and key in self.awaited:
            self.awaited.pop(key)[0].replace_uses(value)

    def _use(self, name: str, offset: int) -> Value:
        key = name.removesuffix("#0")
        if key in self.values:
            return self.values[key]
        placeholder = Value(parse_type("none"), self.parsed.root, 0)
        return self.awaited.setdefault(key, (placeholder, offset))[0]

    def _successor(self, label: str, match: re.Match[str]) -> Block:
        if label not in self.open.labels:
            self.open.labels[label] = Block(self.open.region)
            self.open.awaited[label] = match.start()
        return self.open.labels[label]

    def _check_labels(self) -> None:
        for label, offset in self.open.awaited.items():
            raise self.error(offset, f"branch to undefined block {label}")

    def _close_region(self, offset: int) -> re.Match[str]:
        if self.open.head is None:
            raise self.error(offset, "this '}' closes no region")
        self._check_labels()
        for name in self.open.names:
            del self.values[name]
        return self.open.head

    def _intern(self, text: str | None) -> str:
        """Return `text` with its aliases expanded, as one string object per spelling."""
        found = self.interned.get(text)
        if found is None:
            found = _with_brackets(text or "")
            if self.aliases:
                found = _ALIAS_USE.sub(self._expand, found)
            self.interned[text] = found
        return found

    def _expand(self, use: re.Match[str]) -> str:
        text = self.aliases.get(use[0], use[0])
        self.expansion_left -= len(text)
        if self.expansion_left < 0:
            raise self.error(self.counted_to, f"the alias {use[0][:60]} expands to too much text")
        return text

    def _position(self, offset: int) -> tuple[int, int]:
        """Line and column of the name of the op at `offset`, where MLIR too puts its location."""
        offset = self.text.index('"', offset)
        self.line += self.text.count("\n", self.counted_to, offset)
        self.counted_to = offset
        return self.line, offset - self.text.rfind("\n", 0, offset)
