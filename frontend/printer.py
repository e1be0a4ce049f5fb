"""Prints IR in MLIR's generic form."""

from collections.abc import Callable, Iterator
from functools import cache
from operator import attrgetter

from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.types import Type, signature_text

#: Gives what follows an op or a block argument, such as ` loc("x")`.
Suffix = Callable[[Operation | Value], str]

_type_of = attrgetter("type")


def print_generic(root: Operation, suffix: Suffix = lambda _: "", *, aliases: bool = False) -> str:
    """Return `root` as text. Values are numbered afresh, so that no two names clash.

    With `aliases` each signature and set of properties is spelled once, which MLIR reads faster.
    """
    printer = _Printer(suffix, aliases)
    pending = [printer.nested(root, "")] if root.regions else []
    if not root.regions:
        printer.lines.append(printer.head(root) + printer.tail(root))
    while pending:
        inner = next(pending[-1], None)
        if inner is None:
            pending.pop()
        else:
            pending.append(printer.nested(inner, "" if aliases else "  " * min(len(pending), 16)))
    return "\n".join([*printer.aliases.definitions, *printer.lines, ""])


class _Names(dict[Value, str]):
    def __missing__(self, value: Value) -> str:
        name, op = f"%{len(self)}", value.owner
        if isinstance(op, Block) or len(op.results) == 1:
            self[value] = name
            return name
        self.update((result, f"{name}#{result.index}") for result in op.results)
        return self[value]


class _Aliases:
    """Names for texts that many ops share, if aliases are wanted."""

    def __init__(self, are_wanted: bool) -> None:
        self._are_wanted = are_wanted
        self.definitions: list[str] = []

    def signature(self, inputs: int, *types: Type) -> str:
        return self._spelling("!", signature_text(types[:inputs], types[inputs:]))

    def properties(self, body: str) -> str:
        return f" <{self._spelling('#', f'{{{body}}}')}>"

    def _spelling(self, sigil: str, text: str) -> str:
        if not self._are_wanted:
            return text
        alias = f"{sigil}_{len(self.definitions)}"
        self.definitions.append(f"{alias} = {text}")
        return alias


class _Printer:
    def __init__(self, suffix: Suffix, aliases: bool) -> None:
        self.suffix, self.aliases = suffix, _Aliases(aliases)
        self.lines: list[str] = []
        self.names = _Names()
        self.labels: dict[Block, str] = {}
        self.signature = cache(self.aliases.signature)
        self.properties = cache(self.aliases.properties)

    def nested(self, op: Operation, indent: str) -> Iterator[Operation]:
        """Print an op that has regions, yielding each inner one that has regions too."""
        emit = self.lines.append
        emit(f"{indent}{self.head(op)} ({{")
        for number, region in enumerate(op.regions):
            if number:
                emit(f"{indent}}}, {{")
            self.labels.update((block, f"^bb{i}") for i, block in enumerate(region.blocks))
            for index, block in enumerate(region.blocks):
                if index or block.arguments or block.first is None:
                    emit(indent + self.label(block))
                for inner in block:
                    if inner.regions:
                        yield inner
                    else:
                        emit(f"{indent}  {self.head(inner)}{self.tail(inner)}")
        emit(f"{indent}}}){self.tail(op)}")

    def label(self, block: Block) -> str:
        listed = ", ".join(f"{self.names[a]}: {a.type}{self.suffix(a)}" for a in block.arguments)
        return f"{self.labels[block]}({listed}):" if listed else f"{self.labels[block]}:"

    def head(self, op: Operation) -> str:
        names, results = self.names, op.results
        text = f'"{op.name}"({", ".join(map(names.__getitem__, op.operands))})'
        if len(results) == 1:
            text = f"{names[results[0]]} = {text}"
        elif results:
            text = f"{names[results[0]].removesuffix('#0')}:{len(results)} = {text}"
        if op.successors:
            text += f"[{', '.join(self.labels[block] for block in op.successors)}]"
        return text + self.properties(op.properties) if op.properties else text

    def tail(self, op: Operation) -> str:
        types = map(_type_of, op.operands + op.results)
        text = f" : {self.signature(len(op.operands), *types)}{self.suffix(op)}"
        return f" {{{op.attributes}}}{text}" if op.attributes else text
