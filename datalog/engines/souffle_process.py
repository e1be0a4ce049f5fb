"""Runs Soufflé, and the programs that it compiles, as child processes."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lastuse.support.errors import LastuseError


class SouffleError(LastuseError):
    """A child process failed. `report` is what it wrote to stderr."""

    report = ""


class Installation(NamedTuple):
    path: str
    version: str
    bits: int


def executable() -> str:
    """Return the absolute path of the `souffle` on PATH."""
    return str(Path(shutil.which("souffle") or "souffle").absolute())


def installed() -> Installation:
    return _describe(executable())


@cache
def _describe(path: str) -> Installation:
    text = run([path, "--version"], None)
    version, bits = re.search(r"Version: *(.*)", text), re.search(r"Word size: (\d+)", text)
    if version is None or bits is None:
        raise LastuseError(f"{path} does not print the version of Soufflé 2; use --engine clingo")
    return Installation(path, version[1].strip() or "unknown", int(bits[1]))


@contextmanager
def workspace(parent: str | None = None) -> Iterator[Path]:
    """Yield a private folder that is removed afterwards."""
    try:
        with TemporaryDirectory(prefix="lastuse-", dir=parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise LastuseError(f"cannot run Soufflé: {error}") from None


def run(
    command: Sequence[str], folder: Path | None, stdin: str = "", has_children: bool = False
) -> str:
    """Run `command` in `folder` and return its output. An exception ends the process.

    A command that `has_children` gets a process group, so that they end with it. Others stay in
    ours, where a signal to the whole group reaches them.
    """
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "TMPDIR": "."} if has_children else None,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        process_group=0 if has_children else None,
    ) as process:
        try:
            output, report = process.communicate(stdin)
        except BaseException:
            with suppress(ProcessLookupError):
                if has_children:
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()
            process.wait()
            raise
    if process.returncode:
        cause = report.strip()[-2000:] or f"exit status {process.returncode}"
        error = SouffleError(f"Soufflé failed: {cause}")
        error.report = report
        raise error
    return output
