"""The steps of the ops that have no say in control flow: reads, writes, views and new storage."""

from lastuse.frontend.facts.steps.areas import Areas
from lastuse.frontend.facts.steps.descriptions import Description, Descriptions
from lastuse.frontend.facts.steps.graph import ALL, SOME, Graph
from lastuse.frontend.facts.steps.names import TIMEPOINT, Names
from lastuse.frontend.facts.steps.plan import Site, TensorPlan
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream, tensor

_NOTHING = Description()
#: One-Shot bufferizes these, and overwrites all of operand 1. We leave them on tensors.
_PACKING = ("linalg.pack", "linalg.unpack")


class Buffers:
    """For resources and tensors."""

    def __init__(
        self, graph: Graph, names: Names, described: Descriptions, areas: Areas, plan: TensorPlan
    ) -> None:
        self.graph, self.names, self.described = graph, names, described
        self.areas, self.plan = areas, plan
        links = (link for links in plan.renewed_before.values() for link in links)
        self._early = {plan.cells.get((link, 1), link.result): (link, 1) for link in links}
        self._early_sites = set(self._early.values())

    def lower(self, op: Operation) -> None:
        graph, described = self.graph, self.description(op)
        if op.name == tensor.TO_TENSOR and self.names.follows(op.result.type):
            self._show(op)
            return
        results = list(filter(self._is_own, op.results))
        if not (described.reads or described.writes or results):
            return
        if op.name == tensor.CUT and op in self.plan.detached_cuts:
            self._detach(op)
            return
        areas = self.areas.of_operands(op)
        given = {index: self.operand(op, index) for index in sorted({*described.writes})}
        for index, value in described.reads.items():
            if index not in given and not self.names.is_undefined(value):
                is_operand = index < len(op.operands) and op.operands[index] is value
                given[index] = self.operand(op, index) if is_operand else self.names.of(value)
        viewed = {r: self.operand(op, 0) for r in results if r in self.described.views}
        new = [r for r in results if r not in viewed and r not in described.ties]
        storage = {r: self._allocate(op, r) for r in new if self._is_planned(r)}
        is_unsure = op.name == tensor.CUT and op.result in self.described.repeating
        guard = self._guard(op, "stride") if is_unsure and not self.plan.is_one_shot else None
        step = graph.begin(op)
        if guard is not None:
            graph.derive(guard, graph.name(op.result))
        is_idle = op in self.plan.idle_pastes
        for index, name in given.items():
            area = areas.get(index, ALL)
            is_written = index in described.writes
            if is_written and not is_idle:
                graph.use(name, "write", area, index)
            if not is_written or index not in described.blind:
                graph.use(name, "read", area, index)
            if index in described.raced:
                graph.use(name, "read", area, len(op.operands) + index)
        if is_idle and 0 in given:
            graph.state("delivers", graph.stretch, step, given[0], given[1])
        for read, written in described.in_step:
            graph.state("in_step", step, read, written)
        for result in results:
            name = graph.name(result)
            if result in described.ties:
                index = described.ties[result]
                graph.derive(given[index], graph.define(name))
                if index in described.blind:
                    is_whole = index in described.replaced
                    graph.state("replaces", name, ALL if is_whole else areas.get(index, ALL))
            elif result in viewed:
                is_cut = result in self.described.cuts or op.name == stream.SUBVIEW
                is_shifted = result in self.described.shifted
                area = areas[0] if is_cut else SOME if is_shifted else ALL
                graph.derive(viewed[result], graph.define(name), area)
            elif result in storage:
                graph.derive(storage[result], graph.define(name))
                if result not in self.described.undefined:
                    graph.use(storage[result], "write", ALL, len(op.operands) + result.index)
            else:
                graph.define(name)
            if self.names.is_undefined(result):
                graph.state("undefined", name)
        self._lose_control(op, described, given, results)

    def _show(self, op: Operation) -> None:
        """A tensor that shows a memref may be overwritten only if the program says so."""
        graph, memref = self.graph, self.names.of(op.operands[0])
        if op in self.plan.snapshots:
            self._copy(op, memref, ALL, op.result, graph.name(op.result))
            return
        guards = [] if op.attr("writable") else [self._guard(op, "memref_owned")]
        graph.begin(op)
        name = graph.define(graph.name(op.result))
        for source in (memref, *guards):
            graph.derive(source, name)

    def _guard(self, op: Operation, role: str) -> int:
        """What is derived from this name must not be overwritten, though its other source may."""
        graph = self.graph
        graph.begin(op)
        name = graph.define(graph.name((op.result, "guard")))
        graph.lend(op, name, role)
        return name

    def paste(self, op: Operation, target: int) -> int:
        """A paste at the end of a parallel loop. Returns the name of what it makes of `target`."""
        graph, area = self.graph, self.areas.of_operands(op)[1]
        is_undefined = self.names.is_undefined(op.operands[0])
        piece, step = self.operand(op, 0), graph.begin(op)
        if not is_undefined:
            graph.use(piece, "read", ALL, 0)
        if op not in self.plan.idle_pastes:
            graph.use(target, "write", area, 1)
            graph.state("in_step", step, 0, 1)
        elif not is_undefined:
            graph.state("delivers", graph.stretch, step, piece, target)
        result = graph.define()
        graph.derive(target, result)
        graph.state("replaces", result, area)
        return result

    def _is_own(self, result: Value) -> bool:
        """Whether `result` is a buffer with a name of its own, which this class defines."""
        type = result.type
        if type.kind == "memref":
            return result in self.described.lent
        if type.text == TIMEPOINT or type.text in self.names.handles:
            return False
        return self.names.follows(type) and not self.names.is_view(result)

    def description(self, op: Operation) -> Description:
        found = self.described.ops.get(op, _NOTHING)
        if op.name in stream.PARAMETER_READS:
            return Description(writes=found.writes, ties=found.ties)
        if self.plan.is_one_shot and op.name in _PACKING and op.results:
            return Description({0: op.operands[0]}, (1,), blind=(1,), ties={op.result: 1})
        if op in self.plan.idle_pastes and op.results and self._pastes_back(op):
            return Description(writes=(1,), ties=found.ties)
        return found

    def _pastes_back(self, paste: Operation) -> bool:
        """Whether the piece is that very part of the target, so that nothing changes."""
        cut, areas = paste.operands[0].producer, self.areas.of_operands
        is_own = cut is not None and cut.name == tensor.CUT and cut.operands[0] is paste.operands[1]
        return cut is not None and is_own and areas(cut)[0] == areas(paste)[1]

    def _lose_control(
        self, op: Operation, described: Description, given: dict[int, int], results: list[Value]
    ) -> None:
        graph = self.graph
        for index in sorted(given.keys() & described.escapes) if described.escapes else ():
            # What stays on tensors cannot write them, unless someone else bufferizes it.
            may_write = op.operands[index].type.kind == "resource" or (
                self.plan.is_one_shot and bool(op.results)
            )
            if described.is_unknown and may_write:
                graph.use(given[index], "may_write", ALL, index)
            graph.use(given[index], "may_keep" if described.is_unknown else "keep", ALL, index)
        for result in results:
            cause = self.described.borrowed.get(result)
            if cause and result not in described.ties:
                deed = "may_keep" if cause == "unknown_op" else "keep"
                graph.lend(op, graph.name(result), cause, deed)

    def operand(self, op: Operation, index: int) -> int:
        """The name of what `op` really gets as its operand `index`."""
        site = op, index
        if site not in self.plan.renewed:
            if site not in self.plan.recycled:
                return self.names.of(op.operands[index])
            return self._garbage(op, self.names.of(self.plan.recycled[site]))
        if site not in self._early_sites:
            self.renew(site)
        return self.graph.name((op.operands[index], site))

    def renew(self, site: Site) -> None:
        graph, plan, op, value = self.graph, self.plan, site[0], site[0].operands[site[1]]
        name, cell = graph.name((value, site)), plan.cells.get(site)
        is_undefined = self.names.is_undefined(value)
        is_remade = site in plan.refilled and plan.refilled[site] is self.names.root(value).producer
        if is_undefined or not (site in plan.copied or is_remade):
            self._garbage(op, self._allocate(op, cell), name, is_harmless=is_undefined)
        else:
            self._copy(op, None if is_remade else self.names.of(value), ALL, cell, name)

    def _copy(
        self, op: Operation, source: int | None, area: str, cell: Value | None, name: int
    ) -> None:
        graph = self.graph
        storage = self._allocate(op, cell)
        graph.begin(op, "copy")
        if source is not None:
            graph.use(source, "read", area, 0)
            graph.state("in_step", graph.step, 0, 1)
        if self._is_planned(cell):
            graph.use(storage, "write", ALL, 1)
        graph.derive(storage, graph.define(name))

    def _garbage(
        self, op: Operation, storage: int, name: int | None = None, *, is_harmless: bool = False
    ) -> int:
        """A name for `storage`, which does not hold what that name should."""
        graph = self.graph
        graph.begin(op, "renewal")
        spoilt = graph.define()
        if not is_harmless:
            graph.begin(op, "no_copy")
            graph.use(spoilt, "write")
        graph.begin(op, "renewal")
        name = graph.define(name)
        graph.derive(spoilt, name)
        graph.derive(storage, name)
        if is_harmless:
            graph.state("undefined", name)
        return name

    def _detach(self, cut: Operation) -> None:
        graph, source, result = self.graph, cut.operands[0], cut.result
        area, name = self.areas.of_operands(cut)[0], graph.name(result)
        boxer, host = self.plan.placed.get(result, (None, None))
        is_undefined = self.names.is_undefined(source)
        if cut in self.plan.copied_cuts and not is_undefined:
            self._copy(cut, self.names.of(source), area, result, name)
        elif boxer is cut and host and self._stands_for(host) is source and not is_undefined:
            graph.begin(cut)
            graph.derive(self._host(host), graph.define(name), area)
        else:
            self._garbage(cut, self._allocate(cut, result), name, is_harmless=is_undefined)

    def _stands_for(self, host: Value) -> Value:
        """Storage that is renewed early holds the operand that it is for, until that is written."""
        return self._early[host][0].operands[1] if host in self._early else host

    def _host(self, host: Value) -> int:
        if host in self._early:
            return self.graph.name((self._stands_for(host), self._early[host]))
        return self.names.of(host)

    def _is_planned(self, cell: Value | None) -> bool:
        """Whether the new storage of `cell` is not so new."""
        return cell in self.plan.placed or cell in self.plan.reused or cell in self.plan.lifted

    def _allocate(self, op: Operation, cell: Value | None) -> int:
        """A name for the storage of `cell`, with nothing in it yet."""
        graph, plan = self.graph, self.plan
        graph.begin(op, "renewal")
        name = graph.define()
        if cell in plan.placed:
            boxer, host = plan.placed[cell]
            graph.derive(self._host(host), name, *self.areas.of_operands(boxer).values())
        elif cell in plan.reused:
            graph.derive(self.names.of(plan.reused[cell]), name, SOME)
        elif cell in plan.lifted:
            graph.derive(graph.name((cell, "lifted")), name)
        graph.state("replaces", name, ALL)
        return name
