"""The grammar of terms, atoms and rule bodies."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial, reduce

from lastuse.datalog import syntax as s
from lastuse.datalog.tokens import FUNCTORS, Tokens

# From the loosest to the tightest.
_LEVELS = ("lor", "lxor", "land", "bor", "bxor", "band", "bshl bshr bshru", "+ -", "* / %")
_PRECEDENCE = {word: level for level, words in enumerate(_LEVELS) for word in words.split()}
_SHARED_OPERATORS = {"+", "-", "*", "/", "%", "band", "bor", "bxor"}
_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_AFTER_TERM = {*_PRECEDENCE, *_OPPOSITE, "^"}

# One object for each name makes the trees quicker to build, compare and store.
_variable = lru_cache(maxsize=4096)(s.Variable)


class Expressions(Tokens):
    """Each method reads the part of the grammar that it is named for."""

    def body(self) -> s.Formula:
        return s.Disjunction(self.listed(lambda: s.Conjunction(self.listed(self._literal)), ";"))

    def atom(self) -> s.Atom:
        return s.Atom(self.qualified_name(), self._arguments())

    def is_atom(self) -> bool:
        if self.next not in self.names:
            return False
        start = self.index
        self.qualified_name()
        after = self.next
        self.rewind(start)
        return after == "("

    def _arguments(self) -> tuple[s.Term, ...]:
        return self.bracketed(self._term)

    def _literal(self) -> s.Formula:
        if self.is_atom():
            return self.atom()
        match self.next:
            case "!":
                self.take()
                return _negate(self._literal())
            case "(" if self.look_past_brackets()[1] not in _AFTER_TERM:
                self.take()
                body = self.body()
                self.expect(")")
                return body
            case "true" | "false":
                return s.Conjunction(()) if self.take() == "true" else s.Disjunction(())
            case "match" | "contains":
                return s.Foreign(f"the constraint `{self.take()}`", self._arguments())
        left = self._term(wanted="an atom or a comparison")
        if self.next not in _OPPOSITE:
            raise self.unexpected("a comparison")
        return s.Comparison(self.take(), left, self._term())

    def _term(self, loosest: int = 0, wanted: str = "a term") -> s.Term:
        term = self._operand(wanted)
        while (level := _PRECEDENCE.get(self.next, -1)) >= loosest:
            term = _apply(self.take(), term, self._term(level + 1))
        return term

    def _operand(self, wanted: str = "a term") -> s.Term:
        if self.next in ("-", "bnot", "lnot"):
            return _prefix(self.take(), self._operand())
        term = _variable(self.take()) if self.next in self.names else self._primary(wanted)
        return _apply(self.take(), term, self._operand()) if self.next == "^" else term

    def _primary(self, wanted: str) -> s.Term:
        if self.skip("_"):
            return s.Wildcard()
        if "0" <= self.next[:1] <= "9":
            return self._number()
        if self.is_string():
            return s.Constant(self.string())
        if self.next == "[":
            return s.Foreign("a record", self.bracketed(self._term, "[]"))
        match word := self.next and self.take():
            case "(":
                term = self._term()
                self.expect(")")
                return term
            case "as":
                return self._cast()
            case "min" | "max" if self.next == "(" and self.look_past_brackets()[0]:
                return reduce(partial(s.Operation, word), self._arguments())
            case "count":
                return self._aggregate(word, ())
            case "sum" | "min" | "max" | "mean":
                return self._aggregate(word, [self._term()])
            case "nil":
                return s.Foreign("the record `nil`")
            case "$" if self.next in self.names:
                return s.Foreign(f"the constructor `${self.qualified_name()}`", self._arguments())
            case "$":
                return s.Foreign("the counter `$`")
            case _ if word.startswith("@@"):
                return self._aggregate(word, () if self.next == ":" else self.listed(self._term))
            case _ if word in FUNCTORS or (word.startswith("@") and word != "@"):
                return s.Foreign(f"the functor `{word}`", self._arguments())
        self.rewind(self.index - bool(word))
        raise self.unexpected(wanted)

    def _number(self) -> s.Term:
        if len(self.next) > 66:
            raise self.error("the number is too large")
        digits = self.take()
        if "." in digits or digits.endswith("u"):
            return s.Foreign(f"the {'float' if '.' in digits else 'unsigned'} constant {digits}")
        return s.Constant(int(digits, 0 if digits[:2] in ("0x", "0b") else 10))

    def _cast(self) -> s.Cast:
        self.expect("(")
        term = self._term()
        self.expect(",")
        cast = s.Cast(term, self.qualified_name())
        self.expect(")")
        return cast

    def _aggregate(self, function: str, targets: Sequence[s.Term]) -> s.Term:
        self.expect(":")
        if function.startswith("@@"):
            targets = [*targets, self._term()]
            self.expect(",")
        if self.skip("{"):
            body = self.body()
            self.expect("}")
        elif self.is_atom():
            body = self.atom()
        else:
            raise self.unexpected("'{' or an atom")
        if function in ("count", "sum", "min", "max"):
            return s.Aggregate(function, targets[0] if targets else None, body)
        return s.Foreign(f"the aggregate `{function}`", (*targets, body))


def _apply(operator: str, left: s.Term, right: s.Term) -> s.Term:
    if operator in _SHARED_OPERATORS:
        return s.Operation(operator, left, right)
    return s.Foreign(f"the operator `{operator}`", (left, right))


def _prefix(operator: str, operand: s.Term) -> s.Term:
    if operator != "-":
        return s.Foreign(f"the operator `{operator}`", (operand,))
    if isinstance(operand, s.Constant) and isinstance(operand.value, int):
        return s.Constant(-operand.value)
    return s.Operation("-", s.Constant(0), operand)


def _negate(formula: s.Formula) -> s.Formula:
    match formula:
        case s.Atom():
            return s.Atom(formula.relation, formula.arguments, not formula.negated)
        case s.Comparison():
            return replace(formula, operator=_OPPOSITE[formula.operator])
        case s.Conjunction():
            return s.Disjunction(tuple(map(_negate, formula.parts)))
        case s.Disjunction():
            return s.Conjunction(tuple(map(_negate, formula.parts)))
    return formula
