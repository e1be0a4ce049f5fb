"""How often each variant copies no more than it must, on small random stream programs.

A placement is a set of writes and edges that copy. An exhaustive search finds those that give the
reference result on every path. A program has a real choice if copying nowhere is wrong, and
copying at every write is not the best. Of such programs, the table counts for each variant:

  optimal   no placement executes fewer copies on one path without executing more on another
  cheapest  none executes fewer on average, if branches are fair and loops run 0 to 3 times
  wrong     some path gives a wrong value or overwrites a borrowed buffer
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from benchmarks.placements.programs import program
from benchmarks.placements.search import Costs, Placement, Search
from benchmarks.placements.traces import entries
from lastuse.analysis.solver import Solver
from lastuse.datalog.engines import load_rules, variants
from lastuse.frontend.reader import read_module
from lastuse.ir.module import Module
from lastuse.rewrite.pipeline import run_passes
from tests.generators.stream_shorthand import expand

GOAL = 0.99
#: A program with more paths is not small, and is left out.
MAX_PATHS = 256
# Programs share a module, since a solve costs more to start than such a program adds.
_BATCH = 25


class Case(NamedTuple):
    text: str
    search: Search


class Verdict(NamedTuple):
    #: None if the optimised program is wrong.
    costs: Costs | None
    better: Placement | None = None
    cheaper: Placement | None = None


def _module(texts: Sequence[str]) -> Module:
    return read_module(expand(*texts).encode(), "programs.mlir")


def cases(seed: int = 0) -> Iterator[Case]:
    """The programs with a real choice, without end."""
    for start in count(seed, _BATCH):
        texts = [program(random.Random(number)) for number in range(start, start + _BATCH)]
        for text, paths in zip(texts, entries(_module(texts)), strict=True):
            traces = list(islice(paths, MAX_PATHS + 1))
            if len(traces) <= MAX_PATHS and _has_choice(search := Search(traces)):
                yield Case(text, search)


def _has_choice(search: Search) -> bool:
    events = (event for trace in search.traces for event in trace.events)
    # The fill that belongs to a `new` is no write of the program's own.
    writes = {e.site for e in events if e.kind == "write" and "dispatch" in e.site[0].name}
    is_safe_as_it_is = search.blame(Placement()) is None
    return not is_safe_as_it_is and search.better_than(search.costs(Placement(writes))) is not None


def verdicts(chosen: Sequence[Case], variant: str) -> Iterator[Verdict]:
    solver = Solver(load_rules(variant))
    for start in range(0, len(chosen), _BATCH):
        batch = chosen[start : start + _BATCH]
        module = _module([case.text for case in batch])
        run_passes(module, solver)
        for (_, search), paths in zip(batch, entries(module), strict=True):
            traces = list(paths)
            if Search(traces).blame(Placement()) is not None:
                yield Verdict(None)
            else:
                costs = tuple(sum(e.kind == "copy" for e in trace.events) for trace in traces)
                yield Verdict(costs, search.better_than(costs), search.cheaper_than(costs))


def measure(programs: int = 1000, seed: int = 0, names: Sequence[str] = ()) -> list[dict]:
    """A row for each variant."""
    chosen = list(islice(cases(seed), programs))
    rows = []
    for variant in names or variants():
        counts: Counter[str] = Counter()
        for costs, better, cheaper in verdicts(chosen, variant):
            counts["optimal"] += costs is not None and better is None
            counts["cheapest"] += costs is not None and cheaper is None
            counts["wrong"] += costs is None
        shares = {name: round(number / programs, 4) for name, number in counts.items()}
        rows.append({"variant": variant, "programs": programs, **shares})
    return rows


def _print_misses(programs: int, seed: int) -> None:
    chosen = list(islice(cases(seed), programs))
    for case, (costs, better, _) in zip(chosen, verdicts(chosen, "default"), strict=True):
        if costs is None:
            print(f"// wrong\n{case.text}")
        elif better is not None:
            sites = sorted(f"{op.name} operand {index}" for op, index in better)
            means = case.search.mean(case.search.costs(better)), case.search.mean(costs)
            print(f"// {means[0]} copies on average, not {means[1]}: at {', '.join(sites)}")
            print(case.text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variants", default="", help="separated by commas; all by default")
    parser.add_argument("--misses", action="store_true", help="print those of default instead")
    options = parser.parse_args()
    if options.misses:
        _print_misses(options.programs, options.seed)
        return 0
    rows = measure(options.programs, options.seed, list(filter(None, options.variants.split(","))))
    for row in rows:
        print(", ".join(f"{name} {value}" for name, value in row.items()))
    return int(any(row["variant"] == "default" and row["optimal"] < GOAL for row in rows))


if __name__ == "__main__":
    sys.exit(main())
