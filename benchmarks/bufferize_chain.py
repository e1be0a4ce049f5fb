"""Times `bufferize`, with the checker on, beside One-Shot Bufferize. All are whole processes.

The chain cuts, fills and pastes slices. We chose that shape because One-Shot is slow on it, under
each of its heuristics, so a real model comes first. The long chain is beyond One-Shot, and is timed
beside `mlir-opt` reading and printing it.
Usage: python -m benchmarks.bufferize_chain [--ops N] [--long-ops N] [--engine NAME] [--model FILE]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from benchmarks.one_shot import MLIR_OPT, MODELS, ONE_SHOT
from benchmarks.processes import ENGINES, TOOLS, cost_of, verdict
from tests.ownership.shapes import TENSORS, slice_chain

SPEED_GOAL = 50
#: On the long chain: the most time, as a multiple of reading and printing, and the most bytes.
LONG_GOALS = {"souffle": (8, 3e9), "clingo": (20, 6e9)}
#: After so many seconds the peer is stopped, and the ratio is a lower bound.
PATIENCE = 240
_TIMED_OUT = 124
_BUFFERIZE = next(flag for flag in ONE_SHOT if flag.startswith("--one-shot"))


def measure(text, engines, *peer_flags, needs_copies=False):
    """The cost on each engine, and the seconds of the peer."""
    with tempfile.TemporaryDirectory() as folder:
        source, small, output = (Path(folder, f"{name}.mlir") for name in ("in", "small", "out"))
        source.write_text(text)
        small.write_text(slice_chain(TENSORS, 3))

        def bufferize(path, engine):
            flags = ["-p", "bufferize", "--engine", engine, "-o", output]
            cost = cost_of(TOOLS / "lastuse", "opt", path, *flags)
            assert "tensor<" not in (result := output.read_text())
            assert needs_copies or "memref.copy" not in result
            return cost

        # This fills the cache of the rules.
        bufferize(small, "clingo")
        ours = {engine: bufferize(source, engine) for engine in engines}
        try:
            peer = cost_of("timeout", PATIENCE, MLIR_OPT, source, *peer_flags, "-o", output)
        except subprocess.CalledProcessError as error:
            if error.returncode != _TIMED_OUT:
                raise
            return ours, PATIENCE
        return ours, peer.seconds


def _beside_one_shot(name, ours, peer, goal=None):
    stopped = " (stopped)" * (peer >= PATIENCE)
    for engine, cost in ours.items():
        ratio = peer / cost.seconds
        print(
            f"{name:24}{engine:8} {cost.seconds:6.2f} s  One-Shot {peer:.2f} s{stopped}  "
            f"{ratio:.3g} times as fast"
            + (f"  goal {goal}: {verdict(ratio >= goal)}" if goal else "")
        )


def _beside_reading(name, ours, peer):
    for engine, cost in ours.items():
        ratio, (most, memory) = cost.seconds / peer, LONG_GOALS[engine]
        print(
            f"{name:24}{engine:8} {cost.seconds:6.1f} s  reading and printing {peer:.1f} s  "
            f"{ratio:.1f} times as long  goal {most}: {verdict(ratio <= most)}  "
            f"{cost.peak_bytes / 1e9:.2f} GB  goal {memory / 1e9:.0f}: "
            f"{verdict(cost.peak_bytes <= memory)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=1500, help="0 leaves this chain out")
    parser.add_argument("--long-ops", type=int, default=400_000, help="0 leaves this chain out")
    parser.add_argument("--engine", choices=ENGINES)
    parser.add_argument("--model", type=Path, default=MODELS / "kv_decoder" / "tensor.mlir")
    options = parser.parse_args()
    engines = [options.engine] if options.engine else ENGINES
    costs = measure(options.model.read_text(), engines, _BUFFERIZE, needs_copies=True)
    _beside_one_shot(f"{options.model.parent.name}/{options.model.name}", *costs)
    if ops := options.ops:
        costs = measure(slice_chain(TENSORS, ops), engines, _BUFFERIZE)
        _beside_one_shot(f"chain of {ops:,} ops", *costs, SPEED_GOAL)
    if ops := options.long_ops:
        _beside_reading(f"chain of {ops:,} ops", *measure(slice_chain(TENSORS, ops), engines))


if __name__ == "__main__":
    main()
