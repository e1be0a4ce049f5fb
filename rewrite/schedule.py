"""Forms execution regions for IREE's later passes: with waves inside, and a timeline between."""

from collections import defaultdict

from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream, streamable
from lastuse.ir.module import Module
from lastuse.rewrite import form_streams, timeline


def run(module: Module, solver: Solver, *, concurrent: bool = True) -> None:
    relations = [*form_streams.RELATIONS, *timeline.RELATIONS, "blocks_despite_timeline"]
    solution = solver.solve(module, [*relations, *["wave_of"] * concurrent])
    form_streams.apply(solution, blocking=solution.members("blocks_despite_timeline"))
    if concurrent:
        _form_waves(solution)
    timeline.thread_timeline(solution)


def _form_waves(solution: Solution) -> None:
    waves: dict[Operation, list[Operation]] = defaultdict(list)
    for op, last in solution.rows("wave_of"):
        waves[last].append(op)
    for last, members in waves.items():
        if len(members) > 1:
            _form_wave(Builder.after(last), members)


def _form_wave(at: Builder, members: list[Operation]) -> None:
    sizes: dict[Value, Value] = {}
    ties: dict[Value, Value] = {}
    for op in members:
        sizes |= streamable.operand_sizes(op)
        ties |= {
            op.results[result]: op.operands[index] for result, index in stream.ties(op).items()
        }
    results = [result for op in members for result in op.results if result.uses]
    uses = [list(result.uses) for result in results]
    wave = form_streams.wrap(at, "stream.async.concurrent", members, sizes, results, ties)
    for result, users in zip(wave.results, uses, strict=True):
        for user, index in users:
            user.set_operand(index, result)
