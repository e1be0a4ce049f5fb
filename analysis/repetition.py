"""How often an op runs, as far as the program's text says. It ranks copies, and decides nothing."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, TypeVar

from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Block, Operation
from lastuse.ir.dialects import control, func
from lastuse.ir.dialects.arith import constant_integer

#: Stands for the iterations of a loop whose bounds are not constants, and of a recursion.
ASSUMED_ITERATIONS = 100
_MOST_RUNS = 10**18

Node = TypeVar("Node", bound=Hashable)


class Repeats(NamedTuple):
    #: The loops around an op, and around the calls that lead to it. A recursion is one.
    depth: int = 0
    #: The product of their iterations.
    runs: int = 1
    #: The same, of the loops whose bounds are constants.
    known_runs: int = 1

    def times(self, other: "Repeats") -> "Repeats":
        products = (self.runs * other.runs, self.known_runs * other.known_runs)
        return Repeats(self.depth + other.depth, *(min(each, _MOST_RUNS) for each in products))


_UNCOUNTED_LOOP = Repeats(1, ASSUMED_ITERATIONS)


class Repetition:
    """The `Repeats` of each op of a program. Of several calls, the most repeated counts."""

    def __init__(self, program: Numbering) -> None:
        branches = {b: b.last.successors for b in program.blocks if b.last and b.last.successors}
        cyclic = _cycles(branches)
        self._blocks: dict[Block | None, tuple[Operation | None, Repeats]] = {
            None: (None, Repeats())
        }
        # Each block comes after the block that holds its op.
        for block in program.blocks:
            owner = block.parent_op
            function, repeats = self._blocks[owner.parent]
            if owner.name in func.FUNCTIONS:
                function, repeats = owner, Repeats()
            elif owner.name in control.LOOPS:
                repeats = repeats.times(_iterations(owner))
            if block in cyclic:
                repeats = repeats.times(_UNCOUNTED_LOOP)
            self._blocks[block] = function, repeats
        self._functions = self._of_functions(program)

    def function(self, op: Operation) -> str:
        """The name of the function that holds `op`."""
        function = self._blocks[op.parent][0]
        return func.function_name(function) if function else ""

    def within_function(self, op: Operation) -> Repeats:
        return self._blocks[op.parent][1]

    def of(self, op: Operation) -> Repeats:
        function, repeats = self._blocks[op.parent]
        return repeats.times(self._functions.get(function, Repeats()))

    def _of_functions(self, program: Numbering) -> dict[Operation | None, Repeats]:
        calls: dict[Operation | None, list[tuple[Operation | None, Repeats]]] = defaultdict(list)
        for op in program.ops:
            if op.name in func.CALLS and (callee := program.symbols.lookup(op, op.attr("callee"))):
                calls[callee].append(self._blocks[op.parent])
        cycle = _cycles({callee: [caller for caller, _ in by] for callee, by in calls.items()})
        # The functions of one recursion count as one.
        entering: dict[Operation | None, list[tuple[Operation | None, Repeats]]] = defaultdict(list)
        for called, sites in calls.items():
            head = cycle.get(called, called)
            entering[head] += [
                (cycle.get(f, f), r) for f, r in sites if cycle.get(f, f) is not head
            ]
        order = TopologicalSorter({f: [by for by, _ in sites] for f, sites in entering.items()})
        found: dict[Operation | None, Repeats] = {}
        for head in order.static_order():
            ways = [found[caller].times(repeats) for caller, repeats in entering[head]]
            most = max(ways, key=lambda way: (way.runs, way.depth), default=Repeats())
            found[head] = most.times(_UNCOUNTED_LOOP) if head in cycle else most
        return found | {function: found[head] for function, head in cycle.items()}


def _iterations(loop: Operation) -> Repeats:
    if loop.name == "scf.for":
        lower, upper, step = map(constant_integer, loop.operands[:3])
        if lower is not None and upper is not None and step is not None and step > 0:
            iterations = max(math.ceil((upper - lower) / step), 0)
            return Repeats(1, iterations, iterations)
    return _UNCOUNTED_LOOP


def _cycles(graph: Mapping[Node, Iterable[Node]]) -> dict[Node, Node]:
    """For each node on a cycle, one node that stands for its strongly connected component."""
    try:
        TopologicalSorter(graph).prepare()
        return {}
    except CycleError:
        from scipy.sparse import coo_array, csgraph

    nodes = list(graph)
    number = {node: position for position, node in enumerate(nodes)}
    edges = [(number[a], number[b]) for a in nodes for b in graph[a] if b in number]
    matrix = coo_array(([1.0] * len(edges), tuple(zip(*edges, strict=True))), (len(nodes),) * 2)
    labels = csgraph.connected_components(matrix, connection="strong")[1].tolist()
    heads = dict(zip(labels, nodes, strict=True))
    return {nodes[a]: heads[labels[a]] for a, b in edges if labels[a] == labels[b]}
