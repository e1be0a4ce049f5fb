"""The words in which each dialect says what its ops do with buffers."""

from collections.abc import Callable, Iterable, Sequence

from lastuse.frontend.facts.provider import Request
from lastuse.ir.core import Operation, Value

#: Per axis, where a range starts and ends. None if either is not a constant.
Box = Sequence[tuple[int, int] | None]

_KINDS = frozenset({"resource", "tensor"})


def is_buffer(value: Value) -> bool:
    """Whether `value` has the meaning of a value and the cost of storage."""
    return value.type.kind in _KINDS


def buffers_among(values: Iterable[Value]) -> list[tuple[int, Value]]:
    return [(index, value) for index, value in enumerate(values) if value.type.kind in _KINDS]


class Sink:
    """Collects the rows of `rules/schema/buffers.dl`, `imports.dl` and `ranges.dl`."""

    def __init__(self, request: Request) -> None:
        self.rows = request.rows
        self.program = request.program
        self.settings = request.settings
        #: Finding constant ranges costs time that most solves can spare.
        self.wants_ranges = "extent" in request.wanted
        self._extents: list[tuple[int, int, int, int, int]] = []

    def state(self, relation: str, *row: int | str) -> None:
        self.rows[relation].append(row)

    def operand(self, relation: str, op: Operation, index: int) -> None:
        """State `reads`, `writes`, `escapes` or `hands_over` of an operand."""
        self.rows[relation].append((op.id, index, op.operands[index].id))

    def write(self, op: Operation, index: int, result: Value) -> None:
        self.rows["writes"].append((op.id, index, op.operands[index].id))
        if self.wants_ranges:
            self.state("tie", op.id, index, result.id)

    def view(self, op: Operation, source: Value, result: Value, *, shifted: bool = False) -> None:
        self.state("views", op.id, source.id, result.id)
        if shifted:
            self.state("shifted_view", result.id)

    def copy(self, op: Operation) -> None:
        self.rows["copies"].append((op.id, op.operands[0].id, op.results[0].id))

    def passes(self, op: Operation, start: int, targets: Sequence[Value]) -> list[int]:
        """The operands from `start` on become `targets`. Returns the indices of the buffers."""
        indices = []
        for offset, target in buffers_among(targets):
            indices.append(start + offset)
            self.state("passes", op.id, start + offset, op.operands[start + offset].id, target.id)
        return indices

    def borrowed(self, value: Value, cause: str, op: Operation) -> None:
        self.state("borrowed", value.id, cause, op.id)

    def extent(self, op: Operation, index: int, box: Box) -> None:
        self._extents += [(op.id, index, axis, *ends) for axis, ends in enumerate(box) if ends]

    def unknown(self, op: Operation) -> None:
        """`op` may read, write and keep all that it is given and all that it gives."""
        for index, value in buffers_among(op.operands):
            self.operand("escapes", op, index)
            self.state("opaque", op.id, value.id)
        entries = [region.blocks[0] for region in op.regions if region.blocks]
        given = [value for block in (*entries, *op.successors) for value in block.arguments]
        for _, value in buffers_among((*op.results, *given)):
            self.borrowed(value, "unknown_op", op)
            self.state("opaque", op.id, value.id)
        if entries:
            self.state("unknown_region", op.id)

    def finish(self) -> None:
        ends = sorted({end for row in self._extents for end in row[3:]})
        rank = {end: position for position, end in enumerate(ends)}
        self.rows["extent"] += [(*row[:3], rank[row[3]], rank[row[4]]) for row in self._extents]


Handler = Callable[[Sink, Operation], None]


def apart(first: Box, second: Box) -> bool:
    """Whether two ranges of one buffer are sure not to overlap."""
    pairs = zip(first, second, strict=False)
    return any(a and b and (a[1] <= b[0] or b[1] <= a[0]) for a, b in pairs)
