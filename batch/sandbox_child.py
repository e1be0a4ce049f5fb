"""The script of a `Sandbox`. Requests and answers are pickles: first a job, then lists of units."""

import gc
import os
import pickle
import shutil
import signal
from typing import BinaryIO

from lastuse.batch.job import Runner
from lastuse.support.errors import LastuseError

_runner: Runner | None = None


def answer(request: bytes, _: BinaryIO) -> bytes:
    global _runner
    if _runner:
        gc.collect()
        return pickle.dumps(_runner.outcomes(pickle.loads(request)))
    gc.disable()
    try:
        _runner = Runner(pickle.loads(request))
    except Exception as error:
        is_ours = isinstance(error, LastuseError)
        return pickle.dumps(str(error) if is_ours else f"a worker cannot load the job: {error!r}")
    gc.freeze()
    return pickle.dumps("")


def abandon() -> None:
    shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)
