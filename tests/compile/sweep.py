"""Runs the random models of a range of seeds, and prints each one that goes wrong.

python -m tests.compile.sweep stablehlo 0 1000 [--shrink] [--compare]
"""

import argparse
import sys
from collections import Counter

from tests.compile.running import GENERIC_CPU, VMVX
from tests.compile.trials import PRINTERS, Trials, donation, text_of
from tests.generators.models.drawing import PER_MODULE, program


def modules(dialect, seeds, scale=1):
    for at in range(0, len(seeds), PER_MODULE):
        yield [program(dialect, seed, scale) for seed in seeds[at : at + PER_MODULE]]


def _report(trials, failed, outcome, options):
    print(f"\n{failed.dialect} {failed.name}: {outcome.fault}: {outcome.detail}")
    if not options.stock:
        stock = trials.outcome(failed, stock=True)
        same = " the same" if stock[:2] == outcome[:2] else ""
        print(f"iree-compile:{same} {stock.fault or 'right'}")
    if options.shrink:
        small = trials.shrunk(failed, outcome.fault, options.stock)
        print(text_of([small]), donation([small]) or "", sep="", end="\n")
        print("lastuse:" if not options.stock else "", *trials.outcome(small, options.stock)[:2])
        if not options.stock:
            print("iree-compile:", *trials.outcome(small, stock=True)[:2])


def _compare(trials, programs, ours, tally):
    for each, stock in trials.outcomes(programs, stock=True):
        mine = ours[each.name]
        tally["wrong with iree-compile"] += bool(stock.fault)
        if not stock.fault and not mine.fault:
            tally.update({"copies": mine.copies, "copies with iree-compile": stock.copies})
            if mine.copies > stock.copies:
                tally["copy more"] += 1
                print(f"{each.dialect} {each.name}: {mine.copies} copies, IREE {stock.copies}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("dialect", choices=PRINTERS)
    add("first", type=int, help="the first seed")
    add("count", type=int, nargs="?", default=1)
    add("--print", action="store_true", help="only print the programs")
    add("--shrink", action="store_true", help="print a small program for each failure")
    add("--compare", action="store_true", help="list the programs that IREE does in fewer copies")
    add("--stock", action="store_true", help="test iree-compile, not lastuse")
    add("--llvm", action="store_true", help="compile for llvm-cpu, not VMVX")
    add("--scale", type=int, default=1, help="multiplies the sizes of the arrays")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    seeds, tally = range(options.first, options.first + options.count), Counter()
    with Trials(GENERIC_CPU if options.llvm else VMVX, options.compare) as trials:
        for programs in modules(options.dialect, seeds, options.scale):
            if options.print:
                print(text_of(programs), end="")
                continue
            found = list(trials.outcomes(programs, options.stock))
            for each, outcome in found:
                tally[outcome.fault or "right"] += 1
                if outcome.fault:
                    _report(trials, each, outcome, options)
            if options.compare:
                _compare(trials, programs, {each.name: outcome for each, outcome in found}, tally)
    if options.print:
        return 0
    print(f"\n{dict(tally)}")
    return int(tally["right"] < len(seeds))


if __name__ == "__main__":
    sys.exit(main())
