"""Finds out which copies go when arguments are donated, by donating them and optimising again."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from lastuse.analysis.journal import Decision, Step
from lastuse.explanations.findings.given import Given, Position, position
from lastuse.frontend.entry import check_donations, find_entry
from lastuse.frontend.settings import Settings
from lastuse.ir.attributes import dictionary_body, entries
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func
from lastuse.ir.module import Module
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.syntax import quote_if_needed, split_list
from lastuse.support.errors import LastuseError

# Each trial runs all the passes again.
_MOST_TRIALS = 12
_MOST_ROUNDS = 3
_MOST_TRIED_ALONE = 4
_BORROWED = "borrowed_argument"
_WRITABLE = "bufferization.writable"

#: Arguments of the functions of the module as given.
Donation = frozenset[Value]
_Key = tuple[Position, str]


class Advice(NamedTuple):
    text: str
    flags: tuple[str, ...] = ()
    works: bool = False


def borrowing(copy: Decision) -> Step | None:
    """The step that blames a borrowed argument, if that is one of the causes."""
    if copy.cause == _BORROWED:
        return copy.trail[-1]
    return next((step for step in copy.further if step.role == _BORROWED), None)


class Donations:
    """`optimize` rewrites a module, and returns the copies that are left in it."""

    def __init__(
        self,
        given: Given,
        settings: Settings,
        copies: Sequence[Decision],
        optimize: Callable[[Module], list[Decision]],
    ) -> None:
        self._given, self._settings, self._optimize = given, settings, optimize
        self._before = Counter(map(_key, copies))
        self._trials: dict[Donation, list[Decision]] = {}
        self._calls: dict[Operation | None, list[Operation]] = defaultdict(list)
        symbols = SymbolTables()
        for op in given.module.root.walk(func.EXECUTABLES):
            if op.name in func.CALLS:
                self._calls[symbols.lookup(op, op.attr("callee"))].append(op)

    def advise(self, copies: Sequence[Decision]) -> dict[Decision, Advice]:
        """Advice on each of `copies` that a borrowed argument causes. The first are tried first."""
        advice = self._advise(copy for copy in copies if copy.cause == _BORROWED)
        # Another cause may go with it: a late read moves only if that spares a copy.
        others = self._advise(copy for copy in copies if copy.cause != _BORROWED)
        return advice | {copy: offer for copy, offer in others.items() if offer.works}

    def _advise(self, copies: Iterable[Decision]) -> dict[Decision, Advice]:
        groups: dict[frozenset[Operation], dict[Decision, Donation]] = defaultdict(dict)
        for copy in copies:
            if wanted := self._arguments(copy):
                groups[frozenset(map(_function, wanted))][copy] = wanted
        advice: dict[Decision, Advice] = {}
        for group in groups.values():
            advice |= self._advise_together(group)
        # What works together is then narrowed, while trials are left.
        for group in groups.values():
            if len(set(group.values())) <= _MOST_TRIED_ALONE:
                for copy, wanted in group.items():
                    if self._may_try(wanted) and copy in self._removed(wanted, [copy]):
                        advice[copy] = self._offer(wanted)
        return advice

    def _advise_together(self, group: dict[Decision, Donation]) -> dict[Decision, Advice]:
        advice = dict.fromkeys(group, Advice("donation was not tried; try --entry and --donate"))
        donation, pending = frozenset().union(*group.values()), list(group)
        for _ in range(_MOST_ROUNDS):
            if not pending or not self._may_try(donation):
                break
            removed, offer = self._removed(donation, pending), self._offer(donation)
            after = {_key(copy): copy for copy in self._trials[donation]}
            pending = [copy for copy in pending if copy not in removed]
            advice |= dict.fromkeys(removed, offer)
            advice |= {copy: _refusal(after.get(_key(copy))) for copy in pending}
            # Behind one borrowed argument there may be another, as with a select of two.
            donation = donation.union(*map(self._arguments, self._blockers(donation, pending)))
        return advice

    def _blockers(self, donation: Donation, copies: list[Decision]) -> list[Decision]:
        """The copies of a trial that are `copies`, or that have taken their place."""
        keys = set(map(_key, copies))
        after = self._trials[donation]
        return [copy for copy in after if _key(copy) in keys or _key(copy) not in self._before]

    def _may_try(self, donation: Donation) -> bool:
        return donation in self._trials or len(self._trials) < _MOST_TRIALS

    def _removed(self, donation: Donation, copies: list[Decision]) -> set[Decision]:
        """Those of `copies` that go, and do not just move."""
        if donation not in self._trials:
            self._trials[donation] = self._optimize(self._donated(donation))
        after = self._trials[donation]
        keys = set(map(_key, after))
        moved = {name for copy in after if _key(copy) not in self._before for name in _names(copy)}
        if len(after) >= self._before.total():
            return set()
        return {
            copy for copy in copies if _key(copy) not in keys and moved.isdisjoint(_names(copy))
        }

    def _donated(self, donation: Donation) -> Module:
        module = self._given.fresh_module()
        indices: dict[Position, list[int]] = defaultdict(list)
        for argument in donation:
            indices[position(_function(argument))].append(argument.index)
        for op in module.root.walk(func.FUNCTIONS | func.EXECUTABLES):
            if op.name in func.FUNCTIONS and position(op) in indices:
                _mark_writable(op, indices[position(op)])
        return module

    def _arguments(self, copy: Decision) -> Donation:
        """The arguments by which the borrowed storage comes into the module."""
        step = borrowing(copy)
        if step is None or (value := step.value) is None:
            return frozenset()
        blamed = self._given.original(step.op)
        if blamed.name in func.FUNCTIONS:
            arguments = blamed.body.arguments
            return frozenset(argument for argument in arguments if argument.name == value.name)
        found = [handle for handle in blamed.operands[:1] if _is_parameter(handle)]
        seen = set(found)
        for parameter in found:
            passed = {call.operands[parameter.index] for call in self._calls[_function(parameter)]}
            found += filter(_is_parameter, passed - seen)
            seen |= passed
        return frozenset(handle for handle in found if func.is_public(_function(handle)))

    def _offer(self, donation: Donation) -> Advice:
        by_function: dict[Operation, list[Value]] = defaultdict(list)
        for argument in sorted(donation, key=lambda a: (position(_function(a)), a.index)):
            by_function[_function(argument)].append(argument)
        listed = " and ".join(_listed(*each) for each in by_function.items())
        flags = self._flags(*by_function.popitem()) if len(by_function) == 1 else ()
        mark = f"mark {'it' if len(donation) == 1 else 'them'} `{_WRITABLE} = true`"
        how = f"pass `{shlex.join(flags)}`, or {mark}" if flags else mark
        return Advice(f"donate {listed}: {how} (tried: the copy goes)", flags, works=True)

    def _flags(self, function: Operation, arguments: list[Value]) -> tuple[str, ...]:
        """Nothing where flags cannot say it: they serve one function only."""
        module, settings = self._given.module, self._settings
        name, indices = func.function_name(function), [argument.index for argument in arguments]
        flags = ("--donate", ",".join(map(str, indices)))
        is_chosen = bool(settings.donate) or settings.entry != Settings.entry
        with suppress(LastuseError):
            check_donations(module, function, indices)
            if find_entry(module, settings.entry if is_chosen else name) is not function:
                return ()
            with suppress(LastuseError):
                if is_chosen or find_entry(module) is function:
                    return flags
            return (f"--entry={name}", *flags)
        return ()


def _key(copy: Decision) -> _Key:
    return position(copy.op), copy.value.name if copy.value else ""


def _names(copy: Decision) -> set[_Key]:
    return {(position(step.op), step.value.name) for step in copy.trail if step.value}


def _function(parameter: Value) -> Operation:
    return parameter.block.parent_op


def _is_parameter(value: Value) -> bool:
    owner = _function(value)
    return owner.name in func.FUNCTIONS and value.owner is owner.body


def _listed(function: Operation, arguments: list[Value]) -> str:
    name = quote_if_needed(func.function_name(function))
    if len(arguments) == 1:
        return f"argument {arguments[0].index} ({arguments[0].name}) of @{name}"
    return f"arguments {', '.join(str(argument.index) for argument in arguments)} of @{name}"


def _refusal(copy: Decision | None) -> Advice:
    if copy is None:
        return Advice("donating the argument would only move this copy")
    then = f"{copy.cause}, line {copy.trail[-1].op.line}"
    return Advice(f"donating the argument would not remove this copy ({then})")


def _mark_writable(function: Operation, indices: list[int]) -> None:
    stated = function.attr_text("arg_attrs")
    listed = split_list(stated[1:-1]) if stated else ["{}"] * len(function.body.arguments)
    for index in indices:
        attributes = {**entries(listed[index][1:-1]), _WRITABLE: "true"}
        listed[index] = f"{{{dictionary_body(attributes)}}}"
    function.set_attr("arg_attrs", f"[{', '.join(listed)}]")
