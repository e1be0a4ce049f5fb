"""The program of every child process. It is run by path, and imports none of lastuse.

Its arguments are a script and the parent's `sys.path`. The script defines `answer(request, text)`,
which may write text without a NUL to the binary stream `text`, and returns a value. It may also
define `abandon()`, which is called if the parent goes away.

A request is a marshalled value. Its answer is that text, a NUL, and the marshalled value.
"""

import marshal
import os
import resource
import select
import signal
import sys
from _thread import start_new_thread
from importlib.machinery import SourceFileLoader
from types import ModuleType


def _end_with_parent(script: ModuleType) -> None:
    """Our input closes when the parent ends, however it does and whatever we are busy with."""
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    hang_up.poll()
    _end(script)


def _end(script: ModuleType) -> None:
    getattr(script, "abandon", lambda: None)()
    os._exit(0)


def main() -> None:
    # The parent ends this process, also when the terminal interrupts both.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    del sys.argv[0]
    sys.path[:] = sys.argv[1:]
    script = ModuleType("__main__")
    script.__file__ = sys.argv[0]
    SourceFileLoader(script.__name__, script.__file__).exec_module(script)
    # Whatever native code prints must not reach the parent as an answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    start_new_thread(_end_with_parent, (script,))
    try:
        while True:
            value = script.answer(marshal.load(sys.stdin.buffer), answers)
            answers.writelines([b"\0", marshal.dumps(value)])
            answers.flush()
    except (EOFError, BrokenPipeError):
        _end(script)


if __name__ == "__main__":
    main()
