"""`lastuse batch`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.analysis.table_formats import printable
from lastuse.cli import FINDING, options

EXAMPLE = """\
lastuse batch models/ 'tests/**/*.mlir' --split-input-file -o results
lastuse batch dumps.log -o results --scheduler tcp://10.0.0.5:8786 --timeout 60"""

_FAILURES_SHOWN = 20


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="DIR", required=True, help="a new folder, or one to resume")
    add_corpus_options(parser, variant=True)


def add_corpus_options(parser: ArgumentParser, *, variant: bool) -> None:
    """PATH, and the flags of everything in `lastuse.CorpusOptions`."""
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="files, folders of .mlir and .mlirbc, or patterns")
    add(
        "--relation",
        dest="relations",
        metavar="NAME",
        action="append",
        help="only this relation; may be repeated (default: the public ones and your outputs)",
    )
    add = parser.add_argument_group("workers").add_argument
    add("-j", "--jobs", metavar="N", type=options.count, help="units at once (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="of your Dask cluster; default: a local one")
    add("--timeout", metavar="SECONDS", type=float, help="for each unit (default 600)")
    add("--memory-limit", metavar="SIZE", type=options.size, help="for each unit (default 8G)")
    add("--no-progress", dest="progress", action="store_false", help="no bar on a terminal")
    options.add_rule_options(parser, variant=variant)
    options.add_ownership_options(parser)
    options.add_input_options(parser)


def execute(**arguments: Any) -> int:
    results = lastuse.analyze_corpus(**arguments)
    failed = report_failures(results)
    print(results.summary())
    print(saved_line(results))
    return FINDING if failed else 0


def report_failures(results: lastuse.Results) -> int:
    """Print the errors of the units that failed, and return their number."""
    errors = list(results.failures["error"])
    for error in errors[:_FAILURES_SHOWN]:
        print(printable(error), file=sys.stderr)
    if len(errors) > _FAILURES_SHOWN:
        print(f"and {len(errors) - _FAILURES_SHOWN:,} more, in the table `units`", file=sys.stderr)
    return len(errors)


def saved_line(results: lastuse.Results) -> str:
    reused = f", which had {results.reused:,} of the units already" if results.reused else ""
    return f"The tables are in {printable(str(results.path))}{reused}."
