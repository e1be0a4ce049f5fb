"""The storage behind a `!hal.buffer_view`, and the writes that the caller has asked for in it."""

from lastuse.frontend.facts.steps.descriptions import Descriptions
from lastuse.frontend.facts.steps.graph import Graph
from lastuse.frontend.facts.steps.names import HANDLES, Names
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream

# These look at a handle, and never at its storage.
_QUERIES = ("hal.buffer_view.assert", "hal.buffer_view.dim", "hal.buffer_view.e")
_MORE_QUERIES = ("hal.buffer.assert", "hal.buffer.length", "hal.buffer_view.rank")


class Handles:
    """A handle is a name like any other, except that a write that it asks for renames it."""

    def __init__(
        self, program: Numbering, graph: Graph, names: Names, described: Descriptions
    ) -> None:
        self.graph, self.names, self.described = graph, names, described
        #: The handles whose storage the program may overwrite.
        self.consumed = {names.root(op.operands[0]) for op in described.consuming}
        #: For each write that the caller has asked for, the handle of the storage that it named.
        self.deliveries = {
            op: handle
            for op in (program.ops if self.consumed else ())
            if (handle := self._named_by(op))
        }

    def _named_by(self, op: Operation) -> Value | None:
        """`hal.tensor.alias` becomes an update of all of a `consume` import."""
        if op.name != stream.UPDATE or not stream.same_size(op.operands[1], op.operands[-1]):
            return None
        target = self.names.root(op.operands[0])
        if target in self.described.copies and stream.lifetime(target) == "external":
            target = self.names.root(self.described.copies[target])
        if target.producer not in self.described.consuming:
            return None
        return self.names.root(self.described.imports[target])

    def lower(self, op: Operation) -> bool:
        """Returns whether that is all that `op` does."""
        graph, names = self.graph, self.names
        given = [value for value in op.operands if value.type.text in HANDLES]
        made = [v for v in op.results if v.type.text in HANDLES and not names.is_view(v)]
        is_import = bool(op.results) and op.results[0] in self.described.imports
        if (is_import and given) or (op.name == "stream.tensor.export" and made):
            graph.begin(op)
            graph.derive(names.of(op.operands[0]), graph.define(graph.name(op.result)))
            return True
        if is_import:
            made = [] if op in self.described.consuming else op.results[:1]
        is_query = op.name.startswith(_QUERIES) or op.name in _MORE_QUERIES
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
        if op not in self.deliveries:
            return
        graph, handle = self.graph, self.deliveries[op]
        result = self.names.of(op.result)
        step = graph.begin(op)
        graph.use(self.names.of(handle), "hold")
        graph.use(result, "hold")
        graph.state("delivers", graph.stretch, step, result, self.names.of(handle))
        graph.assign(graph.name(handle), result)
