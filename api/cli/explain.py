"""`lastuse explain`."""

import sys
from argparse import ArgumentParser
from typing import Any

import lastuse
from lastuse.cli import FINDING, options
from lastuse.session.program import BadCases

EXAMPLE = """\
lastuse explain model.mlir
lastuse explain model.mlir --fail-on-copy --min-bytes 1M
lastuse explain model.mlir --line 120
lastuse explain model.mlir --memory"""

COLLECTS_GARBAGE = False
TAKES_IREE_FLAGS = True


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print a list with an object for each finding")
    add("--fail-on-copy", action="store_true", help="exit with 1 unless there is no copy")
    add(
        "--min-bytes",
        metavar="SIZE",
        type=options.size,
        help="leave out smaller copies; those of dynamic size are always listed",
    )
    add(
        "--line",
        metavar="N",
        type=options.count,
        help="the copies that this line has a part in, and why its op is hoisted or not",
    )
    options.add_pass_option(parser)
    add = parser.add_argument_group(
        "a model; flags that lastuse does not know go to IREE"
    ).add_argument
    add("--compiled", action="store_true", help="treat IR as a model too, and compile it")
    add("--memory", action="store_true", help="say where memory peaks, and what is live there")
    add("--inputs", metavar="IN.npz", help="example arguments, which give the dynamic sizes")
    add("--no-advice", dest="advise", action="store_false", help="do not try donations")
    options.add_program_options(parser)


def execute(*, json: bool = False, fail_on_copy: bool = False, **arguments: Any) -> int:
    try:
        explanation = lastuse.explain(**arguments)
    except BadCases as failure:
        _print(failure.completed[0], json)
        raise
    _print(explanation, json)
    return FINDING if fail_on_copy and (explanation.copies or not explanation.is_complete) else 0


def _print(explanation: lastuse.Explanation, as_json: bool) -> None:
    if not as_json:
        print(explanation)
        return
    print(explanation.to_json(), end="")
    for each in explanation.donations:
        print(f"note: donated {each.name}: {each.reason}", file=sys.stderr)
    for note in explanation.notes:
        print(f"note: {note}", file=sys.stderr)
