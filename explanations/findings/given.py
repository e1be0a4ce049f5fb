"""The program as the user's file has it, whatever the passes have made of it since."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace

from lastuse.explanations.findings.finding import Mark
from lastuse.frontend.locations import describe_origin
from lastuse.ir.builder import clone
from lastuse.ir.core import Operation
from lastuse.ir.module import Module, Source

Position = tuple[int, int]

OP_NAME = re.compile(r'"[^"]*"|[\w.$]+')
_LONGEST_OP_IN_LINES = 200


def position(op: Operation) -> Position:
    """An op that a pass has made has the position of the op that it was made for."""
    return op.line, op.column


def merged_lines(cases: Iterable[Source]) -> list[str]:
    """The lines of a split file. The text of each case starts with a blank for each line before."""
    lines: list[str] = []
    for case in cases:
        lines += case.lines[len(lines) :]
    return lines


class Given:
    """A copy of a module, taken before any pass has run."""

    def __init__(self, module: Module) -> None:
        self.module = _copy_of(module)
        self._ops: dict[Position, Operation] = {}
        for op in self.module.root.walk():
            self._ops.setdefault(position(op), op)
        self._positions = sorted(self._ops)

    def fresh_module(self) -> Module:
        """Another copy, for passes to rewrite."""
        return _copy_of(self.module)

    def original(self, op: Operation) -> Operation:
        """The op that the file has where `op` stands."""
        return self._ops.get(position(op), op)

    def ops_on(self, line: int) -> list[Operation]:
        """The ops that start on `line`, or else the one whose text goes on there."""
        start, end = (bisect_right(self._positions, (each, 0)) for each in (line, line + 1))
        lines = self.module.source.lines
        text = lines[line - 1].strip() if 0 < line <= len(lines) else ""
        if start == end > 0 and text and not text.startswith(("//", "}", "^", "#")):
            start -= 1
        return [self._ops[each] for each in self._positions[start:end] if each[0]]

    def origin(self, op: Operation) -> str:
        return describe_origin(self.module, op) if op.origin else ""

    def mark(self, role: str, label: str, op: Operation, name: str = "") -> Mark:
        """Points at `name` in the text of `op`, or else at the name of `op`."""
        op = self.original(op)
        span = self._find(op, name) or self._op_name(op)
        return Mark(role, label, op.name, name, *span, self.origin(op))

    def _find(self, op: Operation, name: str) -> tuple[int, int, int] | None:
        if not name.startswith("%") or not op.line:
            return None
        pattern = re.compile(re.escape(name) + r"(?![\w$.#-])")
        lines = self.module.source.lines
        later = bisect_right(self._positions, position(op))
        end_line, end_column = next(iter(self._positions[later : later + 1]), (len(lines) + 1, 1))
        # The line of the next op starts with that op's results.
        last = end_line if end_line == op.line else end_line - 1
        for line in range(op.line, min(last, op.line + _LONGEST_OP_IN_LINES) + 1):
            text = lines[line - 1]
            start = op.column - 1 if line == op.line else 0
            if found := pattern.search(text, start, end_column if line == end_line else len(text)):
                return line, found.start() + 1, len(name)
        return None

    def _op_name(self, op: Operation) -> tuple[int, int, int]:
        lines = self.module.source.lines
        text = lines[op.line - 1] if 0 < op.line <= len(lines) else ""
        found = OP_NAME.match(text, op.column - 1)
        return op.line, op.column, len(found[0]) if found else 1


def _copy_of(module: Module) -> Module:
    return replace(module, root=clone(module.root), weights=dict(module.weights))
