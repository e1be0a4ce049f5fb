"""Compares the work that `hoist` leaves in PolyBench's loops with what MLIR's two passes leave.

Loop work is the sum over ops of 10 to the power of their loop depth. Constants and terminators are
free. Usage: python -m benchmarks.polybench [FOLDER]
"""

import subprocess
import sys
from pathlib import Path
from statistics import mean

from lastuse.analysis.solver import Solver
from lastuse.datalog.engines import load_rules
from lastuse.frontend.reader import read_module
from lastuse.frontend.settings import Settings
from lastuse.ir.dialects.control import LOOPS
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.rewrite.pipeline import run_passes

KERNELS = Path(__file__).parent.parent.parent / "shared" / "corpus" / "polybench"
PEER = ("mlir-opt-22", "--affine-loop-invariant-code-motion", "--loop-invariant-code-motion")
MEAN_GOAL, WORST_GOAL = 0.90, 1.05

_FREE = Effect.CONSTANT | Effect.TERMINATOR | Effect.DECLARES


def loop_work(module):
    ops = (op for op in module.root.walk() if not effects_of(op) & _FREE)
    return sum(10 ** sum(outer.name in LOOPS for outer in op.ancestors()) for op in ops)


def measure(folder=KERNELS):
    """A row for each kernel."""
    solver, rows = Solver(load_rules("default"), settings=Settings(distinct_arguments=True)), []
    for path in sorted(Path(folder).glob("*.mlir")):
        command = [*PEER, "--mlir-print-op-generic", path]
        theirs = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
        module = read_module(path.read_bytes(), str(path))
        given, peer = loop_work(module), loop_work(read_module(theirs, PEER[0]))
        run_passes(module, solver, ["hoist"])
        ours = loop_work(module)
        name = path.stem.removesuffix("_kernel")
        rows.append(
            {"kernel": name, "given": given, "ours": ours, "peer": peer, "ratio": ours / peer}
        )
    return rows


def main():
    rows = measure(*sys.argv[1:])
    if not rows:
        sys.exit("no kernels found; give a folder of PolyBench kernels in the affine dialect")
    print(f"{'kernel':16} {'given':>8} {'hoist':>8} {'mlir-opt':>8}  ratio")
    for row in rows:
        print("{kernel:16} {given:8,} {ours:8,} {peer:8,}  {ratio:.3f}".format(**row))
    ratios = [row["ratio"] for row in rows]
    for name, found, goal in (
        ("mean", mean(ratios), MEAN_GOAL),
        ("worst", max(ratios), WORST_GOAL),
    ):
        print(f"{name} ratio {found:.3f}  goal {goal:.2f}: {'met' if found <= goal else 'missed'}")


if __name__ == "__main__":
    main()
