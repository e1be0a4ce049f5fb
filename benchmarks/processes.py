"""Times a command as a whole process, its children included."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    #: Of the largest single process.
    peak_bytes: int


def cost_of(*command: object) -> Cost:
    """Run `command`, which must succeed. Python may cache bytecode, as in any installation."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit)
