"""The words in which each dialect says what its ops do with buffers."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from lastuse.frontend.entry import entry_functions
from lastuse.frontend.facts.provider import Request
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.tensor import has_memref

#: Per axis, where a range starts and ends. None if either is not a constant.
Box = Sequence[tuple[int, int] | None]


def is_buffer(value: Value) -> bool:
    """Whether `value` has the meaning of a value and the cost of storage."""
    return value.type.kind == "resource" or has_memref(value.type)


def buffers_among(values: Iterable[Value]) -> list[tuple[int, Value]]:
    return [(index, value) for index, value in enumerate(values) if is_buffer(value)]


def born(value: Value) -> int:
    """The last op that runs before `value` exists."""
    owner = value.owner
    if not isinstance(owner, Operation):
        return owner.first.id - 1 if owner.first else owner.parent_op.id
    return owner.next.id - 1 if owner.regions and owner.next else owner.id


class Sink:
    """Collects the rows of `buffers.dl`, `imports.dl`, `ranges.dl` and `tensors.dl`."""

    def __init__(self, request: Request) -> None:
        self.rows = request.rows
        self.program = request.program
        self.settings = request.settings
        self.entries = entry_functions(request.program.module, request.settings.entry)
        #: Finding constant ranges costs time that most solves can spare.
        self.wants_ranges = "extent" in request.wanted or "accepts_range" in request.wanted
        #: The tensors that cannot show a buffer of ours.
        self.unbuffered: set[Value] = set()
        self._numbers: dict[Hashable, int] = {}
        self._extents: list[tuple[int, int, int, int, int]] = []

    def state(self, relation: str, *row: int | str) -> None:
        self.rows[relation].append(row)

    def number(self, key: Hashable) -> int:
        """The same number for equal keys."""
        return self._numbers.setdefault(key, len(self._numbers))

    def operand(self, relation: str, op: Operation, index: int) -> None:
        """State `reads`, `writes`, `escapes` or `hands_over` of an operand."""
        self.rows[relation].append((op.id, index, op.operands[index].id))

    def write(self, op: Operation, index: int, result: Value) -> None:
        self.rows["writes"].append((op.id, index, op.operands[index].id))
        self.rows["tie"].append((op.id, index, result.id))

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

    def hand_over(self, op: Operation, index: int) -> None:
        """Someone outside gets the tensor at operand `index`, as a buffer of their own."""
        self.operand("hands_over", op, index)
        self.operand("needs_dense", op, index)

    def foreign_tensor(self, value: Value, op: Operation) -> None:
        """`value` comes from `op` as a tensor, in a buffer of which nothing is known."""
        self.borrowed(value, "unknown_op", op)
        self.state("partial", value.id, 1)
        self.unbuffered.add(value)

    def borrowed(self, value: Value, cause: str, op: Operation) -> None:
        self.state("borrowed", value.id, cause, op.id)

    def extent(self, op: Operation, index: int, box: Box) -> None:
        self._extents += [(op.id, index, axis, *ends) for axis, ends in enumerate(box) if ends]

    def unknown(self, op: Operation) -> None:
        """`op` may read, write and keep all that it is given and all that it gives."""
        leaves_region = (
            op.next is None and not op.results and op.parent_op is not self.program.ops[0]
        )
        for index, value in buffers_among(op.operands):
            is_tensor = value.type.kind == "tensor"
            if is_tensor and leaves_region and value not in self.unbuffered:
                self.operand("reads", op, index)
                self.operand("leaves_as_tensor", op, index)
            else:
                self.operand("escapes", op, index)
                self.state("opaque", op.id, value.id)
            if is_tensor:
                self.state("stays_on_tensors", op.id)
        entries = [region.blocks[0] for region in op.regions if region.blocks]
        given = [value for block in (*entries, *op.successors) for value in block.arguments]
        for _, value in buffers_among((*op.results, *given)):
            self.state("opaque", op.id, value.id)
            if value.type.kind == "tensor":
                self.foreign_tensor(value, op)
                self.state("stays_on_tensors", op.id)
            else:
                self.borrowed(value, "unknown_op", op)
        if any(has_memref(v.type) and v not in self.unbuffered for v in op.operands):
            self.unbuffered.difference_update(op.results)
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
