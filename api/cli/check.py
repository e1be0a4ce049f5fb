"""`lastuse check`."""

from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse._session import BadCases
from lastuse.cli import FINDING, options

EXAMPLE = """\
lastuse check model.mlir --seed 7
lastuse check model.mlir --inputs in.npz --rules mine.dl"""


def add_arguments(parser: ArgumentParser) -> None:
    options.add_run_options(parser)
    parser.add_argument(
        "--seed", metavar="N", type=options.count, help="of the random inputs (default 0)"
    )
    options.add_pass_option(parser)
    options.add_program_options(parser)


def execute(**arguments: Any) -> int:
    try:
        result = lastuse.check(**arguments)
    except BadCases as failure:
        for finding in (each for case in failure.completed for each in case.findings):
            print(finding)
        raise
    if not result:
        print("\n".join(result.findings))
        return FINDING
    copies = f"{result.reference_copies:,} in the reference, {result.optimized_copies:,} optimised"
    print(f"ok: the results match and borrowed inputs are intact; copies: {copies}")
    return 0
