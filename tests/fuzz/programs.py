"""Fuzzes the passes: `python -m tests.fuzz.programs SECONDS [FIRST_SEED]`.

Each seed gives a random program and a random order of passes. The optimised program must verify,
and compute what the reference does. A failing program is saved under `build/fuzz/programs/`, with
the command that shows its fault.
"""

import random
import sys
import time
import traceback
from importlib import import_module
from itertools import count

import lastuse
from lastuse.rewrite.pipeline import PASSES
from tests.support import ROOT

GENERATORS = ("stream", "tensor", "flow", "loops")
FAILURES = ROOT / "build" / "fuzz" / "programs"


def case(seed):
    """A program, and passes for it: all of them or some, in any order, and perhaps one twice."""
    rng = random.Random(seed)
    generator = import_module(f"tests.generators.{GENERATORS[seed % len(GENERATORS)]}")
    text = generator.program(rng)
    passes = rng.sample(PASSES, rng.choice([len(PASSES), rng.randint(1, len(PASSES))]))
    if rng.random() < 0.3:
        passes.insert(rng.randint(0, len(passes)), rng.choice(passes))
    return text, passes


def faults(text, passes, seed):
    """What is wrong with the program after `passes`. Empty if nothing is."""
    options = {"passes": passes, "engine": "clingo"}
    try:
        lastuse.optimize(text.encode(), **options)
        findings = lastuse.check(text.encode(), seed=seed, **options).findings
    except Exception as error:
        return traceback.format_exception_only(error)
    # A known limit: a second run cannot tell that the first gave a buffer away to an unknown op.
    may_leak = passes.count("bufferize") > 1 and "flow.dispatch" in text
    return [finding for finding in findings if not (may_leak and "never frees" in finding)]


def fewest_passes(text, passes, seed):
    """Drop each pass without which there is still a fault."""
    for index in reversed(range(len(passes))):
        if faults(text, fewer := passes[:index] + passes[index + 1 :], seed):
            passes = fewer
    return passes


def report(text, passes, seed):
    FAILURES.mkdir(parents=True, exist_ok=True)
    path = FAILURES / f"{seed}.mlir"
    command = f"lastuse check {path} --seed {seed} -p '{','.join(passes)}'"
    path.write_text(f"{text}\n// {command}\n")
    print(command, *(f"  {fault.strip()}" for fault in faults(text, passes, seed)[:2]), sep="\n")


def main(seconds, first_seed=None):
    first_seed = random.randrange(10**9) if first_seed is None else first_seed
    end, failed = time.monotonic() + seconds, 0
    for seed in count(first_seed):
        text, passes = case(seed)
        if faults(text, passes, seed):
            failed += 1
            report(text, fewest_passes(text, passes, seed), seed)
        if time.monotonic() >= end:
            break
    print(f"seeds {first_seed} to {seed}: {failed} of {seed - first_seed + 1} programs failed")
    return int(failed > 0)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(*map(int, sys.argv[1:])))
