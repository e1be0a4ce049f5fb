"""`lastuse compare`."""

from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.cli import FINDING, batch, options
from lastuse.datalog.engines import variants

EXAMPLE = """\
lastuse compare cases/ --variants default,original --check
lastuse compare models/ --variants default,mine.dl,original+mine.dl -o comparison"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--variants",
        metavar="A,B,...",
        required=True,
        help=f"{', '.join(variants())}, FILE.dl or NAME+FILE.dl; the first is the baseline",
    )
    add("-o", "--output", metavar="DIR", help="keep all tables in this folder, or resume it")
    add("--max-rows", metavar="N", type=options.count, help="shown of each list (default 10)")
    options.add_pass_option(parser)
    add = parser.add_argument_group("running against the reference").add_argument
    add("--check", action="store_true", help="run each optimised program, on random inputs")
    add("--seed", metavar="N", type=options.count, help="of the inputs (default 0)")
    add("--max-steps", metavar="N", type=options.count, help="as for run")
    add("--max-call-depth", metavar="N", type=options.count, help="as for run")
    add("--max-memory", metavar="SIZE", type=options.size, help="as for run")
    batch.add_corpus_options(parser, variant=False)


def execute(max_rows: int | None = None, **arguments: Any) -> int:
    comparison = lastuse.compare(**arguments)
    failed = batch.report_failures(comparison)
    print(comparison if max_rows is None else comparison.text(max_rows), end="")
    if "output" in arguments:
        print(f"\n{batch.saved_line(comparison)}")
    return FINDING if failed or len(comparison.faults) else 0
