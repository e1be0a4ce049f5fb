"""Finds the scratch buffers that only ever hold a transpose, for which a view can stand."""

from lastuse.backend.attributes import unknown_attribute
from lastuse.backend.elementwise import ELEMENTWISE
from lastuse.backend.linalg.maps import STRUCTURED_OPS, indexing_maps, output_count
from lastuse.backend.vectorize import is_vectorizable
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import func

_VIEWS = frozenset(
    f"memref.{name}"
    for name in ("cast", "collapse_shape", "expand_shape", "reinterpret_cast", "subview")
)
_NOT_WRITING = {*ELEMENTWISE, *_VIEWS, "arith.constant", "memref.alloc", "memref.load"}
#: These bounds keep translation linear.
_MOST_USES, _FARTHEST_READ = 64, 16


def is_forwarded(op: Operation) -> bool:
    """Whether every read of what `op` transposes into would find the same in its source."""
    buffer = op.operands[-1]
    return _holds_only_transposes(buffer) and all(
        _source_is_intact(user, buffer)
        for user, index in buffer.uses
        if user.name in STRUCTURED_OPS and not _is_output(user, index)
    )


def _is_output(op: Operation, index: int) -> bool:
    return index >= len(op.operands) - output_count(op)


def _transposes(op: Operation) -> bool:
    body = op.body
    return (
        len(op.operands) == 2
        and op.operands[0].type.kind == "memref"
        and body.first is body.last
        and body.terminator.operands == body.arguments[:1]
        and all(map.is_permutation for map in indexing_maps(op))
        and not unknown_attribute(op)
    )


def _is_allocated(buffer: Value) -> bool:
    return buffer.producer is not None and buffer.producer.name == "memref.alloc"


def _holds_only_transposes(buffer: Value) -> bool:
    return (
        _is_allocated(buffer)
        and len(buffer.uses) <= _MOST_USES
        and all(
            not _is_output(user, index) or _transposes(user)
            if user.name in STRUCTURED_OPS
            else user.name == "memref.dealloc"
            for user, index in buffer.uses
        )
    )


def _root(memref: Value) -> Value:
    while memref.producer is not None and memref.producer.name in _VIEWS:
        memref = memref.producer.operands[0]
    return memref


def _source_is_intact(reader: Operation, buffer: Value) -> bool:
    """Goes back to the transpose. All that is written on the way must be other allocations."""
    written: set[Value] = set()
    op: Operation | None = reader
    for _ in range(_FARTHEST_READ):
        if op is None:
            return False
        if op.name in STRUCTURED_OPS:
            if op is not reader and op.operands[-1] is buffer:
                source = _root(op.operands[0])
                is_argument = not source.producer and source.block is _entry_of_function(op)
                is_own = _is_allocated(source) and not _holds_only_transposes(source)
                return (is_argument or is_own) and source not in written
            outputs = [_root(v) for i, v in enumerate(op.operands) if _is_output(op, i)]
            if not (is_vectorizable(op.body) and all(map(_is_allocated, outputs))):
                return False
            written.update(outputs)
        elif op.name not in _NOT_WRITING:
            return False
        op = op.previous
    return False


def _entry_of_function(op: Operation) -> Block | None:
    return next((outer.body for outer in op.ancestors() if outer.name in func.FUNCTIONS), None)
