"""Affine expressions, maps and integer sets."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyparsing as pp

from lastuse.ir.syntax import IDENTIFIER


@dataclass(frozen=True, slots=True)
class Dim:
    index: int

    def __str__(self) -> str:
        return f"d{self.index}"


@dataclass(frozen=True, slots=True)
class Sym:
    index: int

    def __str__(self) -> str:
        return f"s{self.index}"


@dataclass(frozen=True, slots=True)
class Binary:
    """`operator` is a key of OPERATORS. Subtraction is addition of a product with -1."""

    operator: str
    left: Expression
    right: Expression

    def __str__(self) -> str:
        return f"({self.left} {self.operator} {self.right})"


Expression = int | Dim | Sym | Binary

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda left, right: -(-left // right),
    "mod": operator.mod,
}


def evaluate(expression: Expression, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
    """Return the value of `expression`, on integers or on arrays of them."""
    match expression:
        case Dim(index):
            return dims[index]
        case Sym(index):
            return symbols[index]
        case Binary(name, left, right):
            return OPERATORS[name](evaluate(left, dims, symbols), evaluate(right, dims, symbols))
    return expression


def subexpressions(expression: Expression) -> Iterator[Expression]:
    yield expression
    if isinstance(expression, Binary):
        yield from subexpressions(expression.left)
        yield from subexpressions(expression.right)


def _header(dims: int, symbols: int) -> str:
    text = f"({', '.join(f'd{i}' for i in range(dims))})"
    return f"{text}[{', '.join(f's{i}' for i in range(symbols))}]" if symbols else text


@dataclass(frozen=True, slots=True)
class AffineMap:
    dims: int
    symbols: int
    results: tuple[Expression, ...]

    def __str__(self) -> str:
        results = ", ".join(map(str, self.results))
        return f"affine_map<{_header(self.dims, self.symbols)} -> ({results})>"

    def apply(self, operands: Sequence[Any]) -> list[Any]:
        """Evaluate on the dimensions followed by the symbols."""
        return [evaluate(result, operands, operands[self.dims :]) for result in self.results]

    @property
    def is_permutation(self) -> bool:
        every_dim = {Dim(index) for index in range(self.dims)}
        return len(self.results) == self.dims and set(self.results) == every_dim


@dataclass(frozen=True, slots=True)
class IntegerSet:
    """Each constraint is an expression, and whether it must equal zero or be at least zero."""

    dims: int
    symbols: int
    constraints: tuple[tuple[Expression, bool], ...]

    def __str__(self) -> str:
        tests = ", ".join(f"{e} {'==' if equal else '>='} 0" for e, equal in self.constraints)
        return f"affine_set<{_header(self.dims, self.symbols)} : ({tests})>"

    def contains(self, operands: Sequence[int]) -> bool:
        values = ((evaluate(e, operands, operands[self.dims :]), eq) for e, eq in self.constraints)
        return all(value == 0 if equal else value >= 0 for value, equal in values)


def parse_affine(text: str) -> AffineMap | IntegerSet:
    """Read `affine_map<...>` or `affine_set<...>`. Raises ValueError if it is malformed."""
    try:
        kind, dims, symbols, items = _grammar().parse_string(text, parse_all=True).as_list()
    except pp.ParseBaseException as error:
        raise ValueError(f"malformed affine map or set: {error.msg}") from None
    names: dict[str, Expression] = {name: Dim(i) for i, name in enumerate(dims)}
    names |= {name: Sym(i) for i, name in enumerate(symbols)}
    if kind == "affine_map":
        return AffineMap(len(dims), len(symbols), tuple(_build(item, names) for item in items))
    constraints = []
    for left, relation, right in items:
        greater, lesser = (right, left) if relation == "<=" else (left, right)
        difference = greater if lesser == [["0"]] else [greater, "-", lesser]
        constraints.append((_build(difference, names), relation == "=="))
    return IntegerSet(len(dims), len(symbols), tuple(constraints))


def _negate(expression: Expression) -> Expression:
    return -expression if isinstance(expression, int) else Binary("*", expression, -1)


def _build(tree: Any, names: dict[str, Expression]) -> Expression:
    if isinstance(tree, str):
        if not tree.isdigit() and tree not in names:
            raise ValueError(f"undeclared name {tree} in an affine expression")
        return int(tree) if tree.isdigit() else names[tree]
    if tree[0] == "-":
        return _negate(_build(tree[1], names))
    result = _build(tree[0], names)
    for name, operand in zip(tree[1::2], tree[2::2], strict=True):
        right = _build(operand, names)
        result = Binary("+", result, _negate(right)) if name == "-" else Binary(name, result, right)
    return result


@cache
def _grammar() -> pp.ParserElement:
    def listed(opening: str, item: pp.ParserElement, closing: str) -> pp.ParserElement:
        items = pp.Opt(pp.DelimitedList(item))
        return pp.Group(pp.Suppress(opening) + items + pp.Suppress(closing))

    name = pp.Regex(IDENTIFIER)
    total, atom = pp.Forward(), pp.Forward()
    atom <<= pp.Regex(rf"\d+|{IDENTIFIER}") | pp.Group("-" + atom) | listed("(", total, ")")
    product = pp.Group(atom + (pp.Regex(r"\*|floordiv\b|ceildiv\b|mod\b") + atom)[...])
    total <<= pp.Group(product + (pp.Regex(r"[+-]") + product)[...])
    no_symbols = pp.Group(pp.Empty())
    header = pp.Suppress("<") + listed("(", name, ")") + (listed("[", name, "]") | no_symbols)
    constraint = pp.Group(total + pp.Regex(r"[<>=]=") + total)
    affine_map = pp.Literal("affine_map") + header + pp.Suppress("->") + listed("(", total, ")")
    affine_set = pp.Literal("affine_set") + header + pp.Suppress(":") + listed("(", constraint, ")")
    return (affine_map | affine_set) + pp.Suppress(">")
