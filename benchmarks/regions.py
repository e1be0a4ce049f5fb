"""Counts the execution regions and the captures that we leave in the models, beside IREE's.

Regions: `form-streams` and `iree-stream-schedule-execution`, on the same module after our elision.
Captures: `cleanup,optimize-closures` and `canonicalize`, on a module whose captures were made
worse, and on each case of the files that are named.
Usage: python -m benchmarks.regions [FILE.mlir ...]
"""

import sys
from pathlib import Path

from tests.closures.worsening import count_captures, worsen
from tests.support import MODELS, count_ops, iree_opt, lit_cases, optimized, parse, printed

EXECUTE = "stream.async.execute"
SCHEDULE = "iree-stream-schedule-execution"
_PIPELINE = f"--pass-pipeline=builtin.module(util.func({SCHEDULE}),util.initializer({SCHEDULE}))"


def count_regions(model):
    elided = printed(optimized(model / "stream.mlir", ["materialize-cow", "elide-copies"]))
    ours, original = (
        count_ops(optimized(elided, ["form-streams"], variant=variant), EXECUTE)
        for variant in ("default", "original")
    )
    return {
        "counted": "regions",
        "program": model.name,
        "ours": ours,
        "original": original,
        "peer": SCHEDULE,
        "peers": count_ops(parse(iree_opt(elided, _PIPELINE)), EXECUTE),
    }


def count_left_captures(name, text):
    passes = ["cleanup", "optimize-closures"]
    canonical = iree_opt(text, "--allow-unregistered-dialect", "--canonicalize")
    return {
        "counted": "captures",
        "program": name,
        "given": count_captures(parse(text)),
        "ours": count_captures(optimized(text, passes)),
        "original": count_captures(optimized(text, passes, variant="original")),
        "peer": "canonicalize",
        "peers": count_captures(parse(canonical)),
    }


def measure(files=()):
    """A row for each model and count, and one for each case of `files`."""
    texts = {model.name: printed(worsen(parse(model / "flow.mlir"))) for model in MODELS}
    for path in map(Path, files):
        texts |= {f"{path}, case {at}": case for at, case in enumerate(lit_cases(path), 1)}
    return [*map(count_regions, MODELS), *(count_left_captures(*each) for each in texts.items())]


def main():
    rows = measure(sys.argv[1:])
    for counted in ("regions", "captures"):
        chosen = [row for row in rows if row["counted"] == counted]
        total = {key: sum(row[key] for row in chosen) for key in ("ours", "original", "peers")}
        print(f"{'ours':>6} {'original':>9} {'IREE':>6}  {counted}; IREE runs {chosen[0]['peer']}")
        for row in [*chosen, {**total, "program": "total"}]:
            print(f"{row['ours']:6} {row['original']:9} {row['peers']:6}  {row['program']}")
        verdict = "met" if total["ours"] <= total["peers"] else "missed"
        print(f"{total['ours'] / total['peers']:.2f} times IREE's  goal 1: {verdict}\n")


if __name__ == "__main__":
    main()
