"""`lastuse explain`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, NamedTuple, Unpack

from lastuse._session import BadCases, Options, Passes, Source, open_session, pass_list
from lastuse.analysis.explain.findings import Finding, size_text, totals
from lastuse.analysis.explain.given import merged_lines
from lastuse.analysis.explain.survey import Survey
from lastuse.analysis.explain.terminal import finding_text
from lastuse.analysis.solver import Solver
from lastuse.analysis.table_formats import printable
from lastuse.ir.errors import LastuseError, Place
from lastuse.ir.module import Module
from lastuse.ir.module import Source as Text
from lastuse.rewrite.pipeline import run_passes

if TYPE_CHECKING:
    import pandas as pd

_INTEGERS = {"line": "int64", "column": "int64", "bytes": "Int64", "loop_depth": "int64"}
_NESTED = ("remedy_flags", "trail", "further")


class _Part(NamedTuple):
    """What was found in one case of a file."""

    source: Text
    findings: list[Finding]
    notes: list[str]


class Explanation:
    """A sequence of `Finding`s. `str` gives what `lastuse explain` prints."""

    def __init__(self, parts: Sequence[_Part], scope: str) -> None:
        self._findings = [finding for part in parts for finding in part.findings]
        self._lines = merged_lines(part.source for part in parts)
        self._scope = scope
        #: What the list of copies leaves out, such as the copies of tensors that no pass placed.
        self.notes = list(dict.fromkeys(note for part in parts for note in part.notes))

    @property
    def copies(self) -> list[Finding]:
        """The findings of the kind `kept_copy`. `--fail-on-copy` fails if there is one."""
        return [finding for finding in self if finding.kind == "kept_copy"]

    def table(self) -> pd.DataFrame:
        """A row for each finding, without `remedy_flags`, `trail` and `further`."""
        import pandas as pd

        names = [name for name in Finding.__dataclass_fields__ if name not in _NESTED]
        cells = {name: [getattr(finding, name) for finding in self] for name in names}
        return pd.DataFrame(
            {name: pd.Series(cells[name], dtype=_INTEGERS.get(name, "string")) for name in names}
        )

    def to_json(self) -> str:
        """A list with an object for each finding."""
        return json.dumps([asdict(finding) for finding in self], indent=2) + "\n"

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def __getitem__(self, index: int) -> Finding:
        return self._findings[index]

    def __repr__(self) -> str:
        closing = [*(f"note: {note}" for note in self.notes), totals(self.copies, self._scope)]
        texts = (finding_text(finding, self._lines) for finding in self)
        return "\n".join([*texts, *map(printable, closing)])


def explain(
    source: Source,
    *,
    passes: Passes = None,
    line: int | None = None,
    min_bytes: int = 0,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> Explanation:
    """Optimise a program, and say where each copy is left, how large it is and why it stays.

    The costliest come first. Those known to be smaller than `min_bytes` are left out. With `line`,
    only the copies that its ops have a part in are given, and then why those ops move or stay.
    """
    chosen = pass_list(passes)
    scope = f" of {size_text(min_bytes)} or more" * (min_bytes > 0)
    scope += "" if line is None else f" involving line {line}"

    def survey(module: Module, solver: Solver) -> _Part:
        found = Survey(module, solver, run_passes, chosen)
        findings = found.kept_copies(min_bytes, line)
        findings += [] if line is None else found.about_line(line)
        return _Part(module.source, findings, found.notes)

    with open_session(split_input_file, **options) as session:
        parts = [part for part in session.each_case(source, survey) if part]
        explanation = Explanation(parts, scope)
        if session.errors:
            raise BadCases(session.errors, [explanation])
    if line is not None and not len(explanation):
        raise LastuseError("there is no op on this line", Place(parts[0].source.name, line))
    return explanation
