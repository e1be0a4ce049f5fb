"""Types, interned by their text: two types are equal exactly when they are the same object."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from lastuse.ir.syntax import end_of_group, is_balanced, split_list

Shape = tuple[int | None, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Type:
    """A type, taken apart as far as lastuse needs.

    `kind` is one of index, integer, float, complex, tensor, memref, vector, function, resource
    (`!stream.resource`), binding (`!iree_tensor_ext.dispatch.tensor`) and other.
    """

    text: str
    kind: str
    #: Bits of a scalar.
    width: int = 0
    #: None for a dynamic extent. Empty for scalars and for unranked types.
    shape: Shape = ()
    ranked: bool = True
    #: The element of a shaped or complex type, and the tensor of a binding.
    inner: Type | None = None
    #: Layout, memory space or encoding; a resource's lifetime; a binding's access.
    parameters: tuple[str, ...] = ()
    inputs: tuple[Type, ...] = ()
    results: tuple[Type, ...] = ()

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Type({self.text!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return parse_type, (self.text,)

    @property
    def element(self) -> Type:
        """The scalar that a shaped type or binding holds; a scalar is its own element."""
        return self.inner.element if self.inner and self.kind != "complex" else self

    @property
    def is_shaped(self) -> bool:
        return self.kind in ("tensor", "memref", "vector")

    @property
    def is_static(self) -> bool:
        return self.ranked and None not in self.shape

    @property
    def byte_size(self) -> int | None:
        """Bytes of storage, each element rounded up to whole bytes; None if not known."""
        if not self.is_static or not self.element.width:
            return None
        return math.prod(extent or 0 for extent in self.shape) * -(-self.element.width // 8)


@cache
def parse_type(text: str) -> Type:
    """Return the type that `text` spells. What is not understood has the kind `other`."""
    if text != text.strip():
        return parse_type(text.strip())
    for pattern, build in _FORMS:
        if match := pattern.fullmatch(text):
            return build(match)
    return Type(text, "other")


def is_well_formed(type: Type) -> bool:
    """Whether the text is a name with an optional `<...>`, or a function type of such."""
    if type.kind == "function":
        return all(map(is_well_formed, type.inputs + type.results))
    name = re.match(r"[!A-Za-z_][\w$.]*", type.text)
    rest = type.text[name.end() :] if name else "?"
    return not rest or (rest[0] == "<" and is_balanced(rest) and end_of_group(rest, 0) == len(rest))


def shaped_type(kind: str, shape: Iterable[int | None], element: Type, *parameters: str) -> Type:
    """Return a ranked tensor, memref or vector type."""
    extents = "".join(f"{'?' if extent is None else extent}x" for extent in shape)
    return parse_type(f"{kind}<{', '.join((extents + element.text, *parameters))}>")


def function_type(inputs: Sequence[Type], results: Sequence[Type]) -> Type:
    return parse_type(signature_text(inputs, results))


def signature_text(inputs: Sequence[Type], results: Sequence[Type]) -> str:
    returned = ", ".join([result.text for result in results])
    if len(results) != 1 or results[0].kind == "function":
        returned = f"({returned})"
    return f"({', '.join([argument.text for argument in inputs])}) -> {returned}"


def _shaped(match: re.Match[str]) -> Type:
    extents = re.findall(r"\d+|[?*]", match["shape"])
    element, *parameters = split_list(match["rest"]) or [""]
    ranked = extents != ["*"]
    shape = tuple(int(e) if e.isdigit() else None for e in extents) if ranked else ()
    return Type(
        match.string, match["kind"], 0, shape, ranked, parse_type(element), tuple(parameters)
    )


def _binding(match: re.Match[str]) -> Type:
    inner = parse_type(match[2])
    return Type(match.string, "binding", 0, inner.shape, inner.ranked, inner, (match[1],))


def _complex(match: re.Match[str]) -> Type:
    part = parse_type(match[1])
    return Type(match.string, "complex", 2 * part.width, inner=part)


def _function(match: re.Match[str]) -> Type:
    text = match.string
    end = end_of_group(text, 0)
    arrow, _, returned = (part.strip() for part in text[end:].partition("->"))
    if end < 0 or arrow or not returned:
        return Type(text, "other")
    if returned.startswith("(") and end_of_group(returned, 0) != len(returned):
        return Type(text, "other")
    results = split_list(returned[1:-1]) if returned.startswith("(") else [returned]
    inputs = tuple(map(parse_type, split_list(text[1 : end - 1])))
    return Type(text, "function", inputs=inputs, results=tuple(map(parse_type, results)))


_BUILDERS: dict[str, Callable[[re.Match[str]], Type]] = {
    r"\(.*": _function,
    r"index": lambda m: Type(m.string, "index", 64),
    r"[su]?i(\d{1,8})": lambda m: Type(m.string, "integer", int(m[1])),
    r"(?:b|t)?f(\d{1,3})(?:E\w+)?": lambda m: Type(m.string, "float", int(m[1])),
    r"(?P<kind>tensor|memref|vector)<\s*(?P<shape>(?:(?:\d{1,19}|[?*]|\[\d{1,19}\])\s*x\s*)*)"
    r"(?P<rest>.+)>": _shaped,
    r"complex<(\w+)>": _complex,
    r"!stream\.resource<(.+)>": lambda m: Type(m.string, "resource", parameters=(m[1],)),
    r"!(?:iree_tensor_ext|flow)\.dispatch\.tensor<(\w+):(.+)>": _binding,
}
_FORMS = [(re.compile(pattern, re.DOTALL), build) for pattern, build in _BUILDERS.items()]

INDEX = parse_type("index")
BOOL = parse_type("i1")
