"""A decision as plain data: what `--json` prints, and what the terminal and the report show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

#: Only a model has the last three: data that goes to or from the host, a copy that is made once
#: when the module is loaded, and storage that each call allocates.
Kind = Literal[
    "kept_copy",
    "elided_copy",
    "hoisted",
    "not_hoisted",
    "hazard",
    "uncertified",
    "transfer",
    "startup_copy",
    "allocation",
]

_UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB")
_MOST_LISTED = 6
_SUBJECTS = {
    "kept_copy": "copy of",
    "startup_copy": "copy of",
    "transfer": "transfer of",
    "allocation": "storage for",
}


@dataclass(frozen=True)
class Mark:
    """A stretch of one line, and the part that it plays in a finding."""

    #: `write`, `passes`, ... The op to blame has the cause as its role.
    role: str
    label: str
    op: str
    #: An SSA name, or "" where the op itself is meant.
    value: str
    line: int
    #: Counted in characters, from 1.
    column: int
    length: int
    #: What the op's `loc(...)` says of its place in the model, or "".
    origin: str
    #: For a model, the file that `line` is in and the text of that line, as far as they are known.
    file: str = ""
    text: str = ""


@dataclass(frozen=True)
class Finding:
    """A copy that stays or goes, an op that leaves its loop or stays, or the checker's doubt.

    Of a model, the place is the user's Python line where the model has locations, `op` is an op of
    the compiled module, and `value` is a name in the user's words.
    """

    kind: Kind
    file: str
    line: int
    column: int
    function: str
    #: The op that the file has there. It is the copy, or the op for which the copy is made.
    op: str
    #: The SSA name of what is copied, or of the result of the op that moves or stays.
    value: str
    #: None for an op that is no copy, and where only a run can tell.
    bytes: int | None
    loop_depth: int
    cause: str
    reason: str
    remedy: str
    #: Flags that were tried, and that remove the copy or hoist the op when added to the command.
    remedy_flags: tuple[str, ...]
    #: What the op's `loc(...)` says of its place in the model, or "".
    origin: str
    #: From the op itself to the op to blame, which comes last.
    trail: tuple[Mark, ...]
    #: The ops to blame for other causes, which would keep a copy even without `cause`.
    further: tuple[Mark, ...] = ()
    #: The innermost frame of the op's location that is the user's Python, or "" and None.
    python_file: str = ""
    python_line: int | None = None
    #: The like ops that this finding stands for. Each has the size `bytes`.
    count: int = 1
    #: Of a model: how often they run in one call, all together.
    runs: int | None = None
    #: `at_most` if a branch may skip some runs, and `unknown` if a loop of unknown length around
    #: them was counted once.
    runs_are: Literal["exact", "at_most", "unknown"] | None = None
    #: Of a model: its part, from 0 to 1, of the bytes that a call moves, that a call allocates,
    #: or that start-up moves.
    share: float | None = None
    #: What a call moves less, and how much lower it peaks, when `remedy` was tried.
    saved_bytes: int | None = None
    saved_peak_bytes: int | None = None
    #: Of a model: the user's lines that call the function with this line, as `file:line`.
    callers: tuple[str, ...] = ()
    #: The lines of the like ops, where those differ from `line`.
    other_lines: tuple[int, ...] = ()

    @property
    def total_bytes(self) -> int | None:
        """Of all its runs."""
        return None if self.bytes is None else self.bytes * (1 if self.runs is None else self.runs)


@dataclass(frozen=True)
class Donation:
    """What became of an argument that the caller gives up."""

    function: str
    argument: int
    name: str
    #: The position of the result that lies in its buffer after every call, or None.
    result: int | None
    #: A sentence that says so, or why none does.
    reason: str


def count_of(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c". Of many, only the first."""
    if len(names) > _MOST_LISTED:
        names = [*names[: _MOST_LISTED - 1], f"{len(names) - _MOST_LISTED + 1:,} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def size_unit(size: int) -> tuple[int, str]:
    """The bytes and the name of the largest unit that `size` fills."""
    power = min(max(size.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return 1024**power, _UNITS[power]


def size_text(size: int | None) -> str:
    """Exact below 1 KiB, and to four digits above."""
    if size is None:
        return "dynamic size"
    unit, name = size_unit(size)
    return count_of(size, "byte") if unit == 1 else f"{size / unit:.4g} {name}"


def cost_text(finding: Finding) -> str:
    """The size, the runs and the share of a finding about a model."""
    text = size_text(finding.bytes)
    if finding.runs != 1:
        text += f" x {finding.runs:,}"
        text += "" if finding.bytes is None else f" = {size_text(finding.total_bytes)}"
    text = "at most " * (finding.runs_are == "at_most") + text
    text += " in each iteration of a loop of unknown length" * (finding.runs_are == "unknown")
    text += f", in {finding.count:,} like places" * (finding.count > 1)
    if finding.share is None:
        return text
    return f"{text}, {'under 1%' if finding.share < 0.01 else f'{finding.share:.0%}'}"


def headline(finding: Finding) -> str:
    if finding.kind in ("hazard", "uncertified"):
        lead = "hazard at" if finding.kind == "hazard" else "cannot certify"
        return f"{lead} {finding.op}{f', for {finding.value}' * bool(finding.value)}"
    depth = f"loop depth {finding.loop_depth}"
    if finding.kind in ("hoisted", "not_hoisted"):
        subject = f"{finding.value} = {finding.op}" if finding.value else finding.op
        return f"{subject} is {finding.kind.replace('_', ' ')}: {depth}"
    if finding.runs is not None:
        subject = f"{_SUBJECTS[finding.kind]} {finding.value}"
        return f"{subject}: {cost_text(finding)}"
    verb = "copy" if finding.kind == "kept_copy" else "no copy"
    return f"{verb} of {finding.value or 'a buffer'}: {size_text(finding.bytes)}, {depth}"


def totals(copies: list[Finding], scope: str = "") -> str:
    """The number and total size of `copies`. `scope` says which were counted."""
    if not copies:
        return f"no copy left{scope}"
    number = sum(copy.count for copy in copies)
    return f"{count_of(number, 'copy', 'copies')} left{scope}: {sum_text(copies)}"


def verdict(copies: list[Finding], scope: str, *, is_complete: bool) -> str:
    """The `totals`, unless there may be copies that are not among them."""
    if is_complete:
        return totals(copies, scope)
    return f"{totals(copies, scope)}, and perhaps more" if copies else "cannot tell what is copied"


def sum_text(findings: list[Finding]) -> str:
    """The bytes of all their runs, as far as they are known."""
    sizes = [each.total_bytes for each in findings if each.total_bytes is not None]
    parts = [size_text(sum(sizes))] if sizes else []
    if unsized := sum(each.count for each in findings if each.bytes is None):
        parts.append(f"{unsized:,} of dynamic size")
    bounds = {each.runs_are for each in findings}
    if "unknown" in bounds:
        return f"{' and '.join(parts)}, with one iteration of each loop of unknown length"
    return "at most " * ("at_most" in bounds) + " and ".join(parts)
