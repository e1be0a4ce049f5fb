"""Turns the blocks, regions and calls of a program into the checker's graph."""

from lastuse.frontend.facts import extract_facts
from lastuse.frontend.facts.provider import Facts
from lastuse.frontend.facts.steps.areas import Areas
from lastuse.frontend.facts.steps.buffers import Buffers
from lastuse.frontend.facts.steps.calls import Calls
from lastuse.frontend.facts.steps.descriptions import DESCRIBING_FACTS, Descriptions
from lastuse.frontend.facts.steps.edges import Edges
from lastuse.frontend.facts.steps.flags import find_flags, guarded_free, guarded_reuse, is_yield
from lastuse.frontend.facts.steps.functions import Functions
from lastuse.frontend.facts.steps.graph import Graph
from lastuse.frontend.facts.steps.handles import Handles
from lastuse.frontend.facts.steps.memrefs import Memrefs
from lastuse.frontend.facts.steps.names import TIMEPOINT, Names, launches
from lastuse.frontend.facts.steps.plan import TensorPlan, marked_plan
from lastuse.frontend.facts.steps.timeline import FENCE_WAIT, Timeline
from lastuse.frontend.numbering import Numbering
from lastuse.frontend.settings import Settings
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import control, func, stream, tensor
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.symbols import SYMBOL_TABLES

_FORALL = "scf.forall"


def program_graph(
    program: Numbering,
    settings: Settings,
    plan: TensorPlan | None = None,
    facts: Facts | None = None,
) -> Graph:
    """Without a `plan`, tensors are in place unless One-Shot's marks say otherwise.

    `facts` are the `DESCRIBING_FACTS` of `program`, if they have been stated already.
    """
    described = Descriptions(program, facts or extract_facts(program, DESCRIBING_FACTS, settings))
    return _Lowering(program, settings, plan or marked_plan(program), described).run()


class _Lowering:
    """Each block starts a stretch that is known by the block. An op is followed by its own."""

    def __init__(
        self, program: Numbering, settings: Settings, plan: TensorPlan, described: Descriptions
    ) -> None:
        self.program, self.plan = program, plan
        self.graph = graph = Graph()
        self.described = described
        self.names = names = Names(program, described, plan, graph)
        self.areas = Areas(program.ops)
        self.buffers = Buffers(graph, names, described, self.areas, plan)
        self.handles = Handles(program, graph, names, described, plan)
        self.functions = functions = Functions(program, settings, names, described, self.handles)
        flags = find_flags(program.ops, names, functions.callee, functions.slots)
        self.memrefs = Memrefs(program, graph, names, flags)
        self.timeline = Timeline(program, graph, names, self.buffers, self.handles)
        self.edges = Edges(self.buffers, self.memrefs, self._timepoint_variables())
        self.calls = Calls(self.edges, functions, self.timeline, settings)
        self.concerned = self._concerned()
        self.lifted: dict[Operation, list[Value]] = {}
        for cell, loop in plan.lifted.items():
            self.lifted.setdefault(loop, []).append(cell)
        #: The stretch that computes each value.
        self.homes: dict[Value, int] = {}
        self.pending: list[Block] = []

    def _timepoint_variables(self) -> set[int]:
        graph, found = self.graph, set(self.timeline.variables)
        if found:
            variables = {each for used in self.functions.variables.values() for each in used}
            found.update(graph.name(v) for v in variables if v.attr("type").text == TIMEPOINT)
            given = [value for value in self.program.defined if value.type.text == TIMEPOINT]
            graph.rows["step_timepoint"] += [(n,) for n in {*found, *map(graph.name, given)}]
        return found

    def _concerned(self) -> set[Operation]:
        """The ops that touch what we follow, or that hold such an op."""
        found: set[Operation] = set()
        for value in self.program.defined:
            if self.names.follows(value.type):
                found.add(value.producer or value.block.parent_op)
                found.update(user for user, _ in value.uses)
        calls = (*func.CALLS, "func.call_indirect", FENCE_WAIT)
        found.update(op for op in self.program.ops if op.name in calls)
        #: The ops that hold such an op.
        self.holders: set[Operation] = set()
        for op in found:
            while (parent := op.parent_op) and parent not in self.holders:
                self.holders.add(op := parent)
        return found | self.holders

    def run(self) -> Graph:
        for function in self.functions.defined:
            self.calls.declare(function)
            self.pending += function.regions[0].blocks
        self.calls.call_from_outside(self.program.module.root)
        for op in self.program.ops:
            if op.name in SYMBOL_TABLES and op.name not in func.EXECUTABLES:
                self.pending += [block for region in op.regions for block in region.blocks]
        for block in self.pending:
            self._block(block)
        self.areas.state(self.graph, self.homes)
        return self.graph

    def _block(self, block: Block) -> None:
        graph, homes, parent = self.graph, self.homes, block.parent_op
        graph.open(block)
        homes.update(dict.fromkeys(block.arguments, graph.stretch))
        self.handles.expect(block.arguments)
        for op in block:
            for link in self.plan.renewed_before.get(op, ()):
                self.buffers.renew((link, 1))
            if op.next is None and self._leave(op):
                return
            is_declaration = op.name in func.FUNCTIONS or op.name in SYMBOL_TABLES
            if op in self.concerned and not is_declaration:
                self._op(op)
            for result in op.results:
                homes[result] = graph.stretch
            self.handles.expect(op.results)
        for successor in block.last.successors if block.last else ():
            graph.jump(successor, self._foreign(block.terminator, successor))
        if not (block.last and block.last.successors) and parent.name not in func.FUNCTIONS:
            graph.jump((parent, "again"))

    def _leave(self, op: Operation) -> bool:
        """Lower a terminator whose way we know."""
        graph, edges, parent = self.graph, self.edges, op.block.parent_op
        if op.name in control.BRANCHES:
            for block, transfer in control.branch_transfers(op):
                graph.jump(block, edges.operand_moves(op, *transfer))
        elif op.name in func.RETURNS and parent.name in func.FUNCTIONS:
            moves = edges.operand_moves(op, 0, self.functions.slots(parent))
            graph.jump((parent, "exit"), moves)
        elif is_yield(op):
            self._transfer(op, parent, control.yield_transfers(op))
        elif parent.name == _FORALL and parent.results:
            self._paste_in_parallel(op, parent)
        else:
            return False
        return True

    def _transfer(self, op: Operation, owner: Operation, transfers: list[control.Transfer]) -> None:
        """All the transfers pass the same operands, so a copy for one of them serves all."""
        graph, moves = self.graph, None
        for start, targets in transfers:
            if moves is None or self.memrefs.flags:
                moves = self.edges.operand_moves(op, start, targets)
            else:
                received = self.edges.names_among(targets)
                moves = [(name, to) for (name, _), to in zip(moves, received, strict=False)]
            if targets is owner.results:
                graph.jump(owner, moves)
            else:
                graph.jump(owner.regions[op.name == "scf.condition"].blocks[0], moves)

    def _op(self, op: Operation) -> None:
        graph = self.graph
        for cell in self.lifted.get(op, ()):
            graph.begin(op, "renewal")
            graph.state("undefined", graph.define(graph.name((cell, "lifted"))))
        if callee := self.functions.callee(op):
            self.calls.call(op, callee)
        elif op.name in control.CHOICES:
            self._choose(op)
        elif op.name in control.SEQUENTIAL_LOOPS:
            transfers = control.entry_transfers(op)
            self._transfer(op, op, transfers[:1] if _surely_runs(op) else transfers)
            self._enter(op)
        elif op.name == _FORALL and op.results:
            self._fork(op)
        elif op.name == "arith.select" and op.operands[0].type.kind == "integer":
            for index in (1, 2):
                graph.jump((op, index), self.edges.operand_moves(op, index, op.results))
            for index in (1, 2):
                graph.open((op, index))
                graph.jump(op)
            graph.open(op)
        elif launches(op) and _is_straight(op):
            self.timeline.launch(op)
        else:
            self._plain(op)

    def _enter(self, op: Operation) -> None:
        """The regions of `op` are lowered later. Go on after it."""
        self.pending += [block for region in op.regions for block in region.blocks]
        self.graph.open(op)

    def _choose(self, op: Operation) -> None:
        graph, free = self.graph, guarded_free(op, self.names)
        old = free.operands[0] if free else guarded_reuse(op)
        if old and self.memrefs.flags.get(self.names.root(old)) is op.operands[0]:
            graph.begin(free or op)
            graph.use(self.memrefs.flagged_name(old), "free", index=0)
            for new in op.results:
                graph.begin(op)
                graph.state("allocates", graph.stretch, graph.define(graph.name(new)))
            return
        for region in op.regions:
            graph.jump(region.blocks[0] if region.blocks else op)
        self._enter(op)

    def _plain(self, op: Operation) -> None:
        graph, since = self.graph, self.graph.step
        if variable := self.functions.variable(op):
            self._access(op, graph.name(variable))
            return
        if op in self.described.accesses:
            self._access_fixed(op)
            return
        if op.name in stream.REGIONS and _is_straight(op):
            self.timeline.region(op)
            self.timeline.gate(since)
            return
        if not (self.handles.occur and self.handles.lower(op)):
            self.buffers.lower(op)
            if self.memrefs.occur:
                self.memrefs.lower(op, is_unknown=self.buffers.description(op).is_unknown)
        self.timeline.gate(since)
        self.handles.deliver(op)
        if self.timeline.variables:
            self.timeline.lower(op)
        if self.functions.leaves_module(op):
            self.calls.leave_module(op)
        if op in self.holders:
            self._repeat(op)

    def _access(self, op: Operation, variable: int) -> None:
        graph = self.graph
        if not op.results:
            graph.assign(variable, self.names.of(op.operands[0]))
        elif op.result.type.text == TIMEPOINT:
            self.timeline.join(op, [graph.get(variable)], graph.name(op.result))
        else:
            graph.begin(op)
            graph.derive(graph.get(variable), graph.define(graph.name(op.result)))

    def _access_fixed(self, op: Operation) -> None:
        """Anyone may read such a global at any time."""
        graph = self.graph
        graph.begin(op)
        if op.results:
            name = graph.define(graph.name(op.result))
        else:
            name = self.names.of(op.operands[0])
            graph.use(name, "read", index=0)
        graph.lend(op, name, "global")

    def _repeat(self, op: Operation) -> None:
        """`op` may run any of its regions, any number of times."""
        graph = self.graph
        if op in self.described.unknown_regions or op.name in stream.REGIONS:
            self._keep_captures(op)
        graph.jump((op, "again"))
        graph.open((op, "again"))
        for region in op.regions:
            if region.blocks:
                graph.jump(region.blocks[0], self._foreign(op, region.blocks[0]))
        graph.jump(op)
        self._enter(op)

    def _keep_captures(self, op: Operation) -> None:
        """Its regions may even run later."""
        inside = list(op.walk(func.EXECUTABLES))[1:]
        blocks = {inner.block for inner in inside}
        captured = (v for inner in inside for v in inner.operands if v.block not in blocks)
        for value in dict.fromkeys(captured):
            if self.names.follows(value.type):
                self.graph.lend(op, self.names.of(value), "", "may_keep")

    def _foreign(self, op: Operation, block: Block) -> list[tuple[int, int]]:
        """Nothing is known of what `op` gives as the arguments of `block`."""
        moves = []
        for target in self.edges.names_among(block.arguments):
            self.graph.begin(op)
            moves.append((self.graph.define(), target))
            self.graph.lend(op, moves[-1][0], "", "may_keep")
        return moves

    def _fork(self, op: Operation) -> None:
        """Iterations paste into parts of their own, so they may as well follow one another."""
        graph, shared = self.graph, tensor.shared_outputs(op)
        first = len(op.operands) - len(shared)
        given = [self.buffers.operand(op, first + result.index) for result in op.results]
        graph.jump(op.body, zip(given, map(graph.name, shared), strict=True))
        graph.jump(op, zip(given, map(graph.name, op.results), strict=True))
        self._enter(op)

    def _paste_in_parallel(self, terminator: Operation, loop: Operation) -> None:
        graph, shared = self.graph, tensor.shared_outputs(loop)
        latest = {value: self.names.of(value) for value in shared}
        for op in terminator.body:
            if op.name == tensor.PARALLEL_PASTE and op.operands[1] in latest:
                latest[op.operands[1]] = self.buffers.paste(op, latest[op.operands[1]])
            else:
                self.buffers.lower(op)
        graph.jump(loop.body, zip(latest.values(), map(graph.name, shared), strict=True))
        graph.jump(loop, zip(latest.values(), map(graph.name, loop.results), strict=True))


def _surely_runs(loop: Operation) -> bool:
    bounds = loop.operands[:2] if loop.name == "scf.for" else ()
    lower, upper = map(constant_integer, bounds) if bounds else (None, None)
    return lower is not None and upper is not None and 0 <= lower < upper


def _is_straight(op: Operation) -> bool:
    """Whether the only regions in `op` are regions of work."""
    return all(inner.name in stream.REGIONS or not inner.regions for inner in op.walk())
