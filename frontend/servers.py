"""Child processes that hold native code, which may crash and cannot be interrupted.

A server is a script that is given our `sys.path` as its arguments. It reads marshalled requests.
Each answer is text, a NUL, and then marshalled either None or the two strings of a fault.
"""

import atexit
import marshal
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

Fault = tuple[str, str]

_CHUNK = 1 << 20


class ServerDied(Exception):
    """`status` is as `subprocess` gives it."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


def describe_status(status: int) -> str:
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"


class Server:
    """Started when it is first needed. One serves a whole process, and ends with it."""

    def __init__(self, script: Path) -> None:
        self._script = script
        self._forget()
        atexit.register(self.stop)
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        """A forked process must not talk to its parent's server."""
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def start(self) -> subprocess.Popen[bytes]:
        """Start the server without waiting for it, so that its imports overlap with ours."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._process = subprocess.Popen(
                    [sys.executable, "-S", "-P", self._script, *map(str, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            return self._process

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            with suppress(BrokenPipeError), process:
                pass
            process.wait()

    def ask(self, request: Any) -> bytearray | Fault:
        """Return the text of the answer, or its fault. Any exception here ends the server."""
        with self._lock:
            try:
                return _exchange(self.start(), marshal.dumps(request))
            except BaseException:
                self.stop()
                raise


def _exchange(process: subprocess.Popen[bytes], request: bytes) -> bytearray | Fault:
    requests, answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
    with suppress(BrokenPipeError):
        requests.write(request)
        requests.flush()
    received, end = bytearray(), -1
    while chunk := os.read(answers.fileno(), _CHUNK):
        received += chunk
        if end < 0:
            end = received.find(0, len(received) - len(chunk))
        if end >= 0:
            with suppress(EOFError):
                fault = marshal.loads(received[end + 1 :])
                del received[end:]
                return cast(Fault | None, fault) or received
    raise ServerDied(process.wait())


BINDINGS = Server(Path(__file__).with_name("bindings_server.py"))
