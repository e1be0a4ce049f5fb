"""`lastuse facts`."""

import shlex
from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.cli import options

EXAMPLE = "lastuse facts model.mlir -o facts"

COLLECTS_GARBAGE = False


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="the folder to write")
    options.add_program_options(parser)


def execute(**arguments: Any) -> int:
    rules = lastuse.write_facts(**arguments)
    print("To derive the relations from these facts:")
    print(" ", shlex.join(["souffle", "-F", arguments["output"], "-D", "-", str(rules)]))
    return 0
