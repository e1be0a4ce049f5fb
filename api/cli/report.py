"""`lastuse report`."""

from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.cli import options

EXAMPLE = """\
lastuse report model.mlir -o model.html
lastuse report results/ -o corpus.html"""

COLLECTS_GARBAGE = False


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="OUT.html", required=True, help="- is standard output"
    )
    options.add_pass_option(parser)
    options.add_program_options(parser)


def execute(**arguments: Any) -> int:
    lastuse.report(**arguments)
    return 0
