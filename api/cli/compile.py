"""`lastuse compile`."""

import sys
from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.cli import options

EXAMPLE = """\
lastuse compile model.mlir -o model.vmfb
lastuse compile model.onnx -o model.vmfb --iree-llvmcpu-target-cpu=host"""

COLLECTS_GARBAGE = False
TAKES_IREE_FLAGS = True


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="what iree-compile takes, or .onnx; - is standard input")
    add("-o", "--output", metavar="OUT.vmfb", required=True)
    add("--keep", metavar="DIR", help="write the MLIR of each step into this folder")
    add(
        "--stock-passes",
        metavar="NAME,...",
        type=lambda listed: listed.split(","),
        help="keep these passes of IREE's too: elision, scheduling",
    )
    add("--no-verify", dest="verify", action="store_false", help="skip the checker")
    add("--timing", action="store_true", help="print the time of each phase")
    options.add_rule_options(parser)
    options.add_ownership_options(parser)


def execute(**arguments: Any) -> int:
    compiled = lastuse.compile(**arguments, progress=sys.stderr.isatty())
    print(compiled, file=sys.stderr if arguments["output"] == "-" else sys.stdout)
    return 0
