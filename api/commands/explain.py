"""`lastuse explain`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, NamedTuple, Unpack

from lastuse.analysis.solver import Solver
from lastuse.analysis.table_formats import printable
from lastuse.commands.explain_model import Account, account_of
from lastuse.explanations.findings.finding import Finding, size_text, verdict
from lastuse.explanations.findings.given import merged_lines
from lastuse.explanations.findings.terminal import finding_text, model_text
from lastuse.explanations.passes.survey import Survey
from lastuse.ir.module import Module
from lastuse.ir.module import Source as Text
from lastuse.rewrite.pipeline import run_passes
from lastuse.session.arrays import Inputs
from lastuse.session.models import Model, classify, refuse_model_options
from lastuse.session.program import BadCases, Options, Passes, Source, open_session, pass_list
from lastuse.support.errors import LastuseError, Place

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = {
    **dict.fromkeys(["line", "column", "loop_depth", "count"], "int64"),
    **dict.fromkeys(["bytes", "python_line", "runs", "saved_bytes", "saved_peak_bytes"], "Int64"),
    "share": "Float64",
}
_NESTED = ("remedy_flags", "trail", "further", "callers", "other_lines")


class _Part(NamedTuple):
    """What was found in one case of a file."""

    source: Text
    findings: list[Finding]
    notes: list[str]


class Explanation:
    """A sequence of `Finding`s. `str` gives what `lastuse explain` prints."""

    def __init__(
        self, account: Account, scope: str = "", lines: Sequence[str] | None = None
    ) -> None:
        self._findings, self._scope, self._doubts = account.findings, scope, account.doubts
        #: Those of a file of IR. The findings about a model hold their own.
        self._lines = lines
        self._shows_memory = False
        #: What the reader should know, such as that the copies of tensors were not placed.
        self.notes = [*account.doubts, *account.notes]
        #: Of a model: what became of each donated argument.
        self.donations = account.donations
        #: Of a model: the memory of a call of its entry function, if it has one.
        self.memory = account.memory

    @property
    def copies(self) -> list[Finding]:
        """The findings of the kind `kept_copy`. `--fail-on-copy` fails if there is one."""
        return [finding for finding in self if finding.kind == "kept_copy"]

    @property
    def is_complete(self) -> bool:
        """Whether the program has no copies but those listed. If not, `--fail-on-copy` fails."""
        return not self._doubts

    def table(self) -> pd.DataFrame:
        """A row for each finding, without the fields that are tuples."""
        import pandas as pd

        names = [name for name in Finding.__dataclass_fields__ if name not in _NESTED]
        cells = {name: [getattr(finding, name) for finding in self] for name in names}
        return pd.DataFrame(
            {name: pd.Series(cells[name], dtype=_NUMBERS.get(name, "string")) for name in names}
        )

    def to_json(self) -> str:
        """A list with an object for each finding. With `memory=True`, the memory profile."""
        if self._shows_memory and self.memory:
            profile = {"peak_bytes": self.memory.peak_bytes, **asdict(self.memory)}
            return json.dumps(profile, indent=2) + "\n"
        return json.dumps([asdict(finding) for finding in self], indent=2) + "\n"

    def _repr_html_(self) -> str:
        from lastuse.explanations.report import notebook

        if self._shows_memory and self.memory:
            return notebook.memory_html(self.memory, self.notes)
        parts = self._findings, self._lines or (), self.donations, self.notes
        return notebook.findings_html(*parts, is_complete=self.is_complete, scope=self._scope)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def __getitem__(self, index: int) -> Finding:
        return self._findings[index]

    def __repr__(self) -> str:
        if self._shows_memory:
            notes = (note for note in self.notes if self.memory and note not in self.memory.notes)
            rows = [*str(self.memory).split("\n"), *(f"note: {note}" for note in notes)]
            return "\n".join(map(printable, rows))
        if self._lines is None:
            texts = list(model_text(self._findings, self.donations))
        else:
            texts = [finding_text(finding, self._lines) for finding in self]
        total = verdict(self.copies, self._scope, is_complete=self.is_complete)
        closing = [*(f"note: {note}" for note in self.notes), total]
        return "\n".join([*texts, *map(printable, closing)])


def explain(
    source: Model,
    *,
    passes: Passes = None,
    line: int | None = None,
    min_bytes: int = 0,
    split_input_file: bool = False,
    compiled: bool = False,
    flags: str | Sequence[str] = (),
    memory: bool = False,
    inputs: Inputs | None = None,
    advise: bool = True,
    **options: Unpack[Options],
) -> Explanation:
    """Optimise a program, and say where each copy is left, how large it is and why it stays.

    The costliest come first. Those known to be smaller than `min_bytes` are left out. With `line`,
    only the copies that its ops have a part in are given, and then why those ops move or stay.

    Of a model, and of IR with `compiled`, it describes the module that `compile` makes with
    `flags`. Example `inputs` give its dynamic sizes. Unless `advise` is false, it compiles again to
    try donations. With `memory`, the explanation prints as its `memory`.
    """
    chosen = pass_list(passes)
    scope = f" of {size_text(min_bytes)} or more" * (min_bytes > 0)
    scope += "" if line is None else f" involving line {line}"
    source, is_model = classify(source, options, split_input_file)
    if not (is_model or compiled or memory):
        refuse_model_options(flags)
        if inputs is not None:
            raise LastuseError("--inputs applies only to a model, or with --compiled")
        return _of_ir(source, chosen, line, min_bytes, scope, split_input_file, options)
    if chosen is not None or split_input_file:
        raise LastuseError("--passes and --split-input-file do not apply to a compiled model")

    def is_asked(finding: Finding) -> bool:
        is_large = finding.bytes is None or finding.bytes >= min_bytes
        return is_large and (line is None or any(mark.line == line for mark in finding.trail))

    account = account_of(source, flags, inputs, advise and not memory, options, is_asked=is_asked)
    if memory and account.memory is None:
        raise LastuseError("there is no function @main; choose one with --entry")
    explanation = Explanation(account, scope)
    explanation._shows_memory = memory
    return explanation


def _of_ir(
    source: Source,
    passes: list[str] | None,
    line: int | None,
    min_bytes: int,
    scope: str,
    split: bool,
    options: Options,
) -> Explanation:
    def survey(module: Module, solver: Solver) -> _Part:
        found = Survey(module, solver, run_passes, passes)
        findings = found.kept_copies(min_bytes, line)
        findings += [] if line is None else found.about_line(line)
        return _Part(module.source, findings, found.notes)

    with open_session(split, **options) as session:
        parts = [part for part in session.each_case(source, survey) if part]
        findings = [finding for part in parts for finding in part.findings]
        doubts = list(dict.fromkeys(note for part in parts for note in part.notes))
        lines = merged_lines(part.source for part in parts)
        explanation = Explanation(Account(findings, [], None, [], doubts), scope, lines)
        if session.errors:
            raise BadCases(session.errors, [explanation])
    if line is not None and not len(explanation):
        raise LastuseError("there is no op on this line", Place(parts[0].source.name, line))
    return explanation
