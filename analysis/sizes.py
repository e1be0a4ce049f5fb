"""How large a buffer is, as far as the program's text says."""

from collections.abc import Iterator
from itertools import islice

from lastuse.ir.core import Value
from lastuse.ir.dialects import control, stream
from lastuse.ir.dialects.arith import constant_integer

# A value may have thousands of uses, and those that state a size all state the same.
_USES_CONSULTED = 32
_EDGES_FOLLOWED = 8
# No machine holds more, and tables store sizes in 64 bits.
_LARGEST = (1 << 63) - 1


def _stated_sizes(resource: Value) -> Iterator[Value]:
    """The values that the producer and the users of a stream resource give as its size."""
    users = islice(resource.uses, _USES_CONSULTED)
    sizes = (stream.result_size(resource), *(stream.operand_size(*use) for use in users))
    return (size for size in sizes if size is not None)


def byte_size(value: Value) -> int | None:
    """The bytes of a tensor, memref or stream resource. None if only a run can tell."""
    size = _resource_size(value) if value.type.kind == "resource" else value.type.byte_size
    return size if size is not None and 0 <= size <= _LARGEST else None


def _resource_size(value: Value) -> int | None:
    for _ in range(_EDGES_FOLLOWED):
        for size in _stated_sizes(value):
            if (number := constant_integer(size)) is not None:
                return number
        source = _one_source(value)
        if source is None:
            break
        value = source
    return None


def _one_source(value: Value) -> Value | None:
    op = value.producer
    if op is None or not (op.regions or op.name == "arith.select"):
        return None
    if op.name == "arith.select":
        return op.operands[1]
    if op.name not in control.CHOICES and op.name not in control.SEQUENTIAL_LOOPS:
        return None
    leaving = op.body.terminator.operands[op.name == "scf.while" :]
    return leaving[value.index] if not op.body.terminator.successors else None
