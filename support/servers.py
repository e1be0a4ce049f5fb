"""Child processes for work that may crash or cannot be interrupted. `serving` has the protocol."""

import atexit
import marshal
import os
import resource
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, cast

Fault = tuple[str, str]

_PROGRAM = Path(__file__).with_name("serving.py")
_BUFFER_BYTES = 1 << 16
_WATCH_SECONDS = 0.05


class ServerDied(Exception):
    """`status` is as `subprocess` gives it."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


def describe_status(status: int) -> str:
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"


def describe_memory_limit() -> str:
    """What to add to a message about a death, or a lack of memory, that a limit may explain."""
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return "" if limit == resource.RLIM_INFINITY else f"; `ulimit -v` allows {limit:,} bytes"


class Child(subprocess.Popen[bytes]):
    """A process that runs `script`. Without `site` it starts sooner, but may not find lastuse."""

    def __init__(self, script: Path, *, site: bool = False, **options: Any) -> None:
        python = [sys.executable, "-P"] if site else [sys.executable, "-P", "-S"]
        options.setdefault("stderr", subprocess.DEVNULL)
        super().__init__(
            [*python, _PROGRAM, script, *filter(None, map(str, sys.path))],
            bufsize=_BUFFER_BYTES,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **options,
        )

    def ask(self, request: Any, watch: Callable[[], None] | None = None) -> tuple[bytearray, Any]:
        """Return the text and the value of the answer. Until it begins, `watch` is called often."""
        requests, answers = cast(IO[bytes], self.stdin), cast(BufferedReader, self.stdout)
        with suppress(BrokenPipeError):
            requests.write(marshal.dumps(request))
            requests.flush()
        if watch:
            begun = select.poll()
            begun.register(answers, select.POLLIN)
            while not begun.poll(1000 * _WATCH_SECONDS):
                watch()
        text = bytearray()
        while (ahead := answers.peek()) and ahead[0]:
            text += answers.read(len(ahead.partition(b"\0")[0]))
        with suppress(EOFError):
            answers.read(1)
            return text, marshal.load(answers)
        raise ServerDied(self.wait())

    def close(self) -> None:
        self.kill()
        with suppress(BrokenPipeError), self:
            pass
        self.wait()


class Server:
    """A child that is started when it is first needed, serves a whole process, and ends with it.

    The value of its answers is None or a `Fault`.
    """

    def __init__(self, script: Path) -> None:
        self._script = script
        self._forget()
        atexit.register(self.stop)
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        """A forked process must not talk to its parent's server."""
        self._child: Child | None = None
        self._lock = threading.RLock()

    def start(self) -> Child:
        """Start the server without waiting for it, so that its imports overlap with ours."""
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self.stop()
                self._child = Child(self._script)
            return self._child

    def stop(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.close()

    def ask(self, request: Any) -> bytearray | Fault:
        """Return the text of the answer, or its fault. Any exception here ends the server."""
        with self._lock:
            try:
                text, fault = self.start().ask(request)
            except BaseException:
                self.stop()
                raise
            return cast(Fault | None, fault) or text


BINDINGS = Server(Path(__file__).with_name("bindings_server.py"))
