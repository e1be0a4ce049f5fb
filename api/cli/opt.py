"""`lastuse opt`."""

from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.cli import options

EXAMPLE = """\
lastuse opt model.mlir -o optimised.mlir
lastuse opt model.mlir -p cleanup,bufferize --donate 0,2"""

COLLECTS_GARBAGE = False


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", default="-", help="default: standard output")
    options.add_pass_option(parser)
    add("--generic", action="store_true", help="print MLIR's generic form")
    add("--print-locations", action="store_true", help="print each op's loc(...)")
    options.add_verify_option(parser)
    options.add_program_options(parser)


def execute(**arguments: Any) -> int:
    lastuse.optimize(**arguments)
    return 0
