"""Calls, assertions and the `scf` dialect."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from lastuse.backend.integers import reader, wrapper
from lastuse.backend.ops.tensor import destination
from lastuse.backend.slices import mixed
from lastuse.backend.translate import Code, Frame, Kernel, Step, call, computes, translates
from lastuse.backend.values import Trap, dtype_of
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func
from lastuse.ir.types import INDEX

#: Gives the values of the induction variable.
Counter = Callable[[Frame], Iterator[Any]]


@translates(*func.CALLS)
def direct_call(code: Code, op: Operation) -> Step:
    machine, take, out = code.machine, code.take(op, op.operands), code.span(op.results)
    callee = machine.resolve(op, op.attr("callee"))

    def step(frame: Frame) -> None:
        frame[out] = call(machine, callee, take(frame))

    return step


@translates("func.constant")
def function_constant(code: Code, op: Operation) -> None:
    code.define(op.result, code.machine.resolve(op, op.attr("value")))


@translates("func.call_indirect")
def indirect_call(code: Code, op: Operation) -> Step:
    machine, take, out = code.machine, code.take(op, op.operands), code.span(op.results)

    def step(frame: Frame) -> None:
        arguments = take(frame)
        frame[out] = call(machine, arguments.pop(0), arguments)

    return step


@computes("cf.assert")
def assertion(code: Code, op: Operation) -> Kernel:
    def check(condition: Any) -> None:
        if not condition:
            raise Trap(f"assertion failed: {op.attr('msg')}")

    return check


@computes("util.unreachable", "util.scf.unreachable", "ub.unreachable")
def unreachable(code: Code, op: Operation) -> Kernel:
    raise Trap("the program reached a place that it marks as unreachable")


def choice(code: Code, op: Operation, choose: Callable[[Frame], int]) -> Step:
    """The step that runs one region of `op`."""
    bodies, out = [code.region(region) for region in op.regions], code.span(op.results)

    def step(frame: Frame) -> None:
        frame[out] = bodies[choose(frame)](frame, [])

    return step


@translates("scf.if")
def if_else(code: Code, op: Operation) -> Step:
    condition = code.slot(op.operands[0])
    return choice(code, op, lambda frame: 0 if frame[condition] else 1)


@translates("scf.index_switch")
def index_switch(code: Code, op: Operation) -> Step:
    flag = code.slot(op.operands[0])
    regions = {case: region for region, case in enumerate(op.attr("cases"), 1)}
    return choice(code, op, lambda frame: regions.get(int(frame[flag]), 0))


@translates("scf.execute_region")
def execute_region(code: Code, op: Operation) -> Step:
    return choice(code, op, lambda frame: 0)


def counted(lower: Any, upper: Any, stride: Any) -> range:
    if stride <= 0:
        raise Trap(f"the step of a loop must be positive, but is {stride}")
    return range(lower, upper, stride)


def sequential_loop(code: Code, op: Operation, counter: Counter) -> Step:
    """The step for a `for` loop, whose last operands are the values that it carries."""
    body, out = code.region(op.regions[0]), code.span(op.results)
    take = code.take(op, op.operands[len(op.operands) - len(op.results) :])

    def step(frame: Frame) -> None:
        indices = counter(frame)
        carried = take(frame)
        for index in indices:
            carried.insert(0, index)
            carried = body(frame, carried)
        frame[out] = carried

    return step


@translates("scf.for")
def for_loop(code: Code, op: Operation) -> Step:
    bounds, type = code.fetch(op.operands[:3]), op.operands[0].type
    if op.attr("unsignedCmp"):
        read, wrap = reader(type, False), wrapper(type)
        return sequential_loop(
            code, op, lambda frame: map(wrap, map(np.uint64, counted(*map(read, bounds(frame)))))
        )
    scalar = dtype_of(type).type
    return sequential_loop(code, op, lambda frame: map(scalar, counted(*bounds(frame))))


@translates("scf.while")
def while_loop(code: Code, op: Operation) -> Step:
    before, after = code.region(op.regions[0]), code.region(op.regions[1])
    take, out = code.take(op, op.operands), code.span(op.results)

    def step(frame: Frame) -> None:
        values = before(frame, take(frame))
        while values.pop(0):
            values = before(frame, after(frame, values))
        frame[out] = values

    return step


def points(ranges: Sequence[range]) -> Iterator[list[Any]]:
    """Each point of a grid, in row-major order. Unlike `itertools.product`, it stores no range."""
    if not ranges:
        yield []
    elif all(ranges):
        for outer in points(ranges[:-1]):
            for index in ranges[-1]:
                yield [*outer, np.int64(index if index < 1 << 63 else index - (1 << 64))]


@translates("scf.parallel")
def parallel_loop(code: Code, op: Operation) -> Step:
    *bounds, initial = [code.fetch(group) for group in op.segments()]
    body, out = code.region(op.regions[0]), code.span(op.results)
    reducers = [code.region(region) for region in op.body.terminator.regions]
    read = reader(INDEX, not op.attr("unsignedCmp"))

    def step(frame: Frame) -> None:
        totals = list(initial(frame))
        for point in points(list(map(counted, *[map(read, fetch(frame)) for fetch in bounds]))):
            for index, value in enumerate(body(frame, point)):
                totals[index] = reducers[index](frame, [totals[index], value])[0]
        frame[out] = totals

    return step


@translates("scf.forall")
def forall(code: Code, op: Operation) -> Step:
    """Iterations read the shared outputs as they were given, and insert into the results."""
    static = [mixed(op.attr(f"static{name}")) for name in ("LowerBound", "UpperBound", "Step")]
    operands, first_output = code.fetch(op.operands), len(op.operands) - len(op.results)
    body, out, prepare = code.region(op.regions[0]), code.span(op.results), destination(code)

    def step(frame: Frame) -> None:
        values = operands(frame)
        given, shared = iter(values), values[first_output:]
        bounds = [[next(given) if bound is None else bound for bound in part] for part in static]
        frame[out] = [prepare(tensor) for tensor in shared]
        for point in points(list(map(counted, *bounds))):
            body(frame, [*point, *shared])

    return step


@translates("scf.forall.in_parallel")
def in_parallel(code: Code, op: Operation) -> Step:
    body = code.region(op.regions[0])

    def step(frame: Frame) -> None:
        body(frame, [])

    return step
