"""`lastuse batch` on many small files: against a shell loop, on two workers, and its own memory.

The files are the programs of tests/cases, over and over. The loop is timed on one file of each.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil

CASES = sorted((Path(__file__).parent.parent / "tests" / "cases").rglob("*.mlir"))
LASTUSE = Path(sys.executable).with_name("lastuse")
LOOP = 'for file in "${@:2}"; do "$0" analyze "$file" --engine "$1" || exit; done'
#: The corpus on which the client's memory is measured again is this many times as large.
GROWTH = 4


class Cost(NamedTuple):
    seconds: float
    #: Of the first process alone.
    megabytes: float


def _cost(*command: str | Path) -> Cost:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, peak / 2**20)


def _batch(files: int, jobs: int, engine: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        for number, case in zip(range(files), cycle(CASES)):
            Path(folder, f"{number:06}.mlir").write_text(f"{case.read_text()}// {number}\n")
        options = [f"--jobs={jobs}", f"--engine={engine}", "--no-progress"]
        return _cost(LASTUSE, "batch", folder, "-o", Path(folder, "results"), *options)


def _row(measure: str, ours: float, peer: float, ratio: float, goal: str) -> dict:
    figures = {"lastuse": round(ours, 2), "peer": round(peer, 2), "ratio": round(ratio, 2)}
    return {"measure": measure, **figures, "goal": goal}


def measure(files: int = 2000, engine: str = "auto") -> list[dict]:
    """Start-up is what a run takes that has one file for each worker."""
    _batch(1, 1, engine)  # Fills the cache of rules.
    loop = _cost("bash", "-c", LOOP, LASTUSE, engine, *CASES).seconds * files / len(CASES)
    whole = {jobs: _batch(files, jobs, engine) for jobs in (1, 2)}
    one, two = (whole[jobs].seconds - _batch(jobs, jobs, engine).seconds for jobs in (1, 2))
    seconds, small = whole[2].seconds, whole[2].megabytes
    large = _batch(GROWTH * files, 2, engine).megabytes
    memory = f"client's megabytes for {GROWTH * files:,} files; peer: {files:,}"
    return [
        _row(
            f"seconds for {files:,} files; peer: a shell loop",
            seconds,
            loop,
            loop / seconds,
            ">= 20",
        ),
        _row("seconds on two workers, less start-up; peer: one", two, one, one / two, ">= 1.6"),
        _row(memory, large, small, large / small, "<= 1.2"),
    ]


def _meets(row: dict) -> bool:
    comparison, bound = row["goal"].split()
    return row["ratio"] >= float(bound) if comparison == ">=" else row["ratio"] <= float(bound)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--engine", default="auto")
    rows = measure(**vars(parser.parse_args()))
    for row in rows:
        print(", ".join(f"{name} {value}" for name, value in row.items()))
    return int(not all(map(_meets, rows)))


if __name__ == "__main__":
    sys.exit(main())
