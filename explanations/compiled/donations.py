"""What became of the arguments that are donated, and what donating others would save."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from lastuse.explanations.compiled.inspection import Inspection
from lastuse.explanations.compiled.listing import Listing
from lastuse.explanations.compiled.places import history, imported_handle
from lastuse.explanations.compiled.profile import peak_bytes
from lastuse.explanations.findings.finding import Donation, Finding, size_text
from lastuse.explanations.passes.donations import borrowing
from lastuse.frontend.entry import entry_functions
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func, stream
from lastuse.support.errors import LastuseError

#: Compiles again with these arguments donated too: as JAX donates if it is told so, or as
#: `--donate` does.
Recompile = Callable[[Sequence[int], bool], Inspection]

_MOVES = ("kept_copy", "transfer")
_NAMES_LISTED = 6
_PARAMETER = re.compile(r"args\[\d+\]|\w+")


class Boundary:
    """The arguments and results of one function, and which results lie in which arguments."""

    def __init__(self, inspection: Inspection, name: str) -> None:
        self._inspection, self._name = inspection, name
        self._function = entry_functions(inspection.placed, name)[-1]
        ops = list(self._function.walk())
        handles = ((imported_handle(op.result), op) for op in ops if op.name == stream.IMPORT)
        self.imports = {handle.index: op for handle, op in handles if handle}
        ends = [op for op in ops if op.name in func.RETURNS]
        self._returned = [list(each) for each in zip(*(op.operands for op in ends), strict=True)]
        signature = inspection.compilation.signatures.get(name, {})
        self.donated = sorted(
            {
                *inspection.compilation.donated.get(name, ()),
                *signature.get("tf.aliasing_output", ()),
            }
        )
        self.is_from_jax = bool(signature.get("is_from_jax"))

    @cached_property
    def _homes(self) -> tuple[dict[Value, set[int]], set[Value], set[int]]:
        """The arguments that each value may lie in, those that may lie elsewhere, and the spent."""
        relations = ["origin", "lies_in", "may_lie_elsewhere", "spent_donation"]
        solver = replace(self._inspection.compilation.solver, journal=None)
        solution = solver.solve(self._inspection.placed, relations)
        own = set(self._function.body.arguments)
        handles = {origin: it.index for origin, it, _ in solution.rows("origin") if it in own}
        homes: dict[Value, set[int]] = defaultdict(set, {it: {it.index} for it in own})
        for value, origin in solution.rows("lies_in"):
            homes[value] |= {handles[origin]} if origin in handles else set()
        spent = {it.index for it in solution.members("spent_donation") if it in own}
        return homes, set(solution.members("may_lie_elsewhere")), spent

    @property
    def spent(self) -> set[int]:
        """The donated arguments that are overwritten."""
        return self._homes[2]

    def result_types(self) -> list[str | None]:
        exports = (each[0].producer for each in self._returned)
        return [op.attr_text("source_encoding") for op in exports if op]

    def donations(self) -> Iterator[Donation]:
        for index in self.donated:
            result, reason = self._fate(index)
            name = self._inspection.places.argument(self._name, index)
            yield Donation(self._name, index, name, result, reason)

    def _fate(self, index: int) -> tuple[int | None, str]:
        homes, unsure, spent = self._homes
        for at, handles in enumerate(self._returned):
            values = [_exported(handle) for handle in handles]
            if all(homes[value] == {index} and value not in unsure for value in values):
                return at, f"result {at} lies in its buffer"
        for at, handles in enumerate(self._returned):
            if any(index in homes[_exported(handle)] for handle in handles):
                return None, f"result {at} may lie in its buffer: branches or loops decide"
        imported = self.imports.get(index)
        users = [user for value, home in homes.items() if index in home for user, _ in value.uses]
        users = [user for user in users if user.name.startswith("stream.async.")]
        if imported is None or not users:
            return None, "no result lies in its buffer: the function does not compute with it"
        if index in spent:
            return None, "no result lies in its buffer, but intermediate results do"
        if imported.attr_text("result_encoding") not in self.result_types():
            return None, "no result lies in its buffer: none has its shape and type"
        where = self._inspection.places.where(max(users, key=lambda user: user.id))
        return None, f"no result lies in its buffer: its last use, {where}, does not work in place"


def _exported(handle: Value) -> Value:
    op: Operation | None = handle.producer
    return op.operands[0] if op and op.name == stream.EXPORT else handle


class _Trial(NamedTuple):
    arguments: list[int]
    findings: list[Finding]
    spent: set[int]
    saved_bytes: int
    saved_peak_bytes: int
    #: The copies and allocations of dynamic size that go.
    saved_unsized: int

    @property
    def pays(self) -> bool:
        return (self.saved_bytes, self.saved_peak_bytes, self.saved_unsized) > (0, 0, 0)

    def __str__(self) -> str:
        if self.saved_unsized > 0:
            return "a call copies or allocates less, by sizes that only a run can tell"
        moved = _change(self.saved_bytes, "less", "more")
        peak = _change(self.saved_peak_bytes, "lower", "higher")
        return f"a call moves {moved or 'the same'}, and peaks {peak or 'as high'}"


def _change(saved: int, better: str, worse: str) -> str:
    return f"{size_text(abs(saved))} {better if saved > 0 else worse}" if saved else ""


class Adviser:
    """Tries donating the arguments that are copied, and those that have the type of a result."""

    def __init__(self, inspection: Inspection, listing: Listing, recompile: Recompile) -> None:
        assert inspection.entry is not None
        self._inspection, self._listing, self._recompile = inspection, listing, recompile
        self._entry = inspection.entry
        self._boundary = Boundary(inspection, self._entry)
        self._names = inspection.arguments.get(self._entry, [])

    def advised(self) -> list[Finding]:
        """The findings of the listing. Those that a donation removes have it as their remedy."""
        findings, blamed = list(self._listing.findings), self._blamed()
        trial = self._best_trial(set(blamed.values()))
        left = Counter(map(_key, trial.findings if trial else ()))
        advice = self._advice(trial) if trial and trial.pays else None
        # Where some of several like findings go, they are those of the donated arguments.
        order = sorted(
            range(len(findings)), key=lambda at: not trial or blamed.get(at) in trial.arguments
        )
        for at in (at for at in order if findings[at].function == self._entry):
            each = findings[at]
            stays, left[_key(each)] = left[_key(each)] > 0, left[_key(each)] - 1
            if advice and not stays and (at in blamed or each.cause == "result"):
                findings[at] = advice(each)
            elif at in blamed and each.cause == "borrowed_argument":
                findings[at] = replace(
                    each, remedy="donating it does not help (tried)" * bool(trial)
                )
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

    def _best_trial(self, blamed: set[int]) -> _Trial | None:
        boundary, types = self._boundary, set(self._boundary.result_types())
        returns_new = any(each.cause == "result" for each in self._listing.findings)
        fitting = (
            at for at, op in boundary.imports.items() if op.attr_text("result_encoding") in types
        )
        mutated = self._inspection.compilation.outcome.mutated.get(self._entry, ())
        wanted = {*blamed, *(fitting if returns_new else ())} - {*boundary.donated, *mutated}
        trial = self._try(sorted(wanted), as_jax=False)
        if trial and (useful := wanted & trial.spent) and useful != wanted:
            return self._try(sorted(useful), as_jax=False)
        return trial

    def _try(self, arguments: list[int], *, as_jax: bool) -> _Trial | None:
        if not arguments:
            return None
        try:
            after = self._recompile(arguments, as_jax)
        except LastuseError:
            return None
        findings = Listing(after).findings
        moved = self._moved(self._listing.findings) - self._moved(findings)
        peak = peak_bytes(self._inspection, self._entry) - peak_bytes(after, self._entry)
        unsized = _unsized(self._listing.findings) - _unsized(findings)
        return _Trial(arguments, findings, Boundary(after, self._entry).spent, moved, peak, unsized)

    def _moved(self, findings: list[Finding]) -> int:
        own = (each for each in findings if each.kind in _MOVES and each.function == self._entry)
        return sum(each.total_bytes or 0 for each in own)

    def _advice(self, trial: _Trial) -> Callable[[Finding], Finding]:
        flags = ("--donate", ",".join(map(str, trial.arguments)))
        names = [self._inspection.places.argument(self._entry, at) for at in trial.arguments]
        listed = ", ".join(names[:_NAMES_LISTED]) + ", ..." * (len(names) > _NAMES_LISTED)
        text = f"if the caller can give up {listed}, pass `{' '.join(flags)}` (tried: {trial})"
        if self._boundary.is_from_jax:
            text += self._in_jax(trial.arguments)
        elif entry_functions(self._inspection.placed, self._entry)[1:]:
            text += f". In PyTorch, update {listed} in place instead of returning a changed copy"
        return lambda finding: replace(
            finding,
            remedy=text,
            remedy_flags=flags,
            saved_bytes=trial.saved_bytes,
            saved_peak_bytes=trial.saved_peak_bytes,
        )

    def _in_jax(self, arguments: list[int]) -> str:
        """JAX donates all the arrays of a parameter, and pairs them with results by their types."""
        found = [_PARAMETER.match(name) for name in self._names]
        owners = [each[0] if each else "" for each in found]
        if not all(owners):
            how = f"`donate_argnums={tuple(arguments)}` if each of its arguments is one array"
        else:
            chosen = tuple(dict.fromkeys(owners[at] for at in arguments))
            numbers = tuple(map(list(dict.fromkeys(owners)).index, chosen))
            arguments = [at for at, owner in enumerate(owners) if owner in chosen]
            how = f"`donate_argnums={numbers}`"
            if all(map(str.isidentifier, chosen)):
                how = f"`donate_argnames={chosen}`, which is {how}"
            how += " unless static or unused arguments come first"
        trial = self._try(arguments, as_jax=True)
        if trial is None or not trial.pays:
            return ". JAX's own donation does not help here" + f" (tried: {trial})" * bool(trial)
        return f". Or give `jax.jit` {how} (tried: {trial})"


def _key(finding: Finding) -> tuple[object, ...]:
    return finding.kind, finding.function, finding.file, finding.line, finding.bytes, finding.op


def _unsized(findings: list[Finding]) -> int:
    return sum(each.bytes is None for each in findings)
