"""The steps of ops on memrefs. Only their frees are checked: a memref is not a value."""

from lastuse.frontend.facts.steps.graph import Graph
from lastuse.frontend.facts.steps.names import Names
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import tensor
from lastuse.ir.ops import record_of
from lastuse.ir.ops.record import Record, stored

_NOT_ON_THE_HEAP = ("memref.alloca", "memref.get_global")
_HEAP = ("bufferization.clone", "memref.alloc", "memref.realloc")


class Memrefs:
    def __init__(
        self, program: Numbering, graph: Graph, names: Names, flags: dict[Value, Value]
    ) -> None:
        self.graph, self.names, self.flags = graph, names, flags
        self.occur = any(value.type.kind == "memref" for value in program.defined)
        borders = {op.name for op in program.ops} & {tensor.TO_BUFFER, tensor.TO_TENSOR}
        #: Whether a write to a memref can spoil a tensor. It cannot spoil another memref.
        self._shows_writes = borders == {tensor.TO_TENSOR}
        for value in program.defined if self._shows_writes else ():
            if value.type.kind == "memref":
                graph.rows["step_undefined"] += [(name,) for name in self.all_names(value)]

    def flagged_name(self, value: Value) -> int:
        """The name of a memref in the runs in which its flag is true."""
        return self.graph.name((self.names.root(value), "flagged"))

    def all_names(self, value: Value) -> list[int]:
        is_flagged = self.names.root(value) in self.flags
        return [self.names.of(value), *([self.flagged_name(value)] if is_flagged else [])]

    def lower(self, op: Operation, *, is_unknown: bool) -> None:
        graph = self.graph
        given = [(at, value) for at, value in enumerate(op.operands) if value.type.kind == "memref"]
        made = [v for v in op.results if v.type.kind == "memref" and not self.names.is_view(v)]
        is_border = op.name == tensor.TO_TENSOR or (op.name == tensor.TO_BUFFER and not is_unknown)
        if is_border or not (given or made):
            return
        record = record_of(op)
        graph.begin(op)
        for index, value in given:
            for deed in self._deeds(op, record, index):
                for name in self.all_names(value):
                    graph.use(name, deed, index=index)
        for value in made:
            name = graph.define(graph.name(value))
            if op.name in _HEAP:
                graph.state("allocates", graph.stretch, name)
        for value in made if op.name in _NOT_ON_THE_HEAP else ():
            graph.lend(op, graph.name(value), "memory", "own")

    def _deeds(self, op: Operation, record: Record, index: int) -> list[str]:
        if index in stored(op, record.frees) or op.name == "memref.realloc":
            return ["free"]
        if index in stored(op, record.views) or index in stored(op, record.measures):
            return []
        is_written = index in record.written(op)
        if record.keeps or not (is_written or index in record.read(op)):
            return ["read", "may_keep"]
        return ["read", "write"] if is_written and self._shows_writes else ["read"]
