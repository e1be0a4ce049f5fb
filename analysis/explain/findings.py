"""A decision as plain data: what `--json` prints, and what the terminal and the report show."""

from dataclasses import dataclass
from typing import Literal

_UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB")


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


@dataclass(frozen=True)
class Finding:
    """A copy that stays or goes, an op that leaves its loop or stays, or the checker's doubt."""

    kind: Literal["kept_copy", "elided_copy", "hoisted", "not_hoisted", "hazard", "uncertified"]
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


def count_of(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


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


def headline(finding: Finding) -> str:
    if finding.kind in ("hazard", "uncertified"):
        lead = "hazard at" if finding.kind == "hazard" else "cannot certify"
        return f"{lead} {finding.op}{f', for {finding.value}' * bool(finding.value)}"
    depth = f"loop depth {finding.loop_depth}"
    if finding.kind in ("hoisted", "not_hoisted"):
        subject = f"{finding.value} = {finding.op}" if finding.value else finding.op
        return f"{subject} is {finding.kind.replace('_', ' ')}: {depth}"
    verb = "copy" if finding.kind == "kept_copy" else "no copy"
    return f"{verb} of {finding.value or 'a buffer'}: {size_text(finding.bytes)}, {depth}"


def totals(copies: list[Finding], scope: str = "") -> str:
    """The number and total size of `copies`. `scope` says which were counted."""
    if not copies:
        return f"no copy left{scope}"
    sizes = [copy.bytes for copy in copies if copy.bytes is not None]
    parts = [size_text(sum(sizes))] if sizes else []
    if unsized := len(copies) - len(sizes):
        parts.append(f"{unsized:,} of dynamic size")
    return f"{count_of(len(copies), 'copy', 'copies')} left{scope}: {' and '.join(parts)}"
