"""Entries, exits and calls of functions, and the calls that come from outside the module."""

from collections.abc import Hashable, Sequence

from lastuse.frontend.facts.steps.edges import Edges
from lastuse.frontend.facts.steps.functions import OUTSIDE, Functions
from lastuse.frontend.facts.steps.graph import Moves
from lastuse.frontend.facts.steps.names import TIMEPOINT
from lastuse.frontend.facts.steps.timeline import Timeline
from lastuse.frontend.settings import Settings
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func


class Calls:
    def __init__(
        self, edges: Edges, functions: Functions, timeline: Timeline, settings: Settings
    ) -> None:
        self.graph, self.names, self.edges = edges.graph, edges.names, edges
        self.functions, self.timeline, self.settings = functions, timeline, settings
        self._parameters: dict[tuple[Hashable, int], int] = {}

    def _variables(self, function: Hashable) -> list[int]:
        return [*self.timeline.variables, *map(self.graph.name, self.functions.variables[function])]

    def _named(self, function: Operation) -> list[Value]:
        return [value for value in function.body.arguments if value in self.functions.named]

    def declare(self, function: Operation) -> None:
        parameters = self.edges.names_among(function.body.arguments)
        slots = self.edges.names_among([*self.functions.slots(function), *self._named(function)])
        self._frame(function, function, parameters, slots)
        self.graph.open((function, "entry"))
        self.graph.jump(function.body)

    def _frame(self, key: Hashable, op: Operation, parameters: list[int], slots: list[int]) -> None:
        graph, variables = self.graph, self._variables(key)
        graph.open((key, "entry"))
        for name in (*parameters, *variables):
            self._parameters[key, name] = graph.begin(op, "parameter")
            graph.state("parameter", graph.stretch, graph.step, name)
        graph.open((key, "exit"))
        graph.begin(op, "exit")
        for name in (*slots, *variables, *([self.timeline.work] * bool(self.timeline.variables))):
            graph.use(name, "hold")

    def call(self, op: Operation, callee: Operation) -> None:
        graph, names = self.graph, self.names
        arguments = self.edges.operand_moves(op, 0, callee.body.arguments)
        results = self.edges.moves(op, self.functions.slots(callee), op.results)
        handles = {
            graph.name(names.root(op.operands[value.index])): graph.name(value)
            for value in self._named(callee)
        }
        self._invoke(op, callee, arguments, results, handles)

    def leave_module(self, op: Operation) -> None:
        if self.functions.variables[OUTSIDE]:
            self._invoke(op, OUTSIDE, (), (), {})

    def _invoke(
        self,
        op: Operation,
        callee: Hashable,
        arguments: Moves,
        results: Moves,
        renamed: dict[int, int],
        role: str = "",
    ) -> None:
        """`renamed` gives the variables of the caller that become what a slot of the callee is."""
        graph, timeline, variables = self.graph, self.timeline, self._variables(callee)
        graph.split()
        step, exit = graph.begin(op, role), graph.stretch_of((callee, "exit"))
        for name, parameter in (*arguments, *zip(variables, variables, strict=True)):
            graph.state("argument", graph.stretch, step, name, self._parameters[callee, parameter])
        results = list(results)
        for name in {name for _, name in results}:
            graph.define(name)
        for variable, slot in (*renamed.items(), *zip(variables, variables, strict=True)):
            results.append((slot, graph.define()))
            graph.assign(variable, results[-1][1])
            if variable in self.edges.timepoints:
                graph.state("timepoint", results[-1][1])
        for slot, name in results:
            graph.state("result", graph.stretch, step, exit, slot, name)
        if timeline.variables:
            host, work = timeline.host, timeline.work
            graph.state("waits", graph.stretch, step, host, exit, host, work)
            graph.state("promises", graph.stretch, work)
        graph.split()

    def call_from_outside(self, root: Operation) -> None:
        """The initializers run once. Then any public function may be called, again and again."""
        graph = self.graph
        self._frame(OUTSIDE, root, [], [])
        graph.open("start")
        for initializer in self.functions.initializers:
            self._invoke(initializer, initializer, (), (), {}, "outside")
        self._invoke(root, OUTSIDE, (), (), {}, "outside")
        graph.open((OUTSIDE, "entry"))
        graph.jump(OUTSIDE)
        graph.open(OUTSIDE)
        graph.jump((OUTSIDE, "exit"))
        for function in self.functions.public:
            graph.open(OUTSIDE)
            graph.jump((OUTSIDE, function))
            graph.open((OUTSIDE, function))
            self._use(function)
            graph.jump(OUTSIDE)

    def _use(self, function: Operation) -> None:
        graph, timeline, given = self.graph, self.timeline, {}
        for value in function.body.arguments:
            if value.type.text == TIMEPOINT and timeline.variables:
                given[value] = timeline.join(function, [])
            elif self.names.follows(value.type):
                graph.begin(function, "outside")
                given[value] = graph.define(graph.name((value, OUTSIDE)))
                if not self._is_given_up(value):
                    deed = "own" if value.type.kind == "memref" else "keep"
                    graph.lend(function, given[value], "argument", deed)
        arguments = [(name, p) for v, name in given.items() for p in self.edges.names_among([v])]
        slots = [slot for slot in self.functions.slots(function) if self.names.follows(slot.type)]
        taken = {slot: graph.name((slot, OUTSIDE)) for slot in slots}
        results = [(s, name) for v, name in taken.items() for s in self.edges.names_among([v])]
        named = {given[value]: graph.name(value) for value in self._named(function)}
        self._invoke(function, function, arguments, results, named, "outside")
        timepoints = [taken.pop(slot) for slot in slots if slot.type.text == TIMEPOINT]
        if timeline.variables:
            graph.assign(timeline.host, timeline.join(function, [timeline.fences, *timepoints]))
        self._take(function, taken, list(named))

    def _take(self, function: Operation, results: dict[Value, int], named: Sequence[int]) -> None:
        graph, since = self.graph, self.graph.step
        for role, names in (("result", results.values()), ("named", named)):
            for name in names:
                graph.begin(function, role)
                graph.use(name, "read")
        self.timeline.gate(since)
        for slot, name in results.items():
            if slot.type.kind != "memref":
                graph.lend(function, name, "result")
            else:
                is_owned = (function, slot.index) in self.edges.buffers.plan.owned_results
                graph.lend(function, name, "result", "free" if is_owned else "take")

    def _is_given_up(self, parameter: Value) -> bool:
        function = parameter.block.parent_op
        stated = func.argument_attributes(function, parameter.index).get("bufferization.writable")
        if function in self.functions.uncalled:
            return stated is not False or parameter.type.kind == "memref"
        if parameter.type.kind == "tensor" and self.edges.buffers.plan.is_one_shot:
            return stated is not False
        is_entry = function in self.functions.entries
        is_donated = is_entry and parameter.index in self.settings.donate
        return bool(stated) or is_donated or parameter in self.functions.consumed
