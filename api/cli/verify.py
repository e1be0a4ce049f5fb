"""`lastuse verify`."""

from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.cli import FINDING, options
from lastuse.session.program import BadCases

EXAMPLE = """\
lastuse verify elided.mlir
mlir-opt model.mlir --one-shot-bufferize="test-analysis-only" | lastuse verify - --json"""

COLLECTS_GARBAGE = False


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as an object")
    options.add_program_options(parser)


def execute(*, json: bool = False, **arguments: Any) -> int:
    try:
        verification = lastuse.verify(**arguments)
    except BadCases as failure:
        if not failure.completed[0]:
            _print(failure.completed[0], json)
        raise
    _print(verification, json)
    return 0 if verification else FINDING


def _print(verification: lastuse.Verification, as_json: bool) -> None:
    print(verification.to_json() if as_json else f"{verification}\n", end="")
