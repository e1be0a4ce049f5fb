"""Recovers the SSA names that generic printing drops, from the positions that it keeps."""

import re
from itertools import accumulate

from lastuse.frontend.parser import Parsed
from lastuse.ir.core import Operation
from lastuse.ir.syntax import SUFFIX_IDENTIFIER

_NAME = re.compile(rf"%{SUFFIX_IDENTIFIER}")
_ONLY_RESULT = re.compile(rf" *(%{SUFFIX_IDENTIFIER}) = ")
_GROUP = re.compile(rf"(%{SUFFIX_IDENTIFIER})(?:\s*:\s*(\d+))?\s*[,=]\s*(?://[^\n]*\s*)*")


def recover_names(parsed: Parsed, source: bytes) -> None:
    """Give each value the name that `source` has at its position, and count columns in letters."""
    # Positions count bytes, and Latin-1 has one character for each.
    text = source.decode("latin-1")
    starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    is_ascii = source.isascii()
    for value, (line, column) in parsed.argument_positions.items():
        if 0 < line < len(starts) and (name := _NAME.match(text, starts[line - 1] + column - 1)):
            value.name = name[0]
    for op in parsed.root.walk():
        parent = op.parent.region.op if op.parent else None
        is_placed = 0 < op.line < len(starts)
        if not is_placed or (parent and op.line == parent.line and op.column == parent.column):
            # The custom syntax implies this op, as it does the body of `linalg.matmul`.
            op.line, op.column = (parent.line, parent.column) if parent else (0, 0)
            continue
        start = starts[op.line - 1]
        offset = start + op.column - 1
        if len(op.results) == 1 and (only := _ONLY_RESULT.fullmatch(text, start, offset)):
            op.results[0].name = only[1]
        elif op.results:
            _name_results(op, text, offset)
        if not is_ascii:
            op.column = len(source[start:offset].decode(errors="replace")) + 1


def _name_results(op: Operation, text: str, end: int) -> None:
    """Read `%a, %b:2 =` backwards from `end`."""
    left = len(op.results)
    while left > 0 and (group := _GROUP.fullmatch(text, text.rfind("%", 0, end), end)):
        count = int(group[2] or 1)
        left -= count
        for index, result in enumerate(op.results[max(left, 0) : left + count]):
            result.name = f"{group[1]}#{index}" if count > 1 else group[1]
        end = group.start()
