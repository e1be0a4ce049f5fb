"""Times `opt` on each model beside its floor, as whole processes.

The floor is `iree-opt` reading and printing the file, plus Python starting and importing IREE's
bindings. The first run after installation, whose cache is empty, is timed beside the next.
Usage: python -m benchmarks.startup
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import ENGINES, TOOLS, cost_of, verdict

MODELS = Path(__file__).parent.parent / "examples" / "models"
LEVELS = ("stream", "flow", "tensor")
GOAL = 3
#: The most seconds that an empty cache may add.
COLD_GOAL = 1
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


def first_and_next(engine):
    """The seconds with an empty cache and with a full one. pip compiles the bytecode."""
    source, runs = MODELS / "heat_stencil" / "tensor.mlir", []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            command = [TOOLS / "lastuse", "opt", source, "--engine", engine, "-o", f"{folder}/out"]
            runs.append([cost_of(*command, LASTUSE_CACHE=folder).seconds for _ in range(2)])
    return [min(each) for each in zip(*runs, strict=True)]


def main():
    for engine in ENGINES:
        first, later = first_and_next(engine)
        print(
            f"{f'first opt, {engine}':42} {first:5.2f} s  next  {later:5.2f} s  "
            f"{first - later:+.2f} s  goal {COLD_GOAL}: {verdict(first - later <= COLD_GOAL)}"
        )
    for row in measure():
        ours, peer = row["ours_seconds"], row["peer_seconds"]
        print(
            f"{row['work']:42} {ours:5.2f} s  floor {peer:5.2f} s  ratio {ours / peer:4.2f} "
            f"(CPU {row['ours_cpu_seconds'] / row['peer_cpu_seconds']:4.2f})  "
            f"{verdict(ours <= GOAL * peer)}"
        )


if __name__ == "__main__":
    main()
