"""`lastuse run`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

import lastuse
from lastuse.cli import options
from lastuse.session.program import BadCases

EXAMPLE = """\
lastuse run model.mlir --inputs in.npz --outputs out.npz
lastuse run model.mlir --inputs in.npz --reference --json"""

_ELEMENTS_SHOWN = 64

TAKES_IREE_FLAGS = True


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    options.add_run_options(parser)
    add("--outputs", metavar="OUT.npz", help="write the results, as result0, result1, ...")
    add("--json", action="store_true", help="print results and counters as a JSON object")
    options.add_pass_option(parser)
    options.add_model_options(parser, compiled=False)
    add("--reference", action="store_true", help="no passes; copy before every write")
    add("--as-is", action="store_true", help="no passes; write in place")
    options.add_program_options(parser)


def execute(json: bool = False, **arguments: Any) -> int:
    try:
        result = lastuse.run(**arguments)
    except BadCases as failure:
        _show(failure.completed, json)
        raise
    if arguments.get("outputs") not in ("-", "/dev/stdout"):
        _show(result if isinstance(result, list) else [result], json)
    return 0


def _show(results: Sequence[lastuse.RunResult], json: bool) -> None:
    texts = [f"{result.to_json()}\n" if json else _text(result) for result in results]
    sys.stdout.write(("" if json else "// -----\n").join(texts))


def _text(result: lastuse.RunResult) -> str:
    import numpy as np

    lines = []
    for index, array in enumerate(result.results):
        lead = f"result{index}: {'x'.join([*map(str, array.shape), str(array.dtype)])} = "
        elements = np.array2string(
            array, threshold=_ELEMENTS_SHOWN, separator=", ", prefix=lead, max_line_width=100
        )
        lines.append(lead + elements)
    lines += [
        f"copies: {result.copies:,}",
        f"copied bytes: {result.copied_bytes:,}",
        f"allocations: {result.allocations:,}",
        f"peak bytes: {result.peak_bytes:,}",
        f"inputs intact: {'yes' if result.inputs_intact else 'no'}",
    ]
    return "".join(f"{line}\n" for line in lines)
