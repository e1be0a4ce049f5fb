"""The code that a `stream.async.dispatch` runs, and how it touches its bindings."""

from collections.abc import Iterator
from typing import NamedTuple

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import flow, linalg, stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.dialects.bounds import slice_bounds
from lastuse.ir.ops import record_of
from lastuse.ir.ops.record import stored
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.types import Type

SUBSPAN = "stream.binding.subspan"
_ORDINAL = "iree_tensor_ext.dispatch.workload.ordinal"


_MOST_ROW_LOADS = 8


class RowLoad(NamedTuple):
    """A load that stays within some rows of its binding, which are contiguous."""

    load: Operation
    #: The first row: a number, or an argument of the kernel.
    start: int | Value
    rows: int
    row_bytes: int


class Paste(NamedTuple):
    """All that a kernel does is to store one argument in a part of another."""

    source: int
    target: int
    store: Operation
    #: The argument that each dynamic offset is.
    offsets: list[int]


class Kernel:
    """A function with an argument for each operand of its dispatch, then each untied result."""

    def __init__(self, function: Operation) -> None:
        self.function = function

    @property
    def executable(self) -> Operation:
        return next(op for op in self.function.ancestors() if op.name == "stream.executable")

    def binding(self, position: int) -> Value | None:
        """The tensor that argument `position` is seen as, if just one, from its start."""
        users = [user for user, _ in self.function.body.arguments[position].uses]
        if len(users) != 1 or users[0].name != SUBSPAN or users[0].result.type.kind != "binding":
            return None
        return users[0].result if constant_integer(users[0].operands[1]) == 0 else None

    def could_reuse(self, read: int, written: int) -> bool:
        """Whether argument `written` could be the storage of argument `read`."""
        load, store = self._sole_access(read, flow.LOAD), self._sole_access(written, flow.STORE)
        if load is None or store is None or load.segments()[1] != store.segments()[2]:
            return False
        if load.operands[0].type.inner is not store.operands[1].type.inner:
            return False
        value, type = store.operands[0], load.result.type
        loop = value.producer
        is_plain = value.type is type and not type.parameters and type.element.width >= 8
        if not is_plain or loop is None or loop.name != linalg.GENERIC:
            return False
        # What feeds another op may be computed again in each tile of that op.
        if any(user.name != flow.STORE for result in loop.results for user, _ in result.uses):
            return False
        if len(value.uses) > 1:
            return False
        inputs = len(loop.segments()[0])
        target = inputs + value.index
        return target in stored(loop, record_of(loop).replaces) and all(
            user is loop and index < inputs and linalg.in_step(loop, index, target)
            for user, index in load.result.uses
        )

    def _sole_access(self, position: int, name: str) -> Operation | None:
        binding = self.binding(position)
        users = [user for user, _ in binding.uses] if binding else []
        is_sole = len(users) == 1 and users[0].name == name and flow.covers_binding(users[0])
        return users[0] if is_sole else None

    def replaced_bytes(self, position: int) -> int | None:
        """The constant size of an argument, if all that is done is to store it whole."""
        store = self._sole_access(position, flow.STORE)
        tensor = store.operands[1].type.inner if store else None
        return tensor.byte_size if tensor and _has_whole_bytes(tensor) else None

    def row_loads(self, position: int) -> list[RowLoad]:
        """All that is done with an argument, if that is to load at most half of its rows."""
        binding = self.binding(position)
        tensor = binding.type.inner if binding and flow.access(binding) == "readonly" else None
        if binding is None or tensor is None or not _has_plain_rows(tensor):
            return []
        found = []
        for load, _ in binding.uses:
            if load.name != flow.LOAD:
                return []
            start, rows, stride = (column[0] for column in slice_bounds(load))
            start = _unmarked(start) if isinstance(start, Value) else start
            is_known = isinstance(start, int) or start.owner is self.function.body
            if not (is_known and isinstance(rows, int) and stride == 1):
                return []
            found.append(
                RowLoad(load, start, rows, (tensor.byte_size or 0) // (tensor.shape[0] or 1))
            )
        is_few = 2 * sum(each.rows for each in found) <= (tensor.shape[0] or 0)
        return found if is_few and len(found) <= _MOST_ROW_LOADS else []

    def selection(self) -> tuple[int, int, int] | None:
        """If all that it does is to give one of two whole arguments: the condition, and those."""
        loops = [op for op in self.function.body if op.regions]
        if len(loops) != 1 or loops[0].name != linalg.GENERIC or len(loops[0].results) != 1:
            return None
        loop = loops[0]
        chosen = loop.body.terminator.operands[0].producer
        if chosen is None or chosen.name != "arith.select":
            return None
        if any(element.owner is not loop.body for element in chosen.operands):
            return None
        condition, *sides = (loop.operands[element.index] for element in chosen.operands)
        arguments = self.function.body.arguments
        loads = {
            load.result: at
            for at in range(len(arguments))
            if (load := self._sole_access(at, flow.LOAD))
        }
        positions = [
            loads[it]
            for it in sides
            if it in loads and self.could_reuse(loads[it], len(arguments) - 1)
        ]
        is_selection = condition.owner is self.function.body and len(positions) == 2
        return (condition.index, positions[0], positions[1]) if is_selection else None

    def paste(self) -> Paste | None:
        body = self.function.body
        stores = [op for op in body if op.name == flow.STORE]
        positions = {self.binding(it.index): it.index for it in body.arguments}
        if len(stores) != 1 or (load := stores[0].operands[0].producer) is None:
            return None
        _, (target,), dims, offsets, sizes, strides = stores[0].segments()
        source = positions.get(load.operands[0]) if load.name == flow.LOAD else None
        if (
            source is None
            or self._sole_access(source, flow.LOAD) is None
            or dims
            or sizes
            or strides
        ):
            return None
        offsets = list(map(_unmarked, offsets))
        if target not in positions or any(it.owner is not body for it in offsets):
            return None
        return Paste(source, positions[target], stores[0], [it.index for it in offsets])

    def could_store_as(self, type: Type) -> bool:
        """Whether it makes its one result by elements, and could store them as a `type`."""
        body = self.function.body
        store = self._sole_access(len(body.arguments) - 1, flow.STORE)
        loop = store.operands[0].producer if store else None
        if loop is None or loop.name != linalg.GENERIC or len(loop.results) != 1:
            return False
        made, others = loop.result.type, [op for op in body if op is not loop]
        if any(op.name.startswith(("linalg.", "iree_linalg_ext.")) or op.regions for op in others):
            return False
        if "reduction" in (loop.attr_text("iterator_types") or "") or not _has_plain_rows(type):
            return False
        if made is type:
            return True
        # IREE has flattened the loop. It can have any shape, if nothing depends on the indices.
        tensors = [value for op in body for value in op.results if value.type.kind == "tensor"]
        last = len(loop.operands) - 1
        return (
            (made.element, made.byte_size) == (type.element, type.byte_size)
            and all(op.name != "linalg.index" for op in loop.walk())
            and all(_is_operand_in_step(it, loop, last) for it in tensors if it is not loop.result)
        )

    def racing_loads(self, position: int) -> list[Operation]:
        """The loads of an argument that may see what this dispatch stores to it."""
        binding = self.binding(position)
        users = [user for user, _ in binding.uses] if binding else []
        stores = [user for user in users if user.name == flow.STORE]
        loads = (user for user in users if user.name == flow.LOAD)
        return [load for load in loads if any(_races(load, store) for store in stores)]


def kernel_of(dispatch: Operation, symbols: SymbolTables) -> Kernel | None:
    """None if the dispatch may run one of several, or its code is not to be seen."""
    entry_points = dispatch.attr("entry_points", ())
    export = symbols.lookup(dispatch, entry_points[0]) if len(entry_points) == 1 else None
    if export is None or export.name != "stream.executable.export":
        return None
    inner = next((op for op in export.block if op.name == "builtin.module"), None)
    function = symbols.members(inner).get(export.attr("function_ref").path[0]) if inner else None
    if function is None or len(function.regions[0].blocks) != 1:
        return None
    arguments = len(dispatch.segments()[1]) + len(dispatch.results) - len(stream.ties(dispatch))
    return Kernel(function) if len(function.body.arguments) == arguments else None


def result_positions(dispatch: Operation) -> dict[Value, int]:
    """The argument of the kernel that each untied result of a dispatch is."""
    tied = stream.ties(dispatch)
    untied = (result for result in dispatch.results if result.index not in tied)
    return {result: at for at, result in enumerate(untied, len(dispatch.segments()[1]))}


def _unmarked(index: Value) -> Value:
    marker = index.producer
    return marker.operands[0] if marker and marker.name == _ORDINAL else index


def _is_operand_in_step(tensor: Value, loop: Operation, output: int) -> bool:
    """Whether `tensor` is a scalar, or all of a binding or new, and only `loop` steps over it."""
    maker = tensor.producer
    assert maker is not None
    if maker.name == flow.LOAD:
        is_whole = flow.covers_binding(maker) and len(maker.operands[0].uses) == 1
    else:
        is_whole = maker.name == "tensor.empty"
    return not tensor.type.shape or (
        is_whole
        and tensor.type.shape == loop.result.type.shape
        and all(
            user is loop and (at == output or linalg.in_step(loop, at, output))
            for user, at in tensor.uses
        )
    )


def _has_whole_bytes(tensor: Type) -> bool:
    return tensor.element.width in (8, 16, 32, 64, 128) and not tensor.parameters


def _has_plain_rows(tensor: Type) -> bool:
    return bool(tensor.shape and tensor.byte_size and _has_whole_bytes(tensor))


def _races(load: Operation, store: Operation) -> bool:
    axes = list(zip(*(zip(*slice_bounds(op), strict=True) for op in (load, store)), strict=True))
    if any(_are_apart(*axis) or _are_apart(*axis[::-1]) for axis in axes):
        return False
    # Along an axis of one element, the two are the same place or do not meet.
    is_aligned = all(read == written or read[1] == written[1] == 1 for read, written in axes)
    if is_aligned and _stays_in_step(load.result):
        return False
    # One element is stored once, after all that it is computed from has been read.
    is_single = all(written[1] == 1 for _, written in axes)
    return not is_single or any(
        it.name == flow.STORE and it is not store for it in _users(load.result)
    )


def _are_apart(first: tuple[int | Value, ...], second: tuple[int | Value, ...]) -> bool:
    offset, size, stride = first
    if not (isinstance(offset, int) and isinstance(size, int) and isinstance(stride, int)):
        return False
    return isinstance(second[0], int) and stride > 0 and offset + (size - 1) * stride < second[0]


def _stays_in_step(tensor: Value) -> bool:
    """Whether each element of `tensor` bears only on the same element of what is stored."""
    for user, index in tensor.uses:
        first_output = len(user.operands) - len(user.results)
        if user.name in (flow.STORE, "tensor.dim") or _is_destination(user, index):
            continue
        # IREE keeps a boolean in a byte, and converts the whole tensor before and after.
        if user.name in ("arith.trunci", "arith.extui") and _stays_in_step(user.result):
            continue
        outputs = range(first_output, len(user.operands))
        if not linalg.has_destinations(user) or not all(map(_stays_in_step, user.results)):
            return False
        if not all(linalg.in_step(user, index, output) for output in outputs):
            return False
    return True


def _is_destination(op: Operation, index: int) -> bool:
    """An op knows how to overwrite its own destination."""
    if op.name.startswith(("linalg.", "iree_linalg_ext.")):
        return index >= len(op.operands) - len(op.results)
    return (op.name in ("tensor.insert", "tensor.insert_slice") and index == 1) or op.name in (
        "scf.for",
        "scf.forall",
    )


def _users(value: Value) -> Iterator[Operation]:
    """All that `value` bears on."""
    pending, seen = [value], set()
    while pending:
        for user, _ in pending.pop().uses:
            for op in (user, *user.ancestors()):
                if op not in seen:
                    seen.add(op)
                    pending += op.results
                    yield op
