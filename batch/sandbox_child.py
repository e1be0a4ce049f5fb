"""The program that a `Sandbox` runs. Its argument is the descriptor of the channel."""

import gc
import os
import pickle
import resource
import shutil
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from lastuse.batch.job import Runner
from lastuse.ir.errors import LastuseError


def _serve(channel: Connection) -> None:
    gc.disable()
    job = channel.recv()
    try:
        runner = Runner(pickle.loads(job))
    except Exception as error:
        is_ours = isinstance(error, LastuseError)
        channel.send(str(error) if is_ours else f"a worker cannot load the job: {error!r}")
        return
    gc.freeze()
    channel.send("")
    while True:
        channel.send(runner.outcomes(channel.recv()))
        gc.collect()


def _end_with_parent(scratch: str) -> None:
    os.read(0, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    watcher = threading.Thread(target=_end_with_parent, args=[os.environ["TMPDIR"]], daemon=True)
    watcher.start()
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
    watcher.join()


if __name__ == "__main__":
    main()
