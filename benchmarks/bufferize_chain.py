"""Times `bufferize` beside One-Shot Bufferize, on a chain that cuts, fills and pastes slices.

Both sides are whole processes. The long chain is beyond One-Shot, so it is timed beside `mlir-opt`
reading and printing it. Usage: python -m benchmarks.bufferize_chain [OPS [LONG_OPS]]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import ENGINES, TOOLS, cost_of
from tests.ownership.shapes import TENSORS, slice_chain

SPEED_GOAL, MEMORY_GOAL = 50, 6e9
#: After so many seconds the peer is stopped, and the ratio is a lower bound.
PATIENCE = 240
_TIMED_OUT = 124
MLIR_OPT, ONE_SHOT = "mlir-opt-22", "--one-shot-bufferize=bufferize-function-boundaries"


def measure(ops, *peer_flags):
    """The cost on each engine, and the seconds of the peer. Our output must need no copy."""
    with tempfile.TemporaryDirectory() as folder:
        source, small, output = (Path(folder, f"{name}.mlir") for name in ("in", "small", "out"))
        source.write_text(slice_chain(TENSORS, ops))
        small.write_text(slice_chain(TENSORS, 3))

        def bufferize(path, engine):
            flags = ["-p", "bufferize", "--engine", engine, "-o", output]
            cost = cost_of(TOOLS / "lastuse", "opt", path, *flags)
            assert "tensor" not in (text := output.read_text()) and "memref.copy" not in text
            return cost

        # This fills the cache of the rules.
        bufferize(small, "clingo")
        ours = {engine: bufferize(source, engine) for engine in ENGINES}
        try:
            peer = cost_of("timeout", PATIENCE, MLIR_OPT, source, *peer_flags, "-o", output)
        except subprocess.CalledProcessError as error:
            if error.returncode != _TIMED_OUT:
                raise
            return ours, PATIENCE
        return ours, peer.seconds


def main(ops=1500, long_ops=400_000):
    ours, peer = measure(ops, ONE_SHOT)
    stopped = " (stopped)" * (peer >= PATIENCE)
    for engine, cost in ours.items():
        ratio = peer / cost.seconds
        print(
            f"{ops:,} ops, {engine:8} {cost.seconds:6.2f} s  One-Shot {peer:.1f} s{stopped}  "
            f"{ratio:.0f} times as fast  goal {SPEED_GOAL}: {'met' if ratio >= SPEED_GOAL else 'missed'}"
        )
    ours, peer = measure(long_ops)
    for engine, cost in ours.items():
        print(
            f"{long_ops:,} ops, {engine:8} {cost.seconds:6.1f} s  reading and printing {peer:.1f} s  "
            f"{cost.peak_bytes / 1e9:.2f} GB  goal {MEMORY_GOAL / 1e9:.0f} GB: "
            f"{'met' if cost.peak_bytes <= MEMORY_GOAL else 'missed'}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
