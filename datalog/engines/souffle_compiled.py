"""Compiles a Soufflé program once, and keeps the executable in the cache."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import gettempdir

from lastuse.datalog.engines.souffle_process import installed, run, workspace
from lastuse.datalog.engines.souffle_slice import PROGRAM_FILE
from lastuse.support import cache

# So that a cache which cannot be written costs one compilation per process.
_executables: dict[str, bytes] = {}


def compile_into(folder: Path, program: str, options: Sequence[str]) -> Path:
    """Put the executable for `program` into `folder`, where no other process can replace it."""
    souffle = installed()
    key = cache.key_of(program, list(options), souffle.version, souffle.bits, platform.machine())
    if key not in _executables:
        content = cache.read("souffle", key)
        if content is None:
            content = _compile(program, options)
            cache.write("souffle", key, content)
        _executables[key] = content
    executable = folder / "program"
    executable.write_bytes(_executables[key])
    executable.chmod(0o700)
    return executable


def _compile(program: str, options: Sequence[str]) -> bytes:
    # Soufflé hands absolute paths to a shell without quoting them.
    is_plain = re.fullmatch(r"[\w./-]+", os.path.realpath(gettempdir()))
    with workspace(None if is_plain else "/tmp") as folder:
        (folder / PROGRAM_FILE).write_text(program, encoding="utf-8")
        run([installed().path, *options, "-o", "program", PROGRAM_FILE], folder, has_children=True)
        return (folder / "program").read_bytes()
