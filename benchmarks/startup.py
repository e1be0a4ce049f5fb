"""Times `opt` on each model beside its floor, as whole processes.

The floor is `iree-opt` reading and printing the file, plus Python starting and importing IREE's
bindings. Usage: python -m benchmarks.startup
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import ENGINES, TOOLS, cost_of

MODELS = Path(__file__).parent.parent / "examples" / "models"
LEVELS = ("stream", "flow", "tensor")
GOAL = 3
REPEATS = 3


def best_of(*command):
    """The quickest of a few runs, so that the first may fill the caches."""
    return min(cost_of(*command) for _ in range(REPEATS))


def measure():
    """A row for each model, level of IR and installed engine."""
    python = best_of(sys.executable, "-c", "from iree.compiler import ir")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.mlir")
        for source in (path for level in LEVELS for path in sorted(MODELS.glob(f"*/{level}.mlir"))):
            reading = best_of(TOOLS / "iree-opt", source, "-o", output)
            for engine in ENGINES:
                ours = best_of(TOOLS / "lastuse", "opt", source, "--engine", engine, "-o", output)
                rows.append(
                    {
                        "work": f"opt {source.parent.name}, {source.stem}, {engine}",
                        "ours_seconds": ours.seconds,
                        "ours_cpu_seconds": ours.cpu_seconds,
                        "peer": "floor",
                        "peer_seconds": reading.seconds + python.seconds,
                        "peer_cpu_seconds": reading.cpu_seconds + python.cpu_seconds,
                    }
                )
    return rows


def main():
    for row in measure():
        ours, peer = row["ours_seconds"], row["peer_seconds"]
        print(
            f"{row['work']:42} {ours:5.2f} s  floor {peer:5.2f} s  ratio {ours / peer:4.2f} "
            f"(CPU {row['ours_cpu_seconds'] / row['peer_cpu_seconds']:4.2f})  "
            f"{'met' if ours <= GOAL * peer else 'missed'}"
        )


if __name__ == "__main__":
    main()
