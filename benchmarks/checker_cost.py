"""What the checker adds to `lastuse opt`, and how its own time grows with ten times the ops.

Each figure is the least CPU time of some runs of a whole process.
Usage: python -m benchmarks.checker_cost [--ops N] [--runs N] [--engine NAME] [FILE ...]
The files take the place of the models and chains.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.elide_chain import chain
from benchmarks.processes import ENGINES, TOOLS, cost_of, verdict
from tests.ownership.shapes import TENSORS, slice_chain
from tests.support import MODELS

ADDED_GOAL, GROWTH_GOAL = 0.5, 12
CHAINS = {"clones": chain, "slices": partial(slice_chain, TENSORS)}


def seconds(source, options):
    """Without the checker, and with it."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.mlir")
        command = [TOOLS / "lastuse", "opt", source, "--engine", options.engine, "-o", output]
        return [
            min(cost_of(*command, *flags).cpu_seconds for _ in range(options.runs))
            for flags in (["--no-verify"], [])
        ]


def _verdict(figure, goal):
    return f"goal {goal}: {verdict(figure <= goal)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=30_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--engine", choices=ENGINES, default=ENGINES[-1])
    parser.add_argument("files", nargs="*", type=Path)
    options = parser.parse_args()
    models = [model / f"{level}.mlir" for model in MODELS for level in ("stream", "tensor")]
    for source in options.files or models:
        plain, checked = seconds(source, options)
        added = checked / plain - 1
        name = f"{source.parent.name}/{source.name}"
        print(
            f"{name:32}{plain:6.2f} s {checked:6.2f} s  {added:+.0%}  {_verdict(added, ADDED_GOAL)}"
        )
    for name, shape in () if options.files else CHAINS.items():
        with tempfile.TemporaryDirectory() as folder:
            source, times = Path(folder, "in.mlir"), []
            for ops in (options.ops // 10, options.ops):
                source.write_text(shape(ops))
                times.append(seconds(source, options))
        (_, small), (plain, large) = times
        print(
            f"chain of {name}, {options.ops:,} ops   {plain:6.2f} s {large:6.2f} s  "
            f"{large / plain - 1:+.0%}  x{large / small:.1f}  {_verdict(large / small, GROWTH_GOAL)}"
        )


if __name__ == "__main__":
    main()
