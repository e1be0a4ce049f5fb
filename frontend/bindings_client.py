"""Starts `bindings_server`, talks to it, and ends it. One server serves a whole process."""

import atexit
import marshal
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

Fault = tuple[str, str]

_CHUNK = 1 << 20


class ServerDied(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


class _Server:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A forked process must not talk to its parent's server."""
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def start(self) -> subprocess.Popen[bytes]:
        """Start the server without waiting for it, so that its imports overlap with ours."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                script = Path(__file__).with_name("bindings_server.py")
                self._process = subprocess.Popen(
                    [sys.executable, "-S", "-P", script, *map(str, sys.path)],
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

    def ask(self, source: bytes, is_alone: bool, flags: dict[str, bool]) -> bytearray | Fault:
        """Return `source` as printed with `flags`, or the message and location of its fault."""
        with self._lock:
            try:
                return _exchange(self.start(), marshal.dumps((source, is_alone, flags)))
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


SERVER = _Server()
atexit.register(SERVER.stop)
os.register_at_fork(after_in_child=SERVER.forget)
