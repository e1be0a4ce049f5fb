"""The page for a file of IR: its source, what the passes decided on it, and its memory."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lastuse.explanations.findings.finding import Finding, count_of
from lastuse.explanations.findings.given import merged_lines
from lastuse.explanations.passes.survey import Survey
from lastuse.explanations.report.findings import Entry, FindingTables, Section, copy_tally, doubted
from lastuse.explanations.report.lifetimes import timeline
from lastuse.explanations.report.memory import Memory, Timeline
from lastuse.explanations.report.page import Heading, Tally, page
from lastuse.explanations.report.sources import Listing, Sources
from lastuse.explanations.report.tables import tables_data
from lastuse.ir.dialects import func, tensor
from lastuse.ir.module import Source

_VARYING = ("captures", "enclosed", "varies")
_OF_OPS = ("value", "op", "cause", "why")
_COPIES = Section(
    "kept_copy",
    "Copies left, the costliest first",
    "copy",
    ("value", "op", "size", "runs", "cost", "cause"),
    "Cost is size times runs. A loop without constant bounds, or a recursion, counts as 100 runs.",
)
_OTHERS = (
    Section("elided_copy", "Copies elided", "elided", ("value", "op", "size", "cause", "why")),
    Section("hoisted", "Ops hoisted out of loops", "hoisted", _OF_OPS),
    Section("not_hoisted", "Invariant ops that stay in loops", "stays", _OF_OPS),
    Section(
        "varying",
        "Other ops that stay in loops",
        "stays",
        _OF_OPS,
        "They differ between iterations, or are empty tensors, which cost nothing where they stay.",
        "plain",
    ),
)
_ESTIMATE = (
    "Estimated from the optimised text, a step for each op: a loop counts as one iteration, both "
    "sides of a branch count, and callees do not. `--compiled` shows what IREE allocates."
)


class Case(NamedTuple):
    """What a page needs of one program."""

    source: Source
    entries: list[Entry]
    timelines: list[Timeline]
    notes: list[str]


def gather(survey: Survey) -> Case:
    ops = survey.optimized.root.walk(func.FUNCTIONS | func.EXECUTABLES)
    functions = (op for op in ops if op.name in func.FUNCTIONS and func.has_body(op))
    timelines = [timeline(function, survey.given) for function in functions]
    runs = (copy.runs for copy in survey.ranked_copies())
    entries = [*map(Entry, survey.kept_copies(), runs)]
    entries += map(Entry, [*survey.elided_copies(), *survey.loop_ops()])
    return Case(survey.given.module.source, entries, timelines, survey.notes)


def program_page(cases: Sequence[Case], options: Sequence[str]) -> str:
    name, lines = cases[0].source.name, merged_lines(case.source for case in cases)
    sources = Sources([Listing(name, lines)])
    listed: dict[str, list[Entry]] = defaultdict(list)
    for entry in (entry for case in cases for entry in case.entries):
        listed[_section_of(entry.finding)].append(entry)
    if len(cases) > 1:
        listed[_COPIES.id].sort(key=_cheapness)
    findings = FindingTables(sources, lines)
    copies, *others = (findings.table(each, listed[each.id]) for each in (_COPIES, *_OTHERS))
    memory = Memory([each for case in cases for each in case.timelines], sources, _ESTIMATE)
    notes = list(dict.fromkeys(note for case in cases for note in case.notes))
    counts = {id: len(entries) for id, entries in listed.items()}
    tallies = [
        copy_tally([entry.finding for entry in listed[_COPIES.id]], is_complete=not notes),
        *memory.tallies(),
    ]
    further = [
        Tally("elided_copy", f"{counts['elided_copy']:,} elided", "good"),
        Tally("hoisted", f"{count_of(counts['hoisted'], 'op')} hoisted", "moved"),
        Tally("not_hoisted", f"{counts['not_hoisted']:,} invariant and not hoisted", "unsure"),
        Tally("varying", f"{counts['varying']:,} more in loops"),
    ]
    tallies += [each for each in further if counts[each.section]]
    buffers = memory.table()
    return page(
        "program.html",
        Heading(name, tallies, options),
        {"tables": tables_data([copies, buffers, *others]), "memory": memory.data()},
        notes=notes,
        advice=(),
        before=[doubted(copies, is_complete=not notes)],
        memory=memory,
        buffers=buffers,
        after=others,
        findings=findings,
        sources=sources,
    )


def _section_of(finding: Finding) -> str:
    is_no_loss = finding.cause in _VARYING or finding.op == tensor.EMPTY
    return "varying" if finding.kind == "not_hoisted" and is_no_loss else finding.kind


def _cheapness(entry: Entry) -> tuple[bool, int]:
    return entry.finding.bytes is not None, -(entry.finding.bytes or 1) * entry.runs
