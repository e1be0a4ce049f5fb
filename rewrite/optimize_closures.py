"""`optimize-closures`: trims what crosses the border of each dispatch and execution region."""

from collections import defaultdict
from collections.abc import Container, Iterable

from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import closures, flow
from lastuse.ir.module import Module

_RELATIONS = (
    "replaced_result",
    "unneeded_op",
    "retyped_binding",
    "inlined_capture",
    "duplicate_capture",
    "dropped_capture",
    "dropped_result",
    "cloned_value",
    "moved_producer",
)


def run(module: Module, solver: Solver) -> None:
    solution = solver.solve(module, _RELATIONS)
    for result, other in solution.rows("replaced_result"):
        result.replace_uses(other)
    for op in solution.members("unneeded_op"):
        op.erase()
    for value, access in solution.rows("retyped_binding"):
        value.type = flow.with_access(value.type, access)
    _inline_captures(solution)
    _trim_borders(solution)
    for closure, values in _by_closure(solution.rows("cloned_value")).items():
        _clone_producers(closure, values)
    for op in reversed(solution.members("moved_producer")):
        if op.parent is not None and not any(value.uses for value in op.results):
            op.erase()


def _by_closure(rows: Iterable[tuple[Operation, Value]]) -> dict[Operation, dict[Value, None]]:
    grouped: dict[Operation, dict[Value, None]] = defaultdict(dict)
    for closure, value in rows:
        grouped[closure][value] = None
    return grouped


def _inline_captures(solution: Solution) -> None:
    copies: dict[tuple[Operation, Value], Value] = {}
    for closure, inner, origin in reversed(solution.rows("inlined_capture")):
        if (closure, origin) not in copies:
            copy = Builder.at_start(closure.body).insert(clone(origin.producer))
            copies[closure, origin] = copy.result
        inner.replace_uses(copies[closure, origin])


def _trim_borders(solution: Solution) -> None:
    merged = dict(solution.rows("duplicate_capture"))
    for inner, first in merged.items():
        inner.replace_uses(first)
    rows = solution.rows("dropped_capture") + solution.rows("dropped_result")
    for closure, dropped in _by_closure(rows).items():
        border = closures.signature(closure)
        assert border is not None, "only closures with a signature have rows"
        outputs = [
            output._replace(storage=merged.get(output.storage, output.storage))
            for output in border.outputs
            if output.result not in dropped
        ]
        captures = [capture for capture in border.captures if capture.inner not in dropped]
        closures.set_signature(closure, captures, outputs)


def _clone_producers(closure: Operation, cloned: Container[Value]) -> None:
    users = [op for block in closure.regions[0].blocks for top in block for op in top.walk()]
    builder = Builder.at_start(closure.body)
    copies: dict[Value, Value] = {}

    def copy_of(value: Value) -> Value:
        """The rules bound the length of a chain, and so the depth of this recursion."""
        if value not in copies:
            assert value.producer is not None, "a block argument cannot be cloned"
            for source in closures.inputs(value.producer):
                if source in cloned:
                    copy_of(source)
            builder.insert(clone(value.producer, copies))
        return copies[value]

    for op in users:
        for index, value in enumerate(op.operands):
            if value in cloned:
                op.set_operand(index, copy_of(value))
