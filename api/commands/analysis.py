"""The relations of a program, as DataFrames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from lastuse.analysis import tables
from lastuse.analysis.solver import Solution, Solver
from lastuse.analysis.table_derivations import derivation_text
from lastuse.analysis.table_formats import terminal_text, to_frame
from lastuse.analysis.table_reference import description_table, summary_table
from lastuse.analysis.tables import Labels, Table
from lastuse.datalog.engines import Row, Rules
from lastuse.frontend.numbering import Numbering
from lastuse.frontend.verifier import blaming_input
from lastuse.ir.module import Module
from lastuse.session.program import collector
from lastuse.support.errors import LastuseError

if TYPE_CHECKING:
    import pandas as pd

DERIVATION_DEPTH = 6


class Relations:
    """Plain tables of the programs of one file, each solved once, when first asked for."""

    def __init__(self, rules: Rules, cases: Sequence[tuple[Module, Solver]]) -> None:
        self.rules = rules
        self._cases: list[tuple[Labels, Solver]] = []
        for module, solver in cases:
            first_ids = self._cases[-1][0].next_ids() if self._cases else None
            self._cases.append((Labels(Numbering(module), first_ids), solver))
        #: For each relation, the rows of each case.
        self._rows: dict[str, list[list[Row]]] = {}

    def table(self, name: str, row_filter: tables.Filter) -> Table:
        whole = self._whole(name)
        return whole.take(row_filter.positions(whole)) if row_filter.is_set else whole

    def summary(self, row_filter: tables.Filter) -> Table:
        names = tables.listed_relations(self.rules)
        self._solve(names)
        if row_filter.is_set:
            counts = {name: len(row_filter.positions(self._whole(name))) for name in names}
        else:
            counts = {name: sum(map(len, self._rows[name])) for name in names}
        return summary_table(self.rules, counts)

    def derivation(self, name: str, row: int, row_filter: tables.Filter, depth: int) -> str:
        positions = row_filter.positions(self._whole(name))
        if not 0 <= row < len(positions):
            held = f"rows 0 to {len(positions) - 1}" if positions else "no rows"
            raise LastuseError(f"there is no row {row}: this table of `{name}` has {held}")
        cases = zip(self._cases, self._rows[name], strict=True)
        (labels, solver), ids = [(case, ids) for case, rows in cases for ids in rows][
            positions[row]
        ]
        return derivation_text(labels, solver, name, ids, depth)

    def _whole(self, name: str) -> Table:
        relation = self.rules.relation(name)
        self._solve([name])
        with collector(enabled=False):
            cases = zip(self._cases, self._rows[name], strict=True)
            parts = [labels.table(relation, rows) for (labels, _), rows in cases]
            return tables.concatenate(relation, parts)

    def _solve(self, names: list[str]) -> None:
        unsolved = (name for name in names if name not in self._rows)
        if missing := {name: self.rules.relation(name).full_name for name in unsolved}:
            with collector(enabled=False):
                solved = [
                    _solve(labels.program.module, solver, missing.values())
                    for labels, solver in self._cases
                ]
            self._rows |= {name: [each.ids[missing[name]] for each in solved] for name in missing}


def _solve(module: Module, solver: Solver, names: Iterable[str]) -> Solution:
    with blaming_input(module):
        return solver.solve(module, names)


class Analysis:
    """What the rules derive for a program as given. `analysis["last_user"]` is a DataFrame.

    Tables join on their `*_id` columns: an id means the same op, value or block in all of them.
    """

    def __init__(self, relations: Relations, row_filter: tables.Filter) -> None:
        self._relations, self._filter = relations, row_filter

    @property
    def relations(self) -> list[str]:
        """The public relations and the outputs of the user's rules. `table` takes any other too."""
        return tables.listed_relations(self._relations.rules)

    def table(
        self,
        relation: str,
        *,
        function: str | None = None,
        value: str | None = None,
        line: int | None = None,
    ) -> pd.DataFrame:
        """The rows of `relation` that are in `function`, name `value` and touch `line`."""
        return to_frame(self._relations.table(relation, self._filter.but(function, value, line)))

    def summary(self) -> pd.DataFrame:
        """Each of `relations`, with its number of rows and its meaning."""
        return to_frame(self._relations.summary(self._filter))

    def describe(self, relation: str) -> pd.DataFrame:
        """The meaning of `relation`, then the type and meaning of each column of its table."""
        return to_frame(description_table([self._relations.rules.relation(relation)]))

    def derive(
        self,
        relation: str,
        row: int,
        *,
        function: str | None = None,
        value: str | None = None,
        line: int | None = None,
        depth: int = DERIVATION_DEPTH,
    ) -> str:
        """The rules and facts that derive a row of `table`, counted from 0. Needs Soufflé."""
        row_filter = self._filter.but(function, value, line)
        return self._relations.derivation(relation, row, row_filter, depth)

    def __getitem__(self, relation: str) -> pd.DataFrame:
        return self.table(relation)

    def __iter__(self) -> Iterator[str]:
        return iter(self.relations)

    def __repr__(self) -> str:
        return terminal_text(self._relations.summary(self._filter))

    def _repr_html_(self) -> str:
        return self.summary().to_html(index=False)

    def _ipython_key_completions_(self) -> list[str]:
        return self.relations
