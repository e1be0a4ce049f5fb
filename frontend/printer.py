"""Prints IR in MLIR's generic form."""

from collections.abc import Callable, Iterator
from functools import cache

from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.types import Type, signature_text

#: Gives what follows an op or a block argument, such as ` loc("x")`.
Suffix = Callable[[Operation | Value], str]


def print_generic(root: Operation, suffix: Suffix = lambda _: "") -> str:
    """Return `root` as text. Values are numbered afresh, so that no two names clash."""
    printer = _Printer(suffix)
    pending = [printer.nested(root, "")] if root.regions else []
    if not root.regions:
        printer.lines.append(printer.head(root) + printer.tail(root))
    while pending:
        inner = next(pending[-1], None)
        if inner is None:
            pending.pop()
        else:
            pending.append(printer.nested(inner, "  " * min(len(pending), 16)))
    return "\n".join([*printer.lines, ""])


class _Names(dict[Value, str]):
    def __missing__(self, value: Value) -> str:
        name, op = f"%{len(self)}", value.producer
        if op is None or len(op.results) == 1:
            self[value] = name
        else:
            self.update((result, f"{name}#{result.index}") for result in op.results)
        return self[value]


class _Printer:
    def __init__(self, suffix: Suffix) -> None:
        self.suffix = suffix
        self.lines: list[str] = []
        self.names = _Names()
        self.labels: dict[Block, str] = {}
        self.signature: Callable[[tuple[Type, ...], tuple[Type, ...]], str] = cache(signature_text)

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
        text = f'"{op.name}"({", ".join([names[operand] for operand in op.operands])})'
        if len(results) == 1:
            text = f"{names[results[0]]} = {text}"
        elif results:
            text = f"{names[results[0]].removesuffix('#0')}:{len(results)} = {text}"
        if op.successors:
            text += f"[{', '.join(self.labels[block] for block in op.successors)}]"
        return f"{text} <{{{op.properties}}}>" if op.properties else text

    def tail(self, op: Operation) -> str:
        inputs = tuple([operand.type for operand in op.operands])
        text = f" : {self.signature(inputs, tuple([r.type for r in op.results]))}{self.suffix(op)}"
        return f" {{{op.attributes}}}{text}" if op.attributes else text
