"""Compile a real model with lastuse and with IREE alone, run both, and compare what a call costs.

python examples/demo.py [MODEL]
"""

import argparse
import sys
from pathlib import Path

import lastuse

EXAMPLES = Path(__file__).parent
#: The StableHLO that large/models.py writes, kept so that the demo needs no JAX.
DECODER = EXAMPLES / "large" / "kv_decoder.mlir"
ROWS = {
    "run time, ms": ("seconds", 1e-3),
    "peak memory, MiB": ("peak_bytes", 2**20),
    "copied, MiB": ("copied_bytes", 2**20),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", nargs="?", help="a file, or the name of a folder in models/")
    given = parser.parse_args().model
    model, inputs = Path(given or DECODER), None
    if given and (small := EXAMPLES / "models" / given / "tensor.mlir").is_file():
        model, inputs = small, small.with_name("inputs.npz")

    title = given or "a transformer that decodes 64 tokens with a KV cache, from JAX"
    print(f"Compiling {title}, for this CPU.\n", flush=True)
    flags = ["--iree-llvmcpu-target-cpu=host"]
    try:
        result = lastuse.check(model, compiled=True, flags=flags, inputs=inputs)
    except lastuse.LastuseError as error:
        print(error, file=sys.stderr)
        return 2

    print(f"{'one call':18}", *(f"{compiler:>14}" for compiler in result.measures))
    for label, (name, unit) in ROWS.items():
        figures = (getattr(measures, name) / unit for measures in result.measures.values())
        print(f"{label:18}", *(f"{figure:14,.2f}" for figure in figures))
    agreement = "Both modules give the same results, and leave their inputs intact."
    print("", *([*result.notes, *result.findings] or [agreement]), sep="\n")
    return 0 if result else 1


if __name__ == "__main__":
    sys.exit(main())
