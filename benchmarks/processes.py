"""Times a command as a whole process, its children included."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

TOOLS = Path(sys.executable).parent
ENGINES = ["clingo", *["souffle"] * bool(shutil.which("souffle"))]
_SAMPLE_SECONDS = 0.05


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    #: The most that the process and its children held at once, sampled.
    peak_bytes: int


def _watch(process: psutil.Process, ended: threading.Event, samples: list[int]) -> None:
    while not ended.wait(_SAMPLE_SECONDS):
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            samples.append(sum(each.memory_info().rss for each in family))


def verdict(is_met: bool) -> str:
    return "met" if is_met else "missed"


def cost_of(*command: object, **variables: str) -> Cost:
    """Run `command`, which must succeed. Python may cache bytecode, as in any installation."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment |= variables
    start, ended, samples = time.perf_counter(), threading.Event(), [0]
    with subprocess.Popen(list(map(str, command)), env=environment) as process:
        threading.Thread(target=_watch, args=[psutil.Process(process.pid), ended, samples]).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(samples))
