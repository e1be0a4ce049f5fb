"""`lastuse report`."""

from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.cli import options

EXAMPLE = """\
lastuse report model.mlir -o model.html
lastuse report tensors.mlir --compiled --donate 0 -o tensors.html
lastuse report results/ -o corpus.html"""

COLLECTS_GARBAGE = False
TAKES_IREE_FLAGS = True


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="OUT.html", required=True, help="- is standard output"
    )
    options.add_pass_option(parser)
    add = parser.add_argument_group(
        "a model; flags that lastuse does not know go to IREE"
    ).add_argument
    add("--compiled", action="store_true", help="treat IR as a model too, and compile it")
    add("--inputs", metavar="IN.npz", help="example arguments, which give the dynamic sizes")
    add("--no-advice", dest="advise", action="store_false", help="do not try donations")
    options.add_program_options(parser)


def execute(**arguments: Any) -> int:
    lastuse.report(**arguments)
    return 0
