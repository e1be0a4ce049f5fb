"""What becomes of the arguments that are donated: which results lie in them, and if none, why."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lastuse.compiler import boundary
from lastuse.explanations.compiled.inspection import Inspection
from lastuse.explanations.compiled.places import imported_handle
from lastuse.explanations.findings.finding import Donation
from lastuse.frontend.entry import entry_functions
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func, stream

_NONE = "no result lies in its buffer"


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
        self.signature = inspection.compilation.signatures.get(name, {})
        marks = ("jax.buffer_donor", "tf.aliasing_output")
        self.donated_by_jax = {index for mark in marks for index in self.signature.get(mark, ())}
        self.donated = sorted({*inspection.compilation.donated.get(name, ()), *self.donated_by_jax})

    @cached_property
    def _homes(self) -> tuple[dict[Value, set[int]], set[Value], set[int]]:
        """The arguments that each value may lie in, those that may lie elsewhere, and the spent."""
        placed = self._inspection.placed
        # A result that is made in its named storage leaves no write that names it.
        boundary.restate(placed, {}, {self._name: self.donated})
        relations = ["origin", "lies_in", "may_lie_elsewhere", "spent_donation"]
        solver = replace(self._inspection.compilation.solver, journal=None)
        solution = solver.solve(placed, relations)
        own = set(self._function.body.arguments)
        handles = {origin: it.index for origin, it, _ in solution.rows("origin") if it in own}
        homes: dict[Value, set[int]] = defaultdict(set, {it: {it.index} for it in own})
        for value, origin in solution.rows("lies_in"):
            homes[value] |= {handles[origin]} if origin in handles else set()
        spent = {it.index for it in solution.members("spent_donation") if it in own}
        # What a named write gives lies there, whichever name its target had.
        unsure = set(solution.members("may_lie_elsewhere")) - handles.keys()
        return homes, unsure, spent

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
            return None, f"{_NONE}: the function does not compute with it"
        lead = f"{_NONE}, though intermediate results do" if index in spent else _NONE
        if imported.attr_text("result_encoding") not in self.result_types():
            return None, f"{lead}: none has its shape and type"
        where = self._inspection.places.where(max(users, key=lambda user: user.id))
        return None, f"{lead}: its last use, {where}, leaves no result there"


def _exported(handle: Value) -> Value:
    op: Operation | None = handle.producer
    return op.operands[0] if op and op.name == stream.EXPORT else handle
