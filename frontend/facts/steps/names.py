"""Which values the checker follows, and by which name."""

from lastuse.frontend.facts.steps.descriptions import Descriptions
from lastuse.frontend.facts.steps.graph import Graph
from lastuse.frontend.facts.steps.plan import TensorPlan
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream, tensor
from lastuse.ir.ops import record_of
from lastuse.ir.types import Type

TIMEPOINT = "!stream.timepoint"
_HANDLES = ("!hal.buffer_view", "!hal.buffer")


class Names:
    """A view of all of a buffer has the name of that buffer. So has any view of a memref."""

    def __init__(
        self, program: Numbering, described: Descriptions, plan: TensorPlan, graph: Graph
    ) -> None:
        self._graph, self._described = graph, described
        #: The types of the values through which storage is imported or exported.
        self.handles = {*_HANDLES, *(handle.type.text for handle in described.imports.values())}
        #: Whether some work goes on by itself, so that timepoints matter.
        self.is_scheduled = any(map(launches, program.ops))
        self._sources = {
            view: source
            for view, source in described.views.items()
            if view not in described.shifted and (view.producer, 0) not in plan.renewed
        }
        for op in program.ops:
            if op.name in stream.REGIONS:
                self._sources.update(zip(op.body.arguments, op.operands, strict=False))
            elif op.name == "hal.buffer_view.buffer":
                self._sources[op.result] = op.operands[0]
            elif (record := record_of(op)).views:
                pairs = ((op.results[at], op.operands[of]) for at, of in record.viewed(op).items())
                self._sources.update(pair for pair in pairs if pair[0].type.kind == "memref")

    def follows(self, type: Type) -> bool:
        if type.kind in ("resource", "memref") or type.text in self.handles:
            return True
        return self.is_scheduled if type.text == TIMEPOINT else tensor.has_memref(type)

    def is_view(self, value: Value) -> bool:
        return value in self._sources

    def root(self, value: Value) -> Value:
        if value not in self._sources:
            return value
        way: list[Value] = []
        # Blocks that nothing reaches may hold a view of itself.
        while value in self._sources and len(way) <= len(self._sources):
            way.append(value)
            value = self._sources[value]
        self._sources.update(dict.fromkeys(way, value))
        return value

    def of(self, value: Value) -> int:
        return self._graph.get(self._graph.name(self.root(value)))

    def is_undefined(self, value: Value) -> bool:
        """Whether `value` is all or a part of a tensor that nothing has filled."""
        for _ in range(len(self._described.views) + 1):
            if value not in self._described.views:
                break
            value = self._described.views[value]
        return value in self._described.undefined


def launches(op: Operation) -> bool:
    """Whether the work of `op` goes on by itself, until the timepoint that it gives."""
    return op.name == "stream.async.execute" or op.name.startswith("stream.async.parameter.")
