"""Compile a model with IREE and lastuse, and count the copies in the module.

    python examples/compile_model.py model.onnx -o model.vmfb [iree-compile flags]

`lastuse compile` does the same. This script shows how to call it from Python.
"""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import lastuse


def positions(listed: str) -> list[int]:
    return [int(item) for item in listed.split(",")]


def parse_arguments(arguments: Sequence[str] | None) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0],
        epilog="Other flags go to IREE. Without a target among them, the target is a generic CPU.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("model", type=Path, help="what iree-compile takes, or .onnx")
    add("-o", "--output", type=Path, required=True, metavar="OUT.vmfb")
    add("--donate", metavar="N,...", type=positions, default=[], help="arguments to overwrite")
    add("--entry", help="the function whose arguments --donate counts")
    keeps = {"dest": "stock", "action": "append_const", "default": []}
    add("--second-elision", const="elision", help="keep IREE's own later elision pass", **keeps)
    add("--stock-passes", const="scheduling", help="keep IREE's own scheduling", **keeps)
    add("--keep", type=Path, metavar="DIR", help="keep the MLIR of each step in this folder")
    return parser.parse_known_args(arguments)


def count_copies(scheduled: Path) -> int:
    with scheduled.open("rb") as lines:
        return sum(line[:200].lstrip().startswith(b"stream.cmd.copy") for line in lines)


def main(arguments: Sequence[str] | None = None) -> int:
    options, flags = parse_arguments(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        try:
            lastuse.compile(
                options.model,
                options.output,
                flags=flags,
                keep=folder,
                stock_passes=options.stock,
                donate=options.donate,
                entry=options.entry,
            )
        except lastuse.LastuseError as error:
            print(error, file=sys.stderr)
            return 2
        print(f"{options.output}: {count_copies(folder / 'scheduled.mlir')} stream.cmd.copy")
    return 0


if __name__ == "__main__":
    sys.exit(main())
