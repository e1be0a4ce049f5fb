"""The names that an edge passes on."""

from collections.abc import Sequence

from lastuse.frontend.facts.steps.buffers import Buffers
from lastuse.frontend.facts.steps.memrefs import Memrefs
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.arith import constant_integer

_Moves = list[tuple[int, int]]


class Edges:
    def __init__(self, buffers: Buffers, memrefs: Memrefs, timepoints: set[int]) -> None:
        self.graph, self.names = buffers.graph, buffers.names
        self.buffers, self.memrefs = buffers, memrefs
        #: The variables that hold timepoints.
        self.timepoints = timepoints

    def names_among(self, targets: Sequence[Value]) -> list[int]:
        """The names by which those that we follow are received."""
        graph, flags = self.graph, self.memrefs.flags
        followed = [value for value in targets if self.names.follows(value.type)]
        flagged = (self.memrefs.flagged_name(value) for value in followed if value in flags)
        return [*map(graph.name, followed), *flagged]

    def operand_moves(self, op: Operation, start: int, targets: Sequence[Value]) -> _Moves:
        """The operands from `start` on become `targets`."""
        return self.moves(op, op.operands[start : start + len(targets)], targets, start)

    def moves(
        self,
        op: Operation,
        sources: Sequence[Value],
        targets: Sequence[Value],
        start: int | None = None,
    ) -> _Moves:
        found: _Moves = []
        flags = self.memrefs.flags
        for position, (source, target) in enumerate(zip(sources, targets, strict=False)):
            if not self.names.follows(target.type):
                continue
            if target in flags:
                found += self._split(op, source, sources[targets.index(flags[target])], target)
            elif start is not None and target.type.kind == "tensor":
                found.append((self.buffers.operand(op, start + position), self.graph.name(target)))
            else:
                found += [(n, self.graph.name(target)) for n in self.memrefs.all_names(source)]
        return found

    def _split(self, op: Operation, source: Value, flag: Value, target: Value) -> _Moves:
        graph, memrefs = self.graph, self.memrefs
        given, halves = memrefs.all_names(source), self.names_among([target])
        if memrefs.flags.get(self.names.root(source)) is flag:
            return list(zip(given, halves, strict=True))
        known = constant_integer(flag)
        if known is None:
            return [(name, half) for name in given for half in halves]
        graph.begin(op)
        nothing = graph.define(), halves[not known]
        return [nothing, *((name, halves[bool(known)]) for name in given)]
