"""The storage behind a `!hal.buffer_view`, and the writes that the caller has asked for in it."""

from collections.abc import Sequence

from lastuse.frontend.facts.steps.descriptions import Descriptions
from lastuse.frontend.facts.steps.graph import Graph
from lastuse.frontend.facts.steps.names import Names
from lastuse.frontend.facts.steps.plan import TensorPlan
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.effects import is_pure
from lastuse.ir.ops import record_of


class Handles:
    """A handle is a name like any other, except that a write that it asks for renames it."""

    def __init__(
        self,
        program: Numbering,
        graph: Graph,
        names: Names,
        described: Descriptions,
        plan: TensorPlan,
    ) -> None:
        self._delivered = plan.delivered
        self.graph, self.names, self.described = graph, names, described
        types = {value.type.text for value in program.defined}
        self.occur = bool(described.imports) or not types.isdisjoint(names.handles)
        #: The handles whose storage the program may overwrite.
        self.consumed = {names.root(op.operands[0]) for op in described.consuming}
        #: For each write that the caller has asked for, the handle of the storage that it named.
        self.deliveries = {
            op: handle
            for op in (program.ops if self.consumed else ())
            if (handle := self._named_by(op))
        }
        gone = (handle for writes in plan.delivered.values() for _, handle in writes)
        self.named = {*self.deliveries.values(), *map(names.root, gone)}

    def _named_by(self, op: Operation) -> Value | None:
        """`hal.tensor.alias` becomes an update of all of a `consume` import, or of a wrong copy."""
        if op.name != stream.UPDATE or not stream.may_replace_all(op):
            return None
        # In a region of work, IREE spells any copy of a whole buffer so.
        if op.block.parent_op.name in stream.REGIONS and _is_overwritten(op.result):
            return None
        target = stream.unawaited(op.operands[0])
        if target in self.described.copies and stream.lifetime(target) == "external":
            target = self.described.copies[target]
        imported = stream.consuming_import(target)
        return self.names.root(imported.operands[0]) if imported else None

    def lower(self, op: Operation) -> bool:
        """Returns whether that is all that `op` does."""
        graph, names = self.graph, self.names
        given = [value for value in op.operands if value.type.text in names.handles]
        made = [v for v in op.results if v.type.text in names.handles and not names.is_view(v)]
        is_import = bool(op.results) and op.results[0] in self.described.imports
        if (is_import and given) or (op.name == "stream.tensor.export" and made):
            graph.begin(op)
            graph.derive(names.of(op.operands[0]), graph.define(graph.name(op.result)))
            return True
        if is_import:
            made = [] if op in self.described.consuming else op.results[:1]
        is_query = record_of(op).inspects or (bool(given) and is_pure(op))
        if given and not is_query and not (op.results and names.is_view(op.results[0])):
            graph.begin(op)
            for value in given:
                graph.use(names.of(value), "read")
                graph.use(names.of(value), "may_keep")
        for value in made:
            graph.begin(op)
            name = graph.define(graph.name(value))
            if value not in self.consumed:
                graph.lend(op, name, "import")
        return is_import and bool(made)

    def deliver(self, op: Operation) -> None:
        """Call this once `op` has been lowered, in case the caller has asked for its write."""
        if op in self.deliveries:
            self._deliver(op, op.result, self.deliveries[op])

    def expect(self, values: Sequence[Value]) -> None:
        """Call this once `values` are defined, in case a write was dropped for one of them."""
        for value in values if self._delivered else ():
            for write, handle in self._delivered.get(value, ()):
                self._deliver(write, value, self.names.root(handle))

    def _deliver(self, op: Operation, value: Value, handle: Value) -> None:
        graph, result = self.graph, self.names.of(value)
        step = graph.begin(op)
        graph.use(self.names.of(handle), "hold")
        graph.use(result, "hold")
        graph.state("delivers", graph.stretch, step, result, self.names.of(handle))
        graph.assign(graph.name(handle), result)


def _is_overwritten(value: Value) -> bool:
    """Whether work overwrites `value`, in its own region or after it."""
    return any(
        _is_overwritten(user.block.parent_op.results[index])
        if user.name == "stream.yield"
        else _is_overwritten(user.results[index])
        if user.name == stream.AWAIT
        else index in stream.ties(user).values()
        for user, index in value.uses
    )
