"""The checker's faults in words, at the places that the file has."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from lastuse.analysis.checker import TOO_LARGE, UNKNOWN, Fault, find_faults
from lastuse.analysis.journal import Step
from lastuse.analysis.solver import Solver
from lastuse.analysis.table_formats import printable
from lastuse.explanations.findings.finding import Finding, Mark, count_of
from lastuse.explanations.findings.given import Given
from lastuse.explanations.findings.terminal import finding_text
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.module import Module
from lastuse.support.errors import LastuseError, Place

_SHOWN = 5


class _Words(NamedTuple):
    #: The labels of the op that goes wrong, and of the op to blame.
    effect: str
    cause: str
    reason: str
    remedy: str = ""


_COPY_FIRST = "give the write a copy of {source}"
_WORDS = {
    "overwritten": _Words(
        "{value} is read here",
        "{source} is overwritten here",
        "{blamed} (line {line}) may overwrite the storage of {value} before it is read",
        f"{_COPY_FIRST}, or read before it",
    ),
    "same_op": _Words(
        "{value} is used here",
        "while {source} is overwritten",
        "{op} overwrites {source} while it uses the same storage as {value}",
        _COPY_FIRST,
    ),
    "same_binding": _Words(
        "{value} is read and overwritten here",
        "",
        "the kernel of {op} may read elements of {value} that it has already overwritten",
        "let the kernel read through an operand of its own, as `lastuse compile` does",
    ),
    "race": _Words(
        "{value} is used here",
        "this may be at work on {source} at the same time",
        "nothing orders {op} and {blamed} (line {line}), and one writes what the other uses",
        "let the later one wait for the earlier",
    ),
    "borrowed_written": _Words(
        "{value} is overwritten here",
        "{source} is lent here",
        "{op} may overwrite storage that is borrowed",
        "give the write a copy of {value}",
    ),
    "borrowed_freed": _Words(
        "{value} is freed here", "{source} is lent here", "{op} may free storage that is borrowed"
    ),
    "lost_write": _Words(
        "this should leave {value} in other storage",
        "",
        "{value} does not lie in the storage that was named for it",
    ),
    "use_after_free": _Words(
        "{value} is used here",
        "{source} is freed here",
        "{blamed} (line {line}) may free the storage of {value} before it is used",
    ),
    "double_free": _Words(
        "{value} is freed again here",
        "{source} is freed here",
        "the storage of {value} may be freed twice",
    ),
    "leak": _Words("{value} is allocated here", "", "on some path, {value} is never freed"),
    "changed": _Words(
        "this differs from what the input does",
        "",
        "once copies are erased, {op} does not get the operands that it had in the input",
    ),
    TOO_LARGE: _Words(
        "in this module",
        "",
        "so many buffers live across so many branches that it would take long; "
        "`lastuse verify` checks it all the same",
    ),
    UNKNOWN: _Words(
        "{value} is used here",
        "this may write or keep {source}",
        "{unknown} is not modelled, so it may overwrite or keep all that it takes and gives",
    ),
}
#: The labels of steps that are not what their op itself does.
_ROLES = {
    "argument": "the caller only lends {value}",
    "constant": "{value} is a constant",
    "copy": "{value} is copied for this",
    "global": "anyone may read this global",
    "import": "{value} is someone else's",
    "memory": "{value} is not on the heap",
    "memref_owned": "{value} shows a memref",
    "named": "the caller expects a result in {value}",
    "no_copy": "this gets new storage, without the contents of {value}",
    "stride": "{value} may show one element several times",
    "result": "the caller takes {value}",
}
_ON_THE_WAY = {"call": "by way of this call", "passes": "{value} may be the same storage"}


class Verification:
    """What the checker found. It is true if the program is certified."""

    def __init__(self, findings: Sequence[Finding], lines: Sequence[str]) -> None:
        self._findings, self._lines = list(findings), lines

    @property
    def hazards(self) -> list[Finding]:
        """The places where the program may go wrong."""
        return [each for each in self._findings if each.kind == "hazard"]

    @property
    def uncertified(self) -> list[Finding]:
        """The places where the checker cannot tell."""
        return [each for each in self._findings if each.kind == "uncertified"]

    def to_json(self) -> str:
        """An object with `certified`, and the lists `hazards` and `uncertified`."""
        found: dict[str, Any] = {"certified": bool(self)}
        found["hazards"] = list(map(asdict, self.hazards))
        found["uncertified"] = list(map(asdict, self.uncertified))
        return json.dumps(found, indent=2) + "\n"

    def __bool__(self) -> bool:
        return not self._findings

    def __repr__(self) -> str:
        return verification_text(self)


def verification_text(found: Verification, most: int | None = None) -> str:
    """The first `most` findings with their source lines, hazards first, and then the verdict."""
    shown = [*found.hazards, *found.uncertified][:most]
    counts = [count_of(len(found.hazards), "hazard")] * bool(found.hazards)
    if found.uncertified:
        counts.append(f"{count_of(len(found.uncertified), 'place')} that cannot be certified")
    verdict = ", and ".join(counts) or "certified: in place, it reads what it would read by value"
    return "\n".join([*(finding_text(each, found._lines) for each in shown), verdict])


def warning_text(found: Verification, lead: str) -> str:
    """A line for each of the first findings. `lead` says who has the hazards."""
    findings = [*found.hazards, *found.uncertified]
    lines = [
        f"{Place(each.file, each.line, each.column)}: warning: "
        + (f"{lead} a hazard" if each.kind == "hazard" else "cannot certify the result")
        + f": {each.reason}"
        for each in findings[:_SHOWN]
    ]
    more = [f"and {len(findings) - _SHOWN:,} more"] * (len(findings) > _SHOWN)
    return "\n".join(map(printable, lines + more))


class Rejected(LastuseError):
    """The checker has found a hazard in what was about to be written. The exit status is 1."""

    is_finding = True

    def __init__(self, verification: Verification, subject: str = "the result") -> None:
        hazards = Verification(verification.hazards, verification._lines)
        text = verification_text(hazards, _SHOWN)
        first = verification.hazards[0]
        message = f"the checker rejects {subject}, so nothing is written\n\n{text}"
        super().__init__(message, Place(first.file, first.line, first.column))
        self.verification, self.subject = verification, subject

    def __reduce__(self) -> tuple[Any, ...]:
        return Rejected, (self.verification, self.subject)


def verify_module(module: Module, solver: Solver) -> Verification:
    """Run the checker on `module` as it stands."""
    faults = find_faults(module, solver)
    return describe_faults(faults, Given(module)) if faults else Verification((), ())


def describe_faults(faults: Sequence[Fault], given: Given) -> Verification:
    return Verification([_finding(given, fault) for fault in faults], given.module.source.lines)


def _finding(given: Given, fault: Fault) -> Finding:
    kind, cause, effect = fault.kind, fault.cause, fault.effect
    if kind == "same_op" and cause.value is effect.value and effect.op.name == stream.DISPATCH:
        kind = "same_binding" if sum(it is effect.value for it in effect.op.operands) == 1 else kind
    words = _WORDS[kind]
    is_blamed = fault.cause_is_unknown
    fields = {
        "op": effect.op.name,
        "value": _name(effect),
        "blamed": cause.op.name,
        "source": _name(cause),
        "line": cause.op.line,
        "unknown": (cause if is_blamed else effect).op.name,
    }
    marks = [_mark(given, effect, "effect", words.effect.format(**fields))]
    marks += [_mark(given, step, step.role, _ON_THE_WAY[step.role]) for step in _shown(fault)]
    if words.cause:
        marks.append(_mark(given, cause, fault.kind, words.cause.format(**fields)))
    op, function = effect.op, func.enclosing_function(effect.op)
    return Finding(
        kind="hazard" if fault.is_hazard else "uncertified",
        file=given.module.source.name,
        line=op.line,
        column=op.column,
        function=func.function_name(function) if function else "",
        op=op.name,
        value=effect.value.name if effect.value else "",
        bytes=None,
        loop_depth=sum(outer.name in control.LOOPS for outer in op.ancestors()),
        cause=kind,
        reason=words.reason.format(**fields),
        remedy=words.remedy.format(**fields),
        remedy_flags=(),
        origin=given.origin(op),
        trail=tuple(marks),
    )


def _shown(fault: Fault) -> list[Step]:
    """The way, without the values that the file does not name and those that its ends name."""
    ends = (fault.cause.value, fault.effect.value)
    return [
        s for s in fault.way if s.value is None or (s.value.name[:1] == "%" and s.value not in ends)
    ]


def _name(step: Step) -> str:
    return step.value.name if step.value and step.value.name else "the buffer"


def _mark(given: Given, step: Step, role: str, label: str) -> Mark:
    label = _ROLES.get(step.role, label).replace("{value}", _name(step))
    return given.mark(role, label, step.op, step.value.name if step.value else "")
