"""Attributes stay text, and become Python values once, when first asked for."""

from __future__ import annotations

import re
import struct
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from lastuse.ir.affine import parse_affine
from lastuse.ir.syntax import (
    IDENTIFIER,
    STRING,
    SUFFIX_IDENTIFIER,
    end_of_group,
    quote_if_needed,
    split_list,
    unquote,
)
from lastuse.ir.types import Type, parse_type

#: How `static_offsets`, `static_sizes` and the like say "see the operands".
DYNAMIC = -(2**63)

# Bounded, because a batch worker sees the attributes of thousands of files. A program with more
# attributes than this has each parsed anew by every walk.
_CACHED = 1 << 19
_ENTRY = re.compile(rf"({STRING}|{IDENTIFIER})\s*(?:=\s*(.+))?", re.DOTALL)
# The properties of a slice, which differ from op to op.
_ARRAY_ENTRY = re.compile(rf"({IDENTIFIER}) = (array<i\d++(?:: -?\d++(?:, -?\d++)*+)?>)")
_ARRAYS = re.compile(rf"(?:{_ARRAY_ENTRY.pattern}(?:, (?!\Z)|\Z))++")
_SYMBOL = rf"@({STRING}|{SUFFIX_IDENTIFIER})"


@dataclass(frozen=True, slots=True)
class Symbol:
    """A reference such as `@executable::@export`."""

    path: tuple[str, ...]

    def __str__(self) -> str:
        return "::".join(f"@{quote_if_needed(name)}" for name in self.path)


@dataclass(frozen=True, slots=True)
class Elements:
    """A `dense`, `dense_resource` or `sparse` constant, with the text between its `<` and `>`.

    For `dense_resource`, that text is a key of `Module.weights`, unless the data was elided.
    """

    form: str
    literal: str
    type: Type

    @property
    def is_splat(self) -> bool:
        return self.form == "dense" and self.literal[:1] not in ("[", '"', "")


@dataclass(frozen=True, slots=True)
class DialectAttribute:
    """`#name<body>`, such as `#linalg.iterator_type<parallel>`."""

    name: str
    body: str


@lru_cache(_CACHED)
def entries(text: str) -> Mapping[str, str]:
    """Return the text of each attribute in a dictionary's body. Unit attributes read `unit`."""
    if _ARRAYS.fullmatch(text):
        pairs = _ARRAY_ENTRY.findall(text)
        return MappingProxyType({sys.intern(name): sys.intern(array) for name, array in pairs})
    found = {}
    for item in split_list(text):
        entry = _ENTRY.fullmatch(item)
        if entry is None:
            raise ValueError(f"malformed attribute {item[:60]!r}")
        found[sys.intern(unquote(entry[1]))] = sys.intern(entry[2] or "unit")
    return MappingProxyType(found)


@lru_cache(_CACHED)
def symbols_in(text: str) -> tuple[Symbol, ...]:
    """Return each symbol reference that the text of some attributes holds, however deep."""
    references = re.finditer(rf"{STRING}|{_SYMBOL}(?:::{_SYMBOL})*", text)
    return tuple(parse_attribute(found[0]) for found in references if found[1])


def dictionary_body(attributes: Mapping[str, str]) -> str:
    """The inverse of `entries`."""
    return ", ".join(
        quote_if_needed(name) if text == "unit" else f"{quote_if_needed(name)} = {text}"
        for name, text in sorted(attributes.items())
    )


def array_text(numbers: Iterable[int], element: str = "i64") -> str:
    """Spell a dense array such as `operandSegmentSizes` or `static_offsets`."""
    listed = ", ".join(map(str, numbers))
    return f"array<{element}: {listed}>" if listed else f"array<{element}>"


@lru_cache(_CACHED)
def parse_attribute(text: str) -> Any:
    """Return the Python value of an attribute.

    Numbers, booleans and strings give themselves, `unit` gives True, arrays give tuples and
    dictionaries give mappings. The rest give a Symbol, Elements, AffineMap, IntegerSet,
    DialectAttribute or Type.
    """
    for pattern, build in _FORMS:
        if match := pattern.fullmatch(text.lstrip()):
            return build(match)
    return parse_type(text)


def parse_number(literal: str, kind: Type) -> int | float:
    """Return a scalar literal of type `kind`. A hexadecimal float gives its bits."""
    if literal in ("true", "false"):
        return literal == "true"
    if "0x" not in literal:
        return float(literal) if kind.kind == "float" or "." in literal else int(literal)
    bits = int(literal, 16)
    if kind.kind != "float":
        return bits
    if bits >> kind.width:
        raise ValueError(f"{literal[:40]} does not fit in {kind}")
    if kind.text == "bf16":
        return float(struct.unpack("<f", struct.pack("<I", bits << 16))[0])
    code = {"f16": "<e", "f32": "<f", "f64": "<d"}.get(kind.text)
    if code is None:
        raise ValueError(f"hexadecimal literals of type {kind} are not supported")
    return float(struct.unpack(code, bits.to_bytes(kind.width // 8, "little"))[0])


def _array(match: re.Match[str]) -> tuple[int | float, ...]:
    kind = parse_type(match[1])
    return tuple(parse_number(item.strip(), kind) for item in match[2].split(",") if item.strip())


def _elements(match: re.Match[str]) -> Elements:
    text = match.string
    end = end_of_group(text, match.end(1))
    literal = text[match.end(1) + 1 : end - 1].strip()
    return Elements(match[1], literal, parse_type(text[end:].lstrip(" :")))


def _dialect_attribute(match: re.Match[str]) -> DialectAttribute:
    text, start = match.string, match.end(1)
    has_body = text[start : start + 1] == "<"
    return DialectAttribute(match[1], text[start + 1 : end_of_group(text, start) - 1] * has_body)


_BUILDERS: dict[str, Callable[[re.Match[str]], Any]] = {
    r"array<\s*(\w+)\s*:?(.*)>": _array,
    r"(-?\d[\w.+-]*)(?:\s*:\s*(\w+))?": lambda m: parse_number(m[1], parse_type(m[2] or "i64")),
    r"true|false|unit": lambda m: m[0] != "false",
    rf"({STRING})(?:\s*:.*)?": lambda m: unquote(m[1]),
    r"@.*": lambda m: Symbol(tuple(map(unquote, re.findall(_SYMBOL, m[0])))),
    r"\[(.*)\]": lambda m: tuple(map(parse_attribute, split_list(m[1]))),
    r"\{(.*)\}": lambda m: MappingProxyType(
        {name: parse_attribute(text) for name, text in entries(m[1]).items()}
    ),
    r"affine_(?:map|set)\b.*": lambda m: parse_affine(m[0]),
    r"(dense|dense_resource|sparse)<.*": _elements,
    r"#([\w$.]+).*": _dialect_attribute,
}
_FORMS = [(re.compile(pattern, re.DOTALL), build) for pattern, build in _BUILDERS.items()]
