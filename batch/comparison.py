"""Reads the result folder of `lastuse compare`."""

from __future__ import annotations

from functools import cached_property

import pandas as pd

from lastuse.analysis.tables import PYTHON_COLUMNS
from lastuse.batch.results import Results
from lastuse.batch.summary import ROWS_SHOWN, count_statuses, section, status_line
from lastuse.batch.variants import COUNTS, DIFFERENCES, FAILED, MEASURES, WRONG
from lastuse.support.errors import LastuseError

_VERDICTS = ["correct", "wrong", "unchecked", "failed"]
_FIGURES = ["copies", "bytes", "unsized", "hoists", "executed_copies"]


class Comparison(Results):
    """Variants side by side. `str` gives what `lastuse compare` prints.

    The tables `measures` and `counts` have the figures of each unit.
    """

    @property
    def variants(self) -> list[str]:
        """The first is the baseline."""
        return list(self.manifest.rules)

    @property
    def compared(self) -> list[str]:
        """The relations that have `differences`: those that the baseline shares with another."""
        names = self.manifest.tables
        return [name.removeprefix(DIFFERENCES) for name in names if name.startswith(DIFFERENCES)]

    def differences(self, relation: str) -> pd.DataFrame:
        """The rows that one of the baseline and `variant` lacks. `only_in` says which has them."""
        if relation not in self.compared:
            compared = ", ".join(self.compared)
            raise LastuseError(f"`{relation}` was not compared; these were: {compared}")
        return self.table(DIFFERENCES + relation)

    @cached_property
    def totals(self) -> pd.DataFrame:
        """For each variant: its units by verdict, its copies, bytes and hoists, and its solve time.

        Where the passes of any variant failed, the unit's figures count for none.
        """
        sums = []
        for part in self.parts(MEASURES):
            failed = part["unit"].isin(part["unit"][part["verdict"] == FAILED])
            figures = part[_FIGURES].mask(failed)
            # A wrong run may end early, so executed copies count only where all runs ended.
            ended = part["executed_copies"].notna().groupby(part["unit"]).transform("all")
            figures["executed_copies"] = figures["executed_copies"].where(ended)
            verdicts = pd.DataFrame({name: part["verdict"] == name for name in _VERDICTS})
            rows = pd.concat([verdicts, figures, part["solve_seconds"]], axis=1)
            sums.append(rows.groupby(part["variant"]).sum())
        totals = pd.concat(sums).groupby(level=0).sum()
        return totals.reindex(pd.Index(self.variants, name="variant"), fill_value=0)

    @cached_property
    def row_counts(self) -> pd.DataFrame:
        """The rows of each relation under each variant. Null where a variant lacks the relation."""
        keys = ["relation", "variant"]
        sums = [part.groupby(keys)["rows"].sum() for part in self.parts(COUNTS)]
        counts: pd.DataFrame = pd.concat(sums).groupby(level=keys).sum().unstack()
        return counts.reindex(columns=self.variants).astype("Int64")

    @cached_property
    def faults(self) -> pd.DataFrame:
        """The `unit`, `variant`, `verdict` and `detail` wherever a variant is wrong or failed."""
        parts = self.parts(MEASURES, ["unit", "variant", "verdict", "detail"])
        faults = [part[part["verdict"].isin([WRONG, FAILED])] for part in parts]
        return pd.concat(faults, ignore_index=True)

    def text(self, max_rows: int = ROWS_SHOWN) -> str:
        """The figures, then the first `max_rows` faults and differing rows of each relation."""
        sections = [
            status_line(count_statuses(self), self.is_complete) + "\n",
            self._side_by_side("After the passes", self._figures()),
            self._side_by_side("Rows", self.row_counts),
        ]
        for variant in self.variants:
            faults = self.faults[self.faults["variant"] == variant]
            for verdict, title in ((WRONG, "is WRONG on"), (FAILED, "failed on")):
                if len(rows := faults[faults["verdict"] == verdict]):
                    shown = rows[["detail"]].head(max_rows)
                    heading = f"{variant} {title} {_some(len(rows), len(shown), 'unit')}"
                    sections.append(section(heading, shown, header=False))
        differing = [name for name in self.compared if self.row_count(DIFFERENCES + name)]
        sections += [self._first_differences(name, max_rows) for name in differing]
        if not differing:
            sections.append("No row differs in the relations that the variants share.\n")
        return "\n".join(sections)

    def _figures(self) -> pd.DataFrame:
        totals = self.totals
        rows = {name: totals[name] for name in ("copies", "bytes")}
        if totals["unsized"].any():
            rows["copies of dynamic size"] = totals["unsized"]
        rows["hoists"] = totals["hoists"]
        rows["solve seconds"] = totals["solve_seconds"].map("{:.3f}".format)
        if self.manifest.options.get("check"):
            rows["executed copies"] = totals["executed_copies"]
            rows |= {f"units {name}": totals[name] for name in ("correct", "wrong", "unchecked")}
        if totals["failed"].any():
            rows["units failed"] = totals["failed"]
        rows["verdict"] = pd.Series({name: _verdict(totals.loc[name]) for name in self.variants})
        return pd.DataFrame({name: row.astype(object) for name, row in rows.items()}).T

    def _side_by_side(self, title: str, figures: pd.DataFrame) -> str:
        return section(title, figures.rename_axis(" ").reset_index(), right=self.variants)

    def _first_differences(self, relation: str, max_rows: int) -> str:
        """Each variant gets its own first rows, and ids are left out."""
        shown: pd.DataFrame | None = None
        for part in self.parts(DIFFERENCES + relation):
            both = part if shown is None else pd.concat([shown, part])
            shown = both.groupby("variant").head(max_rows)
        assert shown is not None
        hidden = [name for name in shown.columns if name.endswith("_id")]
        hidden += [name for name in PYTHON_COLUMNS if name in shown and not any(shown[name])]
        hidden += ["variant"] * (len(self.variants) == 2)
        count = self.row_count(DIFFERENCES + relation)
        title = f"{relation} differs in {_some(count, len(shown), 'row')}"
        return section(title, shown.drop(columns=hidden)) if len(shown) else f"{title}\n"

    def __str__(self) -> str:
        return self.text()


def _verdict(totals: pd.Series[int] | pd.DataFrame) -> str:
    ranked = (("wrong", "WRONG"), ("failed", "FAILED"), ("correct", "correct"))
    return next((word for name, word in ranked if bool(totals[name])), "not run")


def _some(count: int, shown: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}" + f" ({shown:,} shown)" * (shown < count)
