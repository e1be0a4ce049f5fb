"""Solves many small programs in one run of the engine, whose start costs more than their rows."""

from collections.abc import Sequence

from lastuse.datalog.engines import Facts, Row, Rules, solve
from lastuse.datalog.load import load_widened
from lastuse.datalog.program import PROGRAMS
from lastuse.support.timing import Timer


def can_solve_jointly(rules: Rules, engine: str) -> bool:
    """Rules that Soufflé runs as written cannot be widened, and a compiled program need not be."""
    return rules.foreign is None and engine != "souffle-compiled"


def solve_jointly(
    rules: Rules, programs: Sequence[Facts], outputs: Sequence[str], engine: str, timer: Timer
) -> list[dict[str, list[Row]]]:
    """What `solve` gives for each of `programs`."""
    facts: dict[str, list[Row]] = {PROGRAMS: [(number,) for number in range(len(programs))]}
    for number, program in enumerate(programs):
        for name, rows in program.items():
            facts.setdefault(name, []).extend((number, *row) for row in rows)
    solved: list[dict[str, list[Row]]] = [{name: [] for name in outputs} for _ in programs]
    for name, rows in solve(load_widened(rules), facts, outputs, engine, timer).items():
        for row in rows:
            solved[int(row[0])][name].append(row[1:])
    return solved
