"""`lastuse check`."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

import lastuse
from lastuse.cli import FINDING, options
from lastuse.session.program import BadCases

EXAMPLE = """\
lastuse check model.mlir --seed 7
lastuse check model.mlir --inputs in.npz --rules mine.dl
lastuse check model.onnx --iree-llvmcpu-target-cpu=host"""

TAKES_IREE_FLAGS = True


def add_arguments(parser: ArgumentParser) -> None:
    options.add_run_options(parser)
    parser.add_argument(
        "--seed", metavar="N", type=options.count, help="of the random inputs (default 0)"
    )
    options.add_pass_option(parser)
    options.add_model_options(parser)
    parser.add_argument(
        "--device", metavar="URI", help="runs a compiled model (default local-sync)"
    )
    options.add_program_options(parser)


def execute(**arguments: Any) -> int:
    try:
        result = lastuse.check(**arguments)
    except BadCases as failure:
        for finding in (each for case in failure.completed for each in case.findings):
            print(finding)
        raise
    print(
        *_table(result.measures),
        *(f"note: {note}" for note in result.notes),
        sep="\n",
        end="\n" * bool(result.measures),
    )
    if not result:
        print("\n".join(result.findings))
        return FINDING
    if result.measures:
        print("ok: results, arguments and state are right over three calls")
        return 0
    copies = f"{result.reference_copies:,} in the reference, {result.optimized_copies:,} optimised"
    print(f"ok: the results match and borrowed inputs are intact; copies: {copies}")
    return 0


def _table(measures: Mapping[str, Any]) -> list[str]:
    rows = [
        f"{name:<14}{it.seconds * 1e3:>11,.3f}{it.copies:>9,}"
        f"{it.copied_bytes:>16,}{it.peak_bytes:>16,}"
        for name, it in measures.items()
    ]
    heading = f"{'per call':<14}{'ms':>11}{'copies':>9}{'copied bytes':>16}{'peak bytes':>16}"
    return [heading, *rows] if rows else []
