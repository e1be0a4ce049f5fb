"""How time and memory grow with ten times the ops, for each pass on each shape that is hard on it.

Each figure is of a whole process. Usage: python -m benchmarks.growth [--ops N] [WORD ...], where
the words choose passes, shapes and engines.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.processes import ENGINES, TOOLS, cost_of, verdict
from tests.cleanup.shapes import CLEANUP, CLOSURES
from tests.loops.shapes import SHAPES as LOOPS
from tests.ownership.shapes import SHAPES, STREAMS, TENSORS
from tests.streams.shapes import STREAMS as WORK
from tests.support import parse

GOAL = 12
_PROBE = 600
_TIME_LIMIT = ["timeout", "300"]


def _by_name(shapes, *arguments):
    return {shape.__name__: partial(shape, *arguments) for shape in shapes}


PASSES = {
    "materialize-cow,elide-copies": _by_name(SHAPES, STREAMS),
    "bufferize": _by_name(SHAPES, TENSORS),
    "hoist": _by_name(LOOPS),
    "cleanup": _by_name(CLEANUP),
    "optimize-closures": _by_name(CLOSURES),
    "form-streams": _by_name(WORK),
}


def _size_for(shape, ops):
    """A shape's own measure of size is only proportional to its ops."""
    return ops * _PROBE // sum(1 for _ in parse(shape(_PROBE)).root.walk())


def measure(passes, shape, engine, ops):
    """The costs at a tenth of `ops` and at `ops`."""
    size = _size_for(shape, ops) // 10
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.mlir"), Path(folder, "out.mlir")
        for scale in (1, 10):
            source.write_text(shape(scale * size))
            flags = ["-p", passes, "--engine", engine, "--max-nesting", ops, "-o", output]
            yield cost_of(*_TIME_LIMIT, TOOLS / "lastuse", "opt", source, *flags)


def _figures(small, large):
    time, memory = large.seconds / small.seconds, large.peak_bytes / small.peak_bytes
    return (
        f"{small.seconds:5.1f} s {large.seconds:6.1f} s  x{time:<5.1f}"
        f"{large.peak_bytes / 1e9:5.2f} GB  x{memory:<5.1f}"
        f"{verdict(max(time, memory) <= GOAL)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=100_000)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    for engine in reversed(ENGINES):
        for passes, shapes in PASSES.items():
            for name, shape in shapes.items():
                label = f"{passes.split(',')[-1]:18}{name:26}{engine:8}"
                if set(options.words) <= set(label.split()):
                    try:
                        figures = _figures(*measure(passes, shape, engine, options.ops))
                    except subprocess.CalledProcessError as error:
                        figures = f"missed: exit status {error.returncode}"
                    print(label, figures, flush=True)


if __name__ == "__main__":
    main()
