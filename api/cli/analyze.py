"""`lastuse analyze`."""

import sys
from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.analysis.table_formats import FORMATS
from lastuse.cli import options

EXAMPLE = """\
lastuse analyze model.mlir
lastuse analyze model.mlir --relation last_user --value %cache
lastuse analyze model.mlir --relation kept_copy --line 120 --derive 0
lastuse analyze --describe --relation kept_copy"""

COLLECTS_GARBAGE = False


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--relation", metavar="NAME", help="show its rows; without it, list the relations")
    add("--format", choices=FORMATS, help="default: as the suffix of OUT says, or else table")
    add("-o", "--output", metavar="OUT", default="-", help="default: standard output")
    add("--describe", action="store_true", help="explain the columns; needs no FILE")
    add(
        "--derive",
        metavar="ROW",
        type=options.count,
        help="show the rules and facts behind this row of the table, from 0; needs Soufflé",
    )
    add("--depth", metavar="N", type=options.count, help="levels of the derivation (default 6)")
    keep = parser.add_argument_group("filters").add_argument
    keep("--function", metavar="NAME", help="rows in this function")
    keep("--value", metavar="%NAME", help="rows that name this SSA value")
    keep("--line", metavar="N", type=options.count, help="rows with an op or value on this line")
    options.add_program_options(parser, optional=True)


def execute(**arguments: Any) -> int:
    if arguments.get("format") == "parquet" and arguments["output"] == "-" and sys.stdout.isatty():
        raise lastuse.LastuseError("Parquet is binary; name a file with -o")
    lastuse.analyze(**arguments)
    return 0
