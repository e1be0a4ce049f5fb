"""The steps of ops on memrefs. Only their frees are checked: a memref is not a value."""

from lastuse.frontend.facts.steps.graph import Graph
from lastuse.frontend.facts.steps.names import Names
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import tensor
from lastuse.ir.dialects.effects import Effect, effects_of

_TOUCHES = Effect.READS | Effect.WRITES | Effect.OBSERVABLE | Effect.CALLS | Effect.UNMODELLED
_HEAP = ("bufferization.clone", "memref.alloc", "memref.realloc")


class Memrefs:
    def __init__(self, graph: Graph, names: Names, flags: dict[Value, Value]) -> None:
        self.graph, self.names, self.flags = graph, names, flags

    def flagged_name(self, value: Value) -> int:
        """The name of a memref in the runs in which its flag is true."""
        return self.graph.name((self.names.root(value), "flagged"))

    def all_names(self, value: Value) -> list[int]:
        is_flagged = self.names.root(value) in self.flags
        return [self.names.of(value), *([self.flagged_name(value)] if is_flagged else [])]

    def lower(self, op: Operation) -> None:
        graph = self.graph
        given = [(at, value) for at, value in enumerate(op.operands) if value.type.kind == "memref"]
        made = [value for value in op.results if value.type.kind == "memref"]
        if not (given or made) or (made and self.names.is_view(made[0])):
            return
        effects = effects_of(op)
        graph.begin(op)
        for index, value in given:
            for deed in self._deeds(op, effects, index):
                for name in self.all_names(value):
                    graph.use(name, deed, index=index)
        for value in made:
            name = graph.define(graph.name(value))
            if op.name in _HEAP:
                graph.state("allocates", graph.stretch, graph.step, name)
        for value in made:
            is_foreign = not effects & (Effect.UNMODELLED | Effect.CALLS | Effect.READS)
            if op.name not in _HEAP and is_foreign:
                graph.lend(op, graph.name(value), "memory")

    def _deeds(self, op: Operation, effects: Effect, index: int) -> list[str]:
        if effects & Effect.FREES or op.name == "memref.realloc":
            return ["free"]
        if op.name == tensor.TO_TENSOR:
            return ["read"]
        is_stored = index == 0 and op.name.endswith(".store") and op.name.startswith("memref.")
        if is_stored or effects & (Effect.UNMODELLED | Effect.CALLS | Effect.WRITES_GLOBAL):
            return ["read", "may_keep"]
        return ["read"] if effects & _TOUCHES else []
