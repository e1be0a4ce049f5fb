"""Calls a compiled module several times on the same buffers, and notes all that a caller can see.

It does so in a process of its own: a module may crash, and an allocator counts for a whole process.
"""

import pickle
import subprocess
import sys
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lastuse.compiler.runtime import LoadedModule, Parameters
from lastuse.support.errors import LastuseError
from lastuse.support.servers import describe_status

#: State shows in the second call, and what the second call did to it in the third.
CALLS = 3


class Call(NamedTuple):
    results: list[NDArray[Any]]
    #: What each argument holds afterwards.
    arguments: list[NDArray[Any]]


class Trial(NamedTuple):
    calls: list[Call]
    #: Of the quickest call.
    seconds: float
    #: Of the device's allocator, arguments and start-up included.
    peak_bytes: int


@dataclass(frozen=True)
class Plan:
    entry: str
    inputs: list[NDArray[Any]]
    #: The arguments that are scalars, not buffers.
    scalars: Collection[int]
    #: The arguments whose contents a call may spoil. Each call gets new ones.
    donated: Collection[int]
    device: str
    parameters: Parameters | None

    def run(self, module: Path) -> Trial:
        """Raises LastuseError if the module fails."""
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((self, module)),
            capture_output=True,
            check=False,
        )
        if done.returncode < 0:
            raise LastuseError(f"it crashes ({describe_status(done.returncode)})")
        if done.returncode:
            raise LastuseError(done.stderr.decode(errors="replace").strip().splitlines()[-1][:400])
        trial: Trial = pickle.loads(module.with_suffix(".trial").read_bytes())
        return trial

    def run_here(self, module: Path) -> Trial:
        loaded = LoadedModule(module.read_bytes(), self.entry, {}, self.device, self.parameters)
        arguments: list[Any] = [None] * len(self.inputs)
        calls, seconds = list[Call](), []
        for _ in range(CALLS):
            for index, given in enumerate(self.inputs):
                if index in self.scalars:
                    arguments[index] = given.item()
                elif index in self.donated or not calls:
                    arguments[index] = None
                    arguments[index] = loaded.to_device(given)
            start = time.perf_counter()
            returned = loaded(*arguments, to_host=False)
            seconds.append(time.perf_counter() - start)
            listed = (
                returned if isinstance(returned, tuple) else [returned] * (returned is not None)
            )
            calls.append(Call(_on_host(listed), _on_host(arguments)))
            del returned, listed
        return Trial(calls, min(seconds), loaded.device.allocator.statistics["device_bytes_peak"])


def _on_host(values: Collection[Any]) -> list[NDArray[Any]]:
    return [np.array(value.to_host() if hasattr(value, "to_host") else value) for value in values]


if __name__ == "__main__":
    plan, path = pickle.loads(sys.stdin.buffer.read())
    try:
        path.with_suffix(".trial").write_bytes(pickle.dumps(plan.run_here(path)))
    except Exception as error:
        sys.exit(" ".join(str(error).split()))
