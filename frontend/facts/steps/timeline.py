"""Timepoints, and the regions of work that they order."""

from lastuse.frontend.facts.steps.buffers import Buffers
from lastuse.frontend.facts.steps.graph import ALL, Graph
from lastuse.frontend.facts.steps.handles import Handles
from lastuse.frontend.facts.steps.names import TIMEPOINT, Names
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream

_SIGNALS = ("stream.timepoint.chain_external", "stream.timepoint.export")
FENCE_WAIT = "hal.fence.await"


class Timeline:
    """Fences are not told apart: to wait for one is to wait for all that any has been given."""

    def __init__(
        self, program: Numbering, graph: Graph, names: Names, buffers: Buffers, handles: Handles
    ) -> None:
        self.graph, self.names, self.buffers, self.handles = graph, names, buffers, handles
        #: Variables: what the host has waited for, and what it has handed to fences.
        self.host, self.fences = graph.name("host"), graph.name("fences")
        if not any(op.name in _SIGNALS for op in program.ops):
            # A fence then adds nothing to a wait, and all work so far would stay pending at it.
            self.fences = self.host
        self.work = graph.name("work")
        self.variables = sorted({self.host, self.fences}) if names.is_scheduled else []
        for variable in self.variables:
            graph.state("timepoint", variable)

    def join(self, op: Operation, timepoints: list[int], name: int | None = None) -> int:
        """A new timepoint that follows `timepoints`, and all that the host has waited for."""
        graph = self.graph
        joined = graph.get(self.host)
        others = timepoints or [joined]
        for position, other in enumerate(others, 1):
            graph.begin(op)
            graph.use(joined, "hold")
            graph.use(other, "hold")
            later = graph.define(name if position == len(others) else None)
            graph.state("joins", graph.stretch, joined, other, later)
            graph.state("timepoint", later)
            joined = later
        return joined

    def _awaited(self, op: Operation) -> list[int]:
        return [self.names.of(value) for value in op.operands if value.type.text == TIMEPOINT]

    def lower(self, op: Operation) -> None:
        """What an op that starts no work does with timepoints."""
        graph, awaited = self.graph, self._awaited(op)
        if op.name in (FENCE_WAIT, "stream.timepoint.import"):
            awaited.append(graph.get(self.fences))
        if op.name in (FENCE_WAIT, "stream.timepoint.await"):
            graph.assign(self.host, self.join(op, awaited))
        elif op.name in _SIGNALS:
            graph.assign(self.fences, self.join(op, [*awaited, graph.get(self.fences)]))
        for result in op.results:
            if result.type.text == TIMEPOINT:
                self.join(op, awaited, graph.name(result))

    def gate(self, since: int, timepoint: int | None = None) -> None:
        """The steps after `since` do not start before `timepoint`, or else wait with the host."""
        graph = self.graph
        if self.variables and graph.step > since:
            timepoint = graph.get(self.host) if timepoint is None else timepoint
            graph.use(timepoint, "hold")
            for step in range(since + 1, graph.step + 1):
                graph.state("awaits", step, timepoint)

    def launch(self, op: Operation) -> None:
        """An execution region, or a transfer of parameters."""
        graph = self.graph
        graph.split()
        start = self.join(op, self._awaited(op))
        since = graph.step
        if op.name in stream.REGIONS:
            self.region(op)
        else:
            self.buffers.lower(op)
        self.gate(since, start)
        done = self.join(op, [start], graph.name(op.results[-1]))
        graph.state("launches", graph.stretch, graph.step, done)
        graph.state("promises", graph.stretch, self.work)
        for result in op.results[:-1]:
            graph.state("promises", graph.stretch, self.names.of(result))
        graph.split()

    def region(self, op: Operation) -> None:
        graph, names = self.graph, self.names
        since, members = graph.step, list(op.body)[:-1]
        for member in members:
            if member.name in stream.REGIONS:
                self.region(member)
                continue
            self.buffers.lower(member)
            if op.name != "stream.async.execute":
                self._fill_results(member)
            self.handles.deliver(member)
            self.handles.expect(member.results)
        if op.name != "stream.async.execute" and graph.step > since:
            for step in range(since + 1, graph.step + 1):
                graph.state("group", step, since + 1)
            # Any two members are compared, so the names of the first must last until the last.
            graph.begin(op)
            touched = (v for member in members for v in (*member.operands, *member.results))
            for name in dict.fromkeys(names.of(v) for v in touched if v.type.kind == "resource"):
                graph.use(name, "hold")
        self._give_results(op)

    def _fill_results(self, member: Operation) -> None:
        """Another member may run before a new result is there."""
        described = self.buffers.described
        ties = stream.ties(member)
        for result in member.results:
            is_new = result.index not in ties and result not in described.views
            is_shared = any(user.name != "stream.yield" for user, _ in result.uses)
            if result.type.kind == "resource" and is_new and is_shared and member.operands[1:]:
                index = len(member.operands) + result.index
                self.graph.use(self.names.of(result), "write", ALL, index)

    def _give_results(self, op: Operation) -> None:
        """A tied result that was made elsewhere ends up in its operand."""
        graph, names, ties = self.graph, self.names, stream.ties(op)
        moved: dict[tuple[int, int], int] = {}
        for result, yielded in zip(op.results, op.body.terminator.operands, strict=False):
            if result.type.kind != "resource":
                continue
            source = names.of(yielded)
            graph.begin(op)
            tied = op.operands[ties[result.index]] if result.index in ties else None
            if tied is not None and self._origin(yielded, op) is not names.root(tied):
                move = source, names.of(tied)
                if move not in moved:
                    graph.use(source, "read", ALL, -2)
                    graph.use(names.of(tied), "write", ALL, -3)
                    graph.state("replaces", graph.name(result), ALL)
                source = moved.get(move, move[1])
                moved.setdefault(move, graph.name(result))
            graph.derive(source, graph.define(graph.name(result)))

    def _origin(self, value: Value, region: Operation) -> Value:
        """The buffer that the writes of `region` have made `value` of."""
        value = self.names.root(value)
        while (op := value.producer) and op.id > region.id and value.index in stream.ties(op):
            value = self.names.root(op.operands[stream.ties(op)[value.index]])
        return value
