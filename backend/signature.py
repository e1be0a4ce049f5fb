"""What the entry function takes, and seeded random values for it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lastuse.backend.heap import Heap
from lastuse.backend.integers import wrapper
from lastuse.backend.limits import Limits
from lastuse.backend.values import Array, Trap, dtype_of
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func, stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.module import Module
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.types import Type, parse_type, shaped_type
from lastuse.support.errors import LastuseError, Place

HANDLES = ("!hal.device", "!hal.fence", "!stream.timepoint")
_IMPORTS = {"stream.tensor.import": "result_encoding", "hal.tensor.import": "target_encoding"}
#: Every dynamic extent of a random input. Random integers are below it, so they can be indices.
_EXTENT = 4
_RESOURCE_BYTES = 64
_PIECE = 1 << 20


class Parameter(NamedTuple):
    value: Value
    #: The type of the data. None for a resource, and for a buffer view that nothing describes.
    type: Type | None


def find_entry(module: Module, entry: str) -> Operation:
    """The host function of that name, in the module or in a module inside it."""
    ops = module.root.walk(func.FUNCTIONS | func.EXECUTABLES)
    functions = [op for op in ops if op.name in func.FUNCTIONS and func.has_body(op)]
    named = [op for op in functions if op.attr("sym_name") == entry.removeprefix("@")]
    if named:
        return next((op for op in named if op.parent_op is module.root), named[0])
    public = [func.function_name(op) for op in functions if func.is_public(op)]
    advice = f"choose one of {', '.join(public[:10])} with --entry" if public else "none is public"
    raise LastuseError(f"there is no function @{entry} to run; {advice}", Place(module.source.name))


def parameters(function: Operation) -> list[Parameter]:
    """The arguments that need an input. Fences, devices and timepoints need none."""
    symbols, found = SymbolTables(), []
    for value in function.body.arguments:
        if value.type.text.startswith("!hal.buffer"):
            found.append(Parameter(value, _imported_type(value, symbols)))
        elif value.type.text not in HANDLES:
            found.append(Parameter(value, None if value.type.kind == "resource" else value.type))
    return found


def _imported_type(view: Value, symbols: SymbolTables) -> Type | None:
    pending, seen, asserted = [view], {view}, None
    while pending:
        for user, index in pending.pop().uses:
            if user.name in _IMPORTS:
                encoding: Type = user.attr(_IMPORTS[user.name])
                return encoding
            if user.name == "hal.buffer_view.assert":
                asserted = _asserted_type(user)
            callee = symbols.lookup(user, user.attr("callee")) if user.name in func.CALLS else None
            if callee and func.has_body(callee) and callee.body.arguments[index] not in seen:
                pending.append(callee.body.arguments[index])
                seen.add(pending[-1])
    return asserted


def _asserted_type(assertion: Operation) -> Type | None:
    """A tensor of which only the shape is used is asserted, but never imported."""
    _, element, _, *extents = assertion.operands
    if element.producer is None or element.producer.name != "hal.element_type":
        return None
    return shaped_type("tensor", map(constant_integer, extents), element.producer.attr("type"))


def random_inputs(
    module: Module, entry: str = "main", seed: int = 0, limits: Limits = Limits()
) -> list[Array]:
    """Inputs for `entry`: floats between -1 and 1, and small integers that are not negative."""
    function, generator = find_entry(module, entry), np.random.default_rng(seed)
    listed = parameters(function)
    sizes = {_size_operand(p.value) for p in listed if p.value.type.kind == "resource"}
    inputs, heap = [], Heap(limits.memory_bytes)
    for position, (value, type) in enumerate(listed):
        try:
            array = _random_array(type or _stand_in_type(value), generator, heap)
            if value in sizes:
                array[...] = _RESOURCE_BYTES
            elif any(_must_not_be_zero(user.name, index) for user, index in value.uses):
                array[array == 0] = 1
            inputs.append(array)
        except (Trap, MemoryError, ValueError) as fault:
            raise module.error(function, f"no random value for arg{position}: {fault}") from None
    return inputs


def _must_not_be_zero(user: str, operand: int) -> bool:
    if user == "scf.for":
        return operand == 2
    return (
        operand == 1 and user.startswith(("arith.", "index.")) and ("div" in user or "rem" in user)
    )


def _size_operand(resource: Value) -> Value | None:
    """The size that some user states for a resource."""
    for user, index in resource.uses:
        if user.name in stream.DISPATCHES or user.name in stream.REGIONS:
            return next(
                binding.size for binding in stream.bindings(user) if binding.operand == index
            )
        following = user.operands[index + 1 : index + 2]
        if user.name.startswith("stream.") and following and following[0].type.kind == "index":
            return following[0]
    return None


def _stand_in_type(value: Value) -> Type:
    if value.type.kind != "resource":
        asked = [user.attr("index") for user, _ in value.uses if user.name == "hal.buffer_view.dim"]
        return shaped_type("tensor", [None] * (max(asked, default=0) + 1), parse_type("f32"))
    stated = _size_operand(value)
    size = constant_integer(stated) if stated else None
    return shaped_type("tensor", [_RESOURCE_BYTES if size is None else size], parse_type("ui8"))


def _random_array(type: Type, generator: np.random.Generator, heap: Heap) -> Array:
    element = type.element
    shape = [_EXTENT if n is None else n for n in (type.shape if type.ranked else [None])]
    array = heap.empty(shape, dtype_of(type))
    # In pieces, because the generator's own numbers are up to eight times as wide.
    for start in range(0, array.size, _PIECE):
        piece = array.reshape(-1)[start : start + _PIECE]
        if element.kind in ("integer", "index"):
            piece[...] = wrapper(element)(generator.integers(0, _EXTENT, piece.size))
        elif element.kind == "complex":
            piece.real, piece.imag = generator.uniform(-1, 1, (2, piece.size))
        else:
            piece[...] = generator.uniform(-1, 1, piece.size)
    return array
