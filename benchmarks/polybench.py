"""Compares the work that `hoist` leaves in PolyBench's loops with what MLIR's two passes leave.

Loop work is the sum over ops of 10 to the power of their loop depth. Constants and terminators are
free. MLIR takes different arguments for different memory, so where it is ahead, its kernel is run
with arguments that overlap. Usage: python -m benchmarks.polybench [FOLDER]
"""

import re
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from statistics import mean

import numpy as np

from lastuse.analysis.solver import Solver
from lastuse.backend import run_module
from lastuse.datalog.engines import load_rules
from lastuse.frontend.reader import read_module
from lastuse.frontend.settings import Settings
from lastuse.ir.dialects.control import LOOPS
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.rewrite.pipeline import run_passes

KERNELS = Path(__file__).parent.parent.parent / "shared" / "corpus" / "polybench"
PEER = ("mlir-opt-22", "--affine-loop-invariant-code-motion", "--loop-invariant-code-motion")
MEAN_GOAL, WORST_GOAL = 0.90, 1.05

_EXTENT = 8
_FREE = Effect.CONSTANT | Effect.TERMINATOR | Effect.DECLARES


def loop_work(module):
    ops = (op for op in module.root.walk() if not effects_of(op) & _FREE)
    return sum(10 ** sum(outer.name in LOOPS for outer in op.ancestors()) for op in ops)


def by_peer(text):
    command = [*PEER, "--mlir-print-op-generic"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=True, timeout=60)
    return read_module(done.stdout, PEER[0])


def by_us(text, *, distinct):
    module = read_module(text.encode(), "kernel")
    settings = Settings(distinct_arguments=distinct)
    run_passes(module, Solver(load_rules("default"), settings=settings), ["hoist"])
    return module


def with_caller(text):
    """A small form of the kernel, with a `@main` that takes bytes and the offset of each array."""
    text = re.sub(r"(?<=[<x])\d{2,}(?=x)", str(_EXTENT), text)
    kernel = read_module(text.encode(), "kernel").root.body.first
    types = [argument.type for argument in kernel.body.arguments]
    offsets, lines = [], []
    for n, type in enumerate(types):
        if type.kind == "memref":
            offsets.append(f"%at{n}: index")
            lines.append(f"%a{n} = memref.view %bytes[%at{n}][] : memref<?xi8> to {type}")
        else:
            lines.append(
                f"%a{n} = arith.constant {1.5 if type.kind == 'float' else 3 + n} : {type}"
            )
    given = ", ".join(f"%a{n}" for n in range(len(types)))
    lines.append(f"call @{kernel.attr('sym_name')}({given}) : ({', '.join(map(str, types))}) -> ()")
    head = f"func.func @main(%bytes: memref<?xi8>, {', '.join(offsets)})"
    return f"{text.rstrip().removesuffix('}')}{head} {{ {' '.join(lines)} return }} }}", len(
        offsets
    )


def is_wrong_on_overlap(text, optimize):
    """Whether `optimize` changes what the kernel computes when some two of its arrays are one."""
    text, count = with_caller(text)
    modules = read_module(text.encode(), "kernel"), optimize(text)
    memory = np.random.default_rng(0).uniform(1, 2, (count, _EXTENT**3))
    for first, second in combinations(range(count), 2):
        offsets = [memory[0].nbytes * (first if n == second else n) for n in range(count)]
        inputs = [memory.ravel().view(np.int8), *map(np.int64, offsets)]
        runs = (run_module(each, "main", inputs, overwrite_resources=False) for each in modules)
        if not np.array_equal(*(outcome.arguments[0] for outcome in runs)):
            return True
    return False


def measure(folder=KERNELS):
    """A row for each kernel. `ratio` is with distinct arguments, and `plain_ratio` without."""
    rows = []
    for path in sorted(Path(folder).glob("*.mlir")):
        text = path.read_text()
        given, peer = loop_work(read_module(text.encode(), str(path))), loop_work(by_peer(text))
        ours, plain = (loop_work(by_us(text, distinct=distinct)) for distinct in (True, False))
        rows.append(
            {"kernel": path.stem.removesuffix("_kernel"), "given": given, "peer": peer}
            | {"ours": ours, "ratio": ours / peer, "plain": plain, "plain_ratio": plain / peer}
            | {"is_peer_unsound": plain > peer and is_wrong_on_overlap(text, by_peer)}
        )
    return rows


def main():
    rows = measure(*sys.argv[1:])
    if not rows:
        sys.exit("no kernels found; give a folder of PolyBench kernels in the affine dialect")
    print(f"{'':34} --distinct-arguments {'without it':>15}  mlir-opt, if")
    print(
        f"{'kernel':16} {'given':>8} {'mlir-opt':>8} {'hoist':>13}  ratio {'hoist':>8}  ratio  they overlap"
    )
    line = "{kernel:16} {given:8,} {peer:8,} {ours:13,}  {ratio:.3f} {plain:8,}  {plain_ratio:.3f}"
    for row in rows:
        print(line.format(**row) + "  is wrong" * row["is_peer_unsound"])
    ratios, plain = ([row[name] for row in rows] for name in ("ratio", "plain_ratio"))
    sound = [row["plain_ratio"] for row in rows if not row["is_peer_unsound"]]
    for name, found, goal in (
        ("with the flag, mean", mean(ratios), MEAN_GOAL),
        ("with the flag, worst", max(ratios), WORST_GOAL),
        ("without it, unless mlir-opt is wrong, worst", round(max(sound, default=0), 3), 1),
    ):
        print(f"{name} ratio {found:.3f}  goal {goal:.2f}: {'met' if found <= goal else 'missed'}")
    print(f"without it, mean ratio {mean(plain):.3f} and worst {max(plain):.3f}")


if __name__ == "__main__":
    main()
