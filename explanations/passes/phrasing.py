"""Puts a decision into words, at the places that the file as given has."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from lastuse.analysis.journal import Decision, Step
from lastuse.explanations.findings.finding import Finding, Mark
from lastuse.explanations.findings.given import Given, position
from lastuse.explanations.passes import wording
from lastuse.explanations.passes.wording import Wording, wording_of
from lastuse.frontend.locations import python_place
from lastuse.ir.core import Operation
from lastuse.ir.dialects import control, func

_FOLLOWED_CAUSES = ("operand_stays", "varies")
_OPERANDS_FOLLOWED = 8
_NAMING_NO_SOURCE = ("live_alias", "slice_needed_whole")
_WRITES = ("write", "later_write")
_HANDING_ON = {*func.RETURNS, *control.BRANCHES, "scf.condition", "scf.yield"}


def kept_copy(given: Given, copy: Decision) -> Finding:
    words, (*way, blame) = wording_of(wording.KEPT, copy.cause), copy.trail
    marks = [_mark(given, step, wording.ROLES.get(step.role, step.role)) for step in way]
    # The program's own copy stands before the write that it serves.
    if way and position(way[0].op) != position(copy.op):
        own = _mark(given, Step("copy", copy.op, copy.value), wording.ROLES["copy"])
        marks = [own, *(m for m in marks if (m.line, m.column) != (own.line, own.column))]
    copied, blamed = _name(Step("copy", copy.op, copy.value)), _name(blame)
    if copied != blamed and copy.cause not in _NAMING_NO_SOURCE:
        is_sure = copy.cause != "outlives_owner" and all(step.role != "passes" for step in way)
        link = f"{copied} {'is' if is_sure else 'may be'} the same storage as {blamed}; "
    else:
        link = ""
    marks.append(_mark(given, blame, words.label))
    words = words._replace(remedy=_remedy(given, copy, words))
    finding = _finding(given, copy, words, blame, marks, link)
    further = (_mark(given, s, wording_of(wording.KEPT, s.role).reason) for s in copy.further)
    return replace(finding, further=tuple(further))


def _remedy(given: Given, copy: Decision, words: Wording) -> str:
    """No use moves before a write if it ends a block, or takes what the write or its loop gives."""
    if copy.cause not in ("later_use", "live_alias", "loop"):
        return words.remedy
    writes = {given.original(step.op) for step in copy.trail if step.role in _WRITES}
    if not writes:
        return wording.GIVE_UNUSED
    first, user = given.original(copy.trail[0].op), given.original(copy.trail[-1].op)
    makers = {value.producer for value in user.operands}
    is_fixed = user.name in _HANDING_ON or user in writes or makers & {first, *writes}
    return wording.DROP_THE_USE if is_fixed and copy.cause != "loop" else words.remedy


def elided_copy(given: Given, copy: Decision) -> Finding:
    words, step = wording_of(wording.ELIDED, copy.cause), Step(copy.cause, copy.op, copy.value)
    return _finding(given, copy, words, step, [_mark(given, step, words.label)])


def hoisted(given: Given, move: Decision) -> Finding:
    loop, words = move.trail[-1], wording_of(wording.HOISTED, move.cause)
    marks = [given.mark("op", "this leaves", move.op), _mark(given, loop, words.label)]
    return _finding(given, move, words, loop, marks)


def not_hoisted(given: Given, stay: Decision, stays: Mapping[Operation, Decision]) -> Finding:
    """`stays` gives the decisions on the other ops, through which the blame is followed."""
    marks = []
    if position(stay.trail[-1].op) != position(stay.op):
        marks.append(given.mark("op", "this stays", stay.op))
    marks += [_mark(given, loop, wording.ROLES["loop"]) for loop in stay.trail[:-1]]
    chain = list(_chain(stay, stays))
    marks += [
        _mark(given, each.trail[-1], wording_of(wording.STAYS, each.cause).label) for each in chain
    ]
    return _finding(given, stay, wording_of(wording.STAYS, stay.cause), stay.trail[-1], marks)


def _chain(stay: Decision, stays: Mapping[Operation, Decision]) -> Iterator[Decision]:
    yield stay
    for _ in range(_OPERANDS_FOLLOWED):
        blame = stay.trail[-1]
        is_result = blame.value is not None and blame.value.producer is blame.op
        if stay.cause not in _FOLLOWED_CAUSES or not is_result or blame.op not in stays:
            return
        stay = stays[blame.op]
        yield stay


def _name(step: Step) -> str:
    return step.value.name if step.value and step.value.name else "the value"


def _filled(given: Given, template: str, step: Step) -> str:
    return template.format(value=_name(step), op=given.original(step.op).name, line=step.op.line)


def _mark(given: Given, step: Step, label: str) -> Mark:
    name = step.value.name if step.value else ""
    return given.mark(step.role, _filled(given, label, step), step.op, name)


def _finding(
    given: Given, decision: Decision, words: Wording, blame: Step, marks: list[Mark], link: str = ""
) -> Finding:
    assert decision.kind != "kept_update", "only a compilation emplaces"
    op = given.original(decision.op)
    is_copy = decision.kind in ("kept_copy", "elided_copy")
    value = decision.value if is_copy else next(iter(op.results), None)
    python_file, python_line = python_place(given.module, op)
    return Finding(
        kind=decision.kind,
        file=given.module.source.name,
        line=op.line,
        column=op.column,
        function=decision.function,
        op=op.name,
        value=value.name if value else "",
        bytes=decision.bytes,
        loop_depth=decision.loop_depth,
        cause=decision.cause,
        reason=link + _filled(given, words.reason, blame),
        remedy=_filled(given, words.remedy, blame),
        remedy_flags=(),
        origin=given.origin(op),
        trail=tuple(marks),
        python_file=python_file,
        python_line=python_line,
    )
