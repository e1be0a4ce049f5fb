"""The page for a model: the user's Python, what the compiled module does for it, and the IR."""

import linecache
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from lastuse.explanations.findings.finding import Donation, Finding, count_of, sum_text
from lastuse.explanations.findings.memory import MemoryProfile
from lastuse.explanations.report.findings import Entry, FindingTables, Section, copy_tally, doubted
from lastuse.explanations.report.ir_listings import Ir, place_of
from lastuse.explanations.report.memory import Memory, profile_timeline
from lastuse.explanations.report.page import Heading, Tally, page
from lastuse.explanations.report.sources import Badge, Listing, Sources, Spot, shortened
from lastuse.explanations.report.tables import (
    Cell,
    ColumnKind,
    Row,
    Table,
    number_cell,
    tables_data,
)
from lastuse.frontend.locations import Frame

_COLUMNS = ("value", "size", "runs", "cost", "share", "cause")
_SECTIONS = (
    Section(
        "kept_copy",
        "Copies in each call, the costliest first",
        "copy",
        _COLUMNS,
        "Cost is size times runs, and share its part of all that a call copies or transfers. "
        "Like copies have one row.",
    ),
    Section("transfer", "Transfers to and from the host", "transfer", _COLUMNS),
    Section("allocation", "Storage that each call allocates", "allocates", _COLUMNS),
    Section("startup_copy", "Copies at start-up", "start-up", _COLUMNS),
)
_TALLIES = {"transfer": "transferred", "allocation": "allocated", "startup_copy": "at start-up"}
_PROFILE = (
    "A step for each command of the device. The steps go through each loop twice, and through one "
    "branch after the other. The line is what IREE has allocated, which it frees only whole."
)
_OF_DONATIONS: Sequence[tuple[str, ColumnKind]] = (
    ("argument", "prose"),
    ("result in it", "number"),
    ("why", "prose"),
)
_COMPILED = "<compiled IR>"
_OPS_ON_A_CARD = 8


class ModelCase(NamedTuple):
    name: str
    findings: list[Finding]
    donations: list[Donation]
    memory: MemoryProfile | None
    notes: list[str]
    is_complete: bool
    given: Ir
    compiled: Ir


def model_page(case: ModelCase, options: Sequence[str]) -> str:
    sources = Sources(list(_listings(case)))
    by_kind: dict[str, list[Finding]] = defaultdict(list)
    for finding in case.findings:
        by_kind[finding.kind].append(finding)
    findings = FindingTables(sources, ops_at=lambda it: _ops_at(it, case.compiled, sources))
    copies, *others = (
        findings.table(each, [Entry(it, it.runs or 1) for it in by_kind[each.id]])
        for each in _SECTIONS
    )
    memory = Memory([profile_timeline(case.memory)] if case.memory else [], sources, _PROFILE)
    _link_ir(case.compiled, _COMPILED, "IR", sources)
    _link_ir(case.given, case.name, "MLIR", sources)
    tallies = [copy_tally(by_kind["kept_copy"], is_complete=case.is_complete), *memory.tallies()]
    tallies += [
        Tally(kind, f"{word}: {sum_text(by_kind[kind])}")
        for kind, word in _TALLIES.items()
        if by_kind[kind]
    ]
    copies = doubted(copies, is_complete=case.is_complete)
    before, buffers = [copies, *_donations(case.donations)], memory.table()
    return page(
        "program.html",
        Heading(case.name, tallies, options),
        {"tables": tables_data([*before, buffers, *others]), "memory": memory.data()},
        notes=case.notes,
        advice=list(dict.fromkeys(each.remedy for each in case.findings if each.remedy_flags)),
        before=before,
        memory=memory,
        buffers=buffers,
        after=others,
        findings=findings,
        sources=sources,
    )


def _listings(case: ModelCase) -> Iterator[Listing]:
    """The user's files first, from that of the costliest finding on, then the libraries'."""
    marks = [mark for finding in case.findings for mark in finding.trail]
    marks += [step.place for step in case.memory.steps] if case.memory else []
    named = [mark.file for mark in marks if mark.line]
    named += [spot.file for spot in case.compiled.origins.values() if spot.line]
    frames = [Frame(file, 0, 0, 0) for file in dict.fromkeys(named) if file != case.name]
    frames.sort(key=lambda frame: (not frame.is_python, not frame.is_users))
    tabs = Counter(PurePath(frame.file).name for frame in frames)
    others = []
    for frame in frames:
        lines, path = _python_lines(frame), PurePath(frame.file)
        tab = str(PurePath(*path.parts[-2:])) if tabs[path.name] > 1 else path.name
        about = "" if lines else "The model's locations name this file, whose text is not at hand."
        others.append(Listing(frame.file, lines, tab, about))
    python = sum(frame.is_python for frame in frames)
    yield from others[:python]
    if case.given.lines or case.name in named:
        tab = "MLIR" if case.name.startswith("<") else ""
        yield Listing(case.name, case.given.lines, tab, "The model as it was given.")
    yield from others[python:]
    about = "The module once its copies are placed. Kernels and weights are left out."
    yield Listing(_COMPILED, case.compiled.lines, "compiled IR", about)


def _python_lines(frame: Frame) -> list[str]:
    """A location may name any file, and only Python is read."""
    linecache.checkcache(frame.file)
    is_there = frame.file in linecache.cache or Path(frame.file).is_file()
    return linecache.getlines(frame.file) if frame.is_python and is_there else []


def _ops_at(finding: Finding, ir: Ir, sources: Sources) -> list[tuple[str, str]]:
    here = ir.ops.get(place_of(finding.trail[0]), [])
    numbers = [line for line, name in here if name == finding.op] or [line for line, _ in here]
    ops = [
        (shortened(ir.lines[at - 1].strip()), sources.link(Spot(_COMPILED, at))) for at in numbers
    ]
    if rest := ops[_OPS_ON_A_CARD:]:
        ops[_OPS_ON_A_CARD:] = [(f"and {len(rest):,} more", rest[0][1])]
    return ops


def _link_ir(ir: Ir, name: str, word: str, sources: Sources) -> None:
    """Each op leads to the line that it comes from, and that line to the first of its ops."""
    listing = next((each for each in sources.listings if each.name == name), None)
    by_origin: dict[Spot, list[int]] = defaultdict(list)
    for number, origin in ir.origins.items():
        if listing and (place := sources.cell(origin)).line:
            by_origin[origin].append(number)
            listing.origins[number] = place.line
            text = f"{PurePath(origin.file).name}:{origin.line}"
            badge = Badge(text, "plain", f"line={place.line}", "the line that it comes from")
            sources.add_badge(Spot(name, number), badge)
    for origin, numbers in by_origin.items():
        link, title = sources.link(Spot(name, numbers[0])), count_of(len(numbers), "op")
        sources.add_badge(origin, Badge(word, "plain", f"line={link}", f"{title} for this line"))


def _donations(donations: Sequence[Donation]) -> list[Table]:
    rows = [
        Row([it.name, Cell("none") if it.result is None else number_cell(it.result), it.reason])
        for it in donations
    ]
    return [Table("donations", "Donated arguments", _OF_DONATIONS, rows)] if rows else []
