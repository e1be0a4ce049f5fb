"""Reads the named programs, and holds an optimised program against its reference.

A file of `programs/` has many programs in shorthand. Each starts with `== name: causes`, where the
causes are those of the copies that stay.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lastuse.backend import random_inputs, run_module
from lastuse.support.errors import LastuseError
from tests.generators.stream_shorthand import expand
from tests.support import parse, solver

#: Every way through three branches, and some that keep loops going.
PATHS = (*range(8), 0b1011, 0b1110, 0b10101, 0b11011, 0b111111)


class Program(NamedTuple):
    name: str
    text: str
    causes: tuple
    #: False if it has code that we cannot see.
    runs: bool


def _programs(path):
    for case in re.split(r"(?m)^== ", path.read_text())[1:]:
        title, _, body = case.partition("\n")
        name, _, causes = title.partition(":")
        yield Program(name, expand(body), tuple(sorted(causes.split())), path.stem != "unseen")


PROGRAMS = {
    program.name: program
    for path in sorted(Path(__file__).parent.glob("programs/*.txt"))
    for program in _programs(path)
}


class Difference(AssertionError):
    """The optimised program gives a wrong value or overwrites what it does not own."""


@cache
def _references(text, seeds):
    module = parse(text)
    trials = [random_inputs(module, "main", seed) for seed in range(seeds)]
    if "@main(%path" in text:
        paths = PATHS if re.search(r"= util.call @(flip|trips)", text) else PATHS[:1]
        trials = [[np.int64(path), *trials[0][1:]] for path in paths]
    return [(each, run_module(module, "main", each, overwrite_resources=False)) for each in trials]


def executed_copies(text, module, donate=(), seeds=2):
    """How many copies each run of `module` makes. Raises `Difference` unless it does as `text`."""
    copies = []
    for inputs, expected in _references(text, seeds):
        try:
            found = run_module(module, "main", inputs, overwrite_resources=True, donate=donate)
        except LastuseError as error:
            # The backend refuses to write a constant, or storage that the same op reads.
            if re.search("overlaps|read-only|constant", error.message):
                raise Difference(str(error)) from None
            raise
        if not found.inputs_intact:
            raise Difference(f"a borrowed input is overwritten, given {inputs}")
        for result, wanted in zip(found.results, expected.results, strict=True):
            if not np.array_equal(result, wanted, equal_nan=True):
                raise Difference(f"{result} in place of {wanted}, given {inputs}")
        copies.append(found.copies)
    return copies


def kept_causes(module, **options):
    """The causes of the copies that `module` needs, sorted."""
    kept = solver(**options).solve(module, ["kept_copy"]).ids["kept_copy"]
    return tuple(sorted(cause for _, _, cause, _ in kept))
