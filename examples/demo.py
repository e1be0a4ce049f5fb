"""Remove the needless copies of a real model, and show by running it that it computes the same.

python examples/demo.py [MODEL]
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import lastuse

MODELS = Path(__file__).parent / "models"
COUNTERS = ("copies", "copied_bytes", "allocations", "peak_bytes")
TOLERANCE = 1e-4


def is_right(outcome: lastuse.RunResult, expected_file: Path) -> bool:
    """Whether the results are those that JAX computed, and the inputs are unchanged."""
    with np.load(expected_file) as archive:
        expected = [archive[f"result{index}"] for index in range(len(archive))]
    pairs = zip(outcome.results, expected, strict=True)
    return outcome.inputs_intact and all(np.allclose(*pair, TOLERANCE, TOLERANCE) for pair in pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    names = sorted(folder.name for folder in MODELS.iterdir() if folder.is_dir())
    parser.add_argument("model", nargs="?", default="kv_decoder", choices=names)
    folder = MODELS / parser.parse_args().model
    source, inputs = folder / "stream.mlir", folder / "inputs.npz"

    before = lastuse.run(source, inputs=inputs, passes="materialize-cow")
    after = lastuse.run(source, inputs=inputs, passes="materialize-cow,elide-copies")

    print(f"{folder.name}, as IREE's stream IR, run on NumPy before and after elide-copies\n")
    print(f"{'':14}{'before':>12}{'after':>12}")
    for name in COUNTERS:
        print(f"{name.replace('_', ' '):14}{getattr(before, name):12,}{getattr(after, name):12,}")
    if not all(is_right(outcome, folder / "expected.npz") for outcome in (before, after)):
        print("\nA result differs from JAX's, or an input was overwritten.", file=sys.stderr)
        return 1
    print("\nBoth runs give JAX's results, and leave the inputs intact.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
