"""Index arithmetic as sums of unknowns with constant factors, so that indices can be compared."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from lastuse.ir.affine import OPERATORS, AffineMap, Binary, Dim, Expression, Sym
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.types import INDEX

#: Each unknown with its factor. An unknown is a Value, or the number of a term that is not linear.
Terms = frozenset[tuple[Hashable, int]]

# Longer sums, and numbers that could wrap, stay unknowns.
_MOST_TERMS = 8
_LARGEST = 1 << 40
_ARITHMETIC = {
    "arith.addi": Binary("+", Dim(0), Dim(1)),
    "arith.muli": Binary("*", Dim(0), Dim(1)),
    "arith.subi": Binary("+", Dim(0), Binary("*", Dim(1), -1)),
}


class Formula(NamedTuple):
    """An affine expression of `operands`, of which the first `dims` are dimensions."""

    expression: Expression
    operands: Sequence[Value] = ()
    dims: int = 0

    @staticmethod
    def of(value: Value | int) -> Formula:
        return Formula(value) if isinstance(value, int) else Formula(Dim(0), (value,), 1)

    @staticmethod
    def each(map: AffineMap, operands: Sequence[Value]) -> list[Formula]:
        return [Formula(result, operands, map.dims) for result in map.results]


class Linear(NamedTuple):
    terms: Terms = frozenset()
    constant: int = 0

    def plus(self, other: Linear, factor: int = 1) -> Linear:
        """This sum, and `factor` times the other."""
        constant = self.constant + factor * other.constant
        if not other.terms:
            return Linear(self.terms, constant)
        factors = dict(self.terms)
        for unknown, times in other.terms:
            factors[unknown] = factors.get(unknown, 0) + factor * times
        return Linear(frozenset(term for term in factors.items() if term[1]), constant)

    def shifted(self, amount: int) -> Linear:
        return Linear(self.terms, self.constant + amount)

    def end_of(self, count: Linear, step: int) -> Linear:
        """Just past the last of `count` indices that start here."""
        return self.plus(count, step) if step == 1 else self.plus(count, step).shifted(1 - step)

    def substituted(self, unknown: Hashable, replacement: Linear) -> Linear:
        factor = dict(self.terms)[unknown]
        return Linear(self.terms - {(unknown, factor)}, self.constant).plus(replacement, factor)

    @property
    def is_small(self) -> bool:
        numbers = (self.constant, *(factor for _, factor in self.terms))
        return len(self.terms) <= _MOST_TERMS and max(map(abs, numbers)) < _LARGEST


class Sums:
    """The sum that each value of a program stands for. Equal sums mean equal values."""

    def __init__(self, ops: Iterable[Operation]) -> None:
        self._known: dict[Value, Linear] = {}
        self._nonlinear: dict[tuple[str, Linear, Linear], int] = {}
        for op in ops:
            if op.name == "affine.apply":
                found = self.of_formula(Formula.each(op.attr("map"), op.operands)[0])
            elif op.name in _ARITHMETIC and op.result.type is INDEX:
                found = self.of_formula(Formula(_ARITHMETIC[op.name], op.operands, 2))
            else:
                continue
            if found.is_small:
                self._known[op.result] = found

    def of(self, value: Value) -> Linear:
        if value not in self._known:
            number = constant_integer(value) if value.type.width > 1 else None
            is_known = number is not None and abs(number) < _LARGEST
            self._known[value] = Linear(constant=number or 0) if is_known else _unknown(value)
        return self._known[value]

    def of_all(self, entries: Iterable[Value | int]) -> tuple[Linear, ...]:
        return tuple([_number(it) if isinstance(it, int) else self.of(it) for it in entries])

    def of_formula(self, formula: Formula) -> Linear:
        match formula.expression:
            case Dim(index):
                return self.of(formula.operands[index])
            case Sym(index):
                return self.of(formula.operands[formula.dims + index])
            case Binary(operator, left, right):
                sides = (self.of_formula(formula._replace(expression=e)) for e in (left, right))
                return self._combine(operator, *sides)
            case number:
                return Linear(constant=number)

    def _combine(self, operator: str, left: Linear, right: Linear) -> Linear:
        if operator == "+":
            return left.plus(right)
        if operator == "*" and not (left.terms and right.terms):
            varying, fixed = (left, right) if left.terms else (right, left)
            return Linear().plus(varying, fixed.constant)
        if not left.terms and not right.terms and right.constant > 0:
            return Linear(constant=OPERATORS[operator](left.constant, right.constant))
        return _unknown(self._nonlinear.setdefault((operator, left, right), len(self._nonlinear)))


@lru_cache(maxsize=1024)
def _number(constant: int) -> Linear:
    return Linear(constant=constant)


def _unknown(name: Hashable) -> Linear:
    return Linear(frozenset({(name, 1)}))
