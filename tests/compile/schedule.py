"""Reads the copies off a `scheduled.mlir`, so that no test relies on lastuse's own count."""

import math
import re
from typing import NamedTuple

_COPY = re.compile(r"stream\.cmd\.copy \S+, \S+, %(?:c(\d+)(?:_\d+)?|\S+) :")
_FUNCTION = re.compile(
    r"^  util\.(?:func \w+ @([\w$]+)|initializer).*\{\n(?:    .*\n|  \^.*\n)*", re.M
)


class Copy(NamedTuple):
    #: None at start-up.
    function: str | None
    #: Infinite where only a run can tell.
    bytes: float
    in_loop: bool


def _reaches(successors, start, goal):
    seen, waiting = set(), list(successors[start])
    while waiting:
        if (block := waiting.pop()) not in seen:
            seen.add(block)
            waiting += successors[block]
    return goal in seen


def copies_in(text):
    """Each `stream.cmd.copy`. At the end of the stream phase, loops are branches between blocks."""
    assert not re.search(r"\bscf\.(for|while)", "".join(f[0] for f in _FUNCTION.finditer(text)))
    copies = []
    for function in _FUNCTION.finditer(text):
        _, *parts = re.split(r"(?m)^  (\^bb\d+).*", f"  ^bb0\n{function[0]}")
        blocks = dict(zip(parts[::2], parts[1::2], strict=True))
        successors = {label: re.findall(r"\^bb\d+", body) for label, body in blocks.items()}
        for label, body in blocks.items():
            in_loop = _reaches(successors, label, label)
            sizes = [int(size) if size else math.inf for size in _COPY.findall(body)]
            copies += [Copy(function[1], size, in_loop) for size in sizes]
    assert len(copies) == text.count("stream.cmd.copy ")
    return copies


def kept_schedule(folder):
    return (folder / "scheduled.mlir").read_text()


def copied_bytes(text):
    return sum(copy.bytes for copy in copies_in(text))
