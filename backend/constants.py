"""Decodes the attributes that hold numbers, weights included."""

from __future__ import annotations

import binascii
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from lastuse.backend.integers import wrapper
from lastuse.backend.values import BYTE, Array, Trap, dtype_of, frozen, resolve_shape, splat
from lastuse.ir.attributes import Elements, parse_attribute
from lastuse.ir.module import Weight
from lastuse.ir.syntax import split_list, unquote
from lastuse.ir.types import Type

_NUMBER = re.compile(r"true|false|-?\d[\w.+-]*")
_RESOURCE_HEADER_BYTES = 4


def decode(text: str, type: Type, weights: Mapping[str, Weight]) -> Any:
    """The value of a scalar attribute of `type`, or a read-only array for a shaped attribute."""
    if text.startswith(("dense", "sparse")):
        return frozen(_elements(parse_attribute(text), weights))
    if type.kind == "complex":
        return _numbers(re.sub(r":\s*\w+", "", text), type)[0]
    number = _NUMBER.match(text)
    if number is None:
        raise Trap(f"the value {text[:60]} is not stored in the module as numbers")
    return _number(number[0], type.element)


def _elements(elements: Elements, weights: Mapping[str, Weight]) -> Array:
    type, literal = elements.type, elements.literal
    shape = resolve_shape(type.shape, ())
    if elements.form == "sparse":
        return _sparse(literal, type, shape)
    if elements.form == "dense_resource":
        weight = weights.get(unquote(literal))
        if weight is None:
            raise Trap(
                "the weights were elided from this file, so it can be analysed but not run "
                "(dump it without --mlir-elide-elementsattrs-if-larger and "
                "--mlir-elide-resource-strings-if-larger)"
            )
        skipped = 0 if weight.inline else 2 * _RESOURCE_HEADER_BYTES
        flat = _from_hex(weight.digits[skipped:], type, math.prod(shape))
    else:
        flat = _flat(literal, type, math.prod(shape))
    return splat(flat[0], shape) if flat.size == 1 < math.prod(shape) else flat.reshape(shape)


def _sparse(literal: str, type: Type, shape: tuple[int, ...]) -> Array:
    array = np.zeros(shape, dtype_of(type))
    if literal:
        places, values = split_list(literal)
        indices = np.array(_NUMBER.findall(places), np.int64)
        rows = (
            indices.reshape(-1, len(shape)) if "[" in places else indices.repeat(len(shape))[None]
        )
        array[tuple(rows.T)] = _flat(values, type, len(rows))
    return array


def _flat(literal: str, type: Type, count: int) -> Array:
    if literal.startswith('"'):
        return _from_hex(literal[3:-1], type, count)
    return _numbers(literal, type.element)


def _from_hex(digits: memoryview | str, type: Type, count: int) -> Array:
    data = np.frombuffer(binascii.a2b_hex(digits), BYTE)
    element = type.element
    if element.text == "i1" and data.size != count:
        # Older versions of MLIR pack booleans into bits.
        bits = np.unpackbits(data, bitorder="little")
        return bits[: count if bits.size >= count else 1].astype(np.bool_)
    if element.kind == "integer" and element.width not in (8, 16, 32, 64):
        padded = np.zeros((data.size // -(-element.width // 8), 8), BYTE)
        padded[:, : -(-element.width // 8)] = data.reshape(len(padded), -1)
        return np.asarray(wrapper(element)(padded.view(np.int64)[:, 0]))
    return data.view(dtype_of(element))


def _numbers(literal: str, element: Type) -> Array:
    dtype = dtype_of(element)
    scalar = element.inner or element
    numbers = [_number(text, scalar) for text in _NUMBER.findall(literal)]
    return np.array(numbers, dtype_of(scalar)).view(dtype)


def _number(literal: str, element: Type) -> Any:
    dtype = dtype_of(element)
    if literal in ("true", "false"):
        return dtype.type(literal == "true")
    if element.kind != "float":
        value = int(literal, 16 if "0x" in literal else 10) % (1 << element.width)
        if element.width > 1 and dtype.kind == "i" and value >> (element.width - 1):
            value -= 1 << element.width
        return dtype.type(value)
    if "0x" in literal:
        return np.array(int(literal, 16), f"u{dtype.itemsize}").view(dtype)[()]
    return dtype.type(float(literal))
