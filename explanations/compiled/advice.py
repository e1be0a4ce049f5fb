"""Compiles a model again with arguments donated or updated in place, and says what that saves."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from lastuse.explanations.compiled.fates import Boundary
from lastuse.explanations.compiled.inspection import Inspection
from lastuse.explanations.compiled.listing import Listing
from lastuse.explanations.compiled.places import history, imported_handle
from lastuse.explanations.compiled.profile import peak_bytes
from lastuse.explanations.findings.finding import Finding, listed, size_text
from lastuse.explanations.passes.donations import borrowing
from lastuse.support.errors import LastuseError

_MOVES = ("kept_copy", "transfer")
_OF_RESULTS = ("result", "each_iteration")
_PARAMETER = re.compile(r"\w+")
_ELEMENT = re.compile(r"\w+\[\d+\]")


class Change(NamedTuple):
    """To the entry function."""

    #: As `--donate` does.
    donated: Sequence[int] = ()
    #: As `jax.jit` does, which pairs each with a result of its type.
    donated_by_jax: Sequence[int] = ()
    #: For each argument that PyTorch is to update in place, the result that it then holds.
    updated: Mapping[int, int] = {}


class _Trial(NamedTuple):
    findings: list[Finding]
    boundary: Boundary
    saved_bytes: int
    saved_peak_bytes: int
    #: The copies and allocations of dynamic size that go.
    saved_unsized: int

    @property
    def pays(self) -> bool:
        return (self.saved_unsized, self.saved_bytes, self.saved_peak_bytes) > (0, 0, 0)

    def __str__(self) -> str:
        if self.saved_unsized:
            amount = "less" if self.saved_unsized > 0 else "more"
            return f"tried: a call copies or allocates {amount}, by sizes that only a run can tell"
        moved = _change(self.saved_bytes, "less", "more")
        peak = _change(self.saved_peak_bytes, "lower", "higher")
        return f"tried: a call moves {moved or 'the same'}, and peaks {peak or 'as high'}"


def _change(saved: int, better: str, worse: str) -> str:
    return f"{size_text(abs(saved))} {better if saved > 0 else worse}" if saved else ""


class Adviser:
    """Tries donating the arguments that are copied, and those that have the type of a result."""

    def __init__(
        self, inspection: Inspection, listing: Listing, recompile: Callable[[Change], Inspection]
    ) -> None:
        assert inspection.entry is not None
        self._inspection, self._listing, self._recompile = inspection, listing, recompile
        self._entry = inspection.entry
        self._boundary = Boundary(inspection, self._entry)

    def advised(self) -> list[Finding]:
        """The findings of the listing. Those that a donation removes have it as their remedy."""
        findings, blamed = list(self._listing.findings), self._blamed()
        arguments, trial = self._best_trial(set(blamed.values()))
        if trial is None:
            return findings
        left = Counter(map(_key, trial.findings))
        advice = self._advice(arguments, trial) if trial.pays else None
        # Where some of several like findings go, they are those of the donated arguments.
        order = sorted(range(len(findings)), key=lambda at: blamed.get(at) in arguments)
        for at in (at for at in order if findings[at].function == self._entry):
            each = findings[at]
            stays, left[_key(each)] = left[_key(each)] > 0, left[_key(each)] - 1
            if advice and not stays and (at in blamed or each.cause in _OF_RESULTS):
                findings[at] = advice(each)
            elif at in blamed and each.cause == "borrowed_argument":
                findings[at] = replace(each, remedy="donating it does not help (tried)")
        return findings

    def _blamed(self) -> dict[int, int]:
        """For each finding that a borrowed argument of the entry function causes, that argument."""
        found = {}
        for at, decision in enumerate(self._listing.decisions):
            step = borrowing(decision) if decision else None
            handle = imported_handle(list(history(step.value))[-1]) if step and step.value else None
            if handle and self._listing.findings[at].function == self._entry:
                found[at] = handle.index
        return found

    def _best_trial(self, blamed: set[int]) -> tuple[list[int], _Trial | None]:
        boundary, types = self._boundary, set(self._boundary.result_types())
        allocates = any(each.kind == "allocation" for each in self._listing.findings)
        fitting = (
            at for at, op in boundary.imports.items() if op.attr_text("result_encoding") in types
        )
        mutated = self._inspection.compilation.outcome.mutated.get(self._entry, ())
        wanted = sorted({*blamed, *(fitting if allocates else ())} - {*boundary.donated, *mutated})
        trial = self._try(Change(wanted)) if wanted else None
        useful = [at for at in wanted if trial and at in trial.boundary.spent]
        if useful and useful != wanted:
            return useful, self._try(Change(useful))
        return wanted, trial

    def _try(self, change: Change) -> _Trial | None:
        try:
            after = self._recompile(change)
        except LastuseError:
            return None
        findings = Listing(after).findings
        moved = self._moved(self._listing.findings) - self._moved(findings)
        peak = peak_bytes(self._inspection, self._entry) - peak_bytes(after, self._entry)
        unsized = _unsized(self._listing.findings) - _unsized(findings)
        return _Trial(findings, Boundary(after, self._entry), moved, peak, unsized)

    def _moved(self, findings: list[Finding]) -> int:
        own = (each for each in findings if each.kind in _MOVES and each.function == self._entry)
        return sum(each.total_bytes or 0 for each in own)

    def _advice(self, arguments: list[int], trial: _Trial) -> Callable[[Finding], Finding]:
        flags = ("--donate", ",".join(map(str, arguments)))
        by_flag, signature = f"pass `{' '.join(flags)}`", self._boundary.signature
        way, own = "", None
        if signature.get("is_from_jax"):
            way, own = self._in_jax(arguments)
        elif signature.get("is_from_torch"):
            way, own = self._in_torch(arguments, trial)
        if own is None:
            text = f"{by_flag} ({trial})"
        elif not own.pays:
            text = f"{by_flag} ({trial}). It does not help to {way} ({own})"
        elif str(own) == str(trial):
            text = f"{way}; or {by_flag} ({trial})"
        else:
            text = f"{way} ({own}); or {by_flag} ({trial})"
        return lambda finding: replace(
            finding,
            remedy=f"if the caller can give up {self._names(arguments)}, {text}",
            remedy_flags=flags,
            saved_bytes=trial.saved_bytes,
            saved_peak_bytes=trial.saved_peak_bytes,
        )

    def _names(self, arguments: Sequence[int]) -> str:
        return listed([self._inspection.places.argument(self._entry, at) for at in arguments])

    def _in_torch(self, arguments: list[int], trial: _Trial) -> tuple[str, _Trial | None]:
        fates = (it for it in trial.boundary.donations() if it.argument in arguments)
        updated = {it.argument: it.result for it in fates if it.result is not None}
        results = listed([f"result {result}" for result in updated.values()])
        way = f"update {self._names([*updated])} in place, to hold {results}"
        return way, self._try(Change(updated=updated)) if updated else None

    def _in_jax(self, arguments: list[int]) -> tuple[str, _Trial | None]:
        """JAX donates all the arrays of a parameter."""
        names = self._inspection.arguments.get(self._entry, [])
        owners = [found[0] if (found := _PARAMETER.match(name)) else "" for name in names]
        arguments = sorted({*arguments, *self._boundary.donated_by_jax})
        if not all(owners):
            how = f"`donate_argnums={tuple(arguments)}`, if each of its arguments is one array"
            return f"give `jax.jit` {how}", self._try(Change(donated_by_jax=arguments))
        parameters = list(dict.fromkeys(owners))
        chosen = tuple(dict.fromkeys(owners[at] for at in arguments))
        numbers = tuple(map(parameters.index, chosen))
        leaves = [at for at, owner in enumerate(owners) if owner in chosen]
        # The names are the same for a tuple `rest` and for `*rest`, which has no name to donate.
        rest = [_ELEMENT.match(names[at]) for at in leaves if owners[at] == parameters[-1]]
        if rest and all(rest):
            count = len({each[0] for each in rest if each})
            spread = (*numbers[:-1], *range(numbers[-1], numbers[-1] + count))
            how = f"`donate_argnums={numbers}`"
            how += f", or `{spread}` if it takes `*{chosen[-1]}`" * (spread != numbers)
            how += ", counting static and unused arguments on top"
        else:
            how = f"`donate_argnums={numbers}`, or `donate_argnames={chosen}` if static or unused"
            how += " arguments come first"
        return f"give `jax.jit` {how}", self._try(Change(donated_by_jax=leaves))


def _key(finding: Finding) -> tuple[object, ...]:
    return finding.kind, finding.function, finding.file, finding.line, finding.bytes, finding.op


def _unsized(findings: list[Finding]) -> int:
    return sum(each.bytes is None for each in findings)
