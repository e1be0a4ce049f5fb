"""The child process that holds clingo. It is run by path, and imports none of lastuse.

Nothing can interrupt clingo's grounder, and it never frees a symbol. A process can be ended.
A request is a list of program texts, and the answer is the shown atoms of their one model.
`frontend/servers.py` describes the protocol.
"""

import marshal
import os
import signal
import sys
import threading
from typing import BinaryIO


def _model(texts: list[str]) -> str:
    import clingo

    control = clingo.Control(["--warn=none"])
    while texts:
        control.add(texts.pop(0))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        # One tuple prints five times as fast as its symbols do one by one.
        return str(clingo.Tuple_(next(iter(models)).symbols(shown=True)))


def _answer(texts: list[str], answers: BinaryIO) -> None:
    fault = None
    try:
        answers.write(_model(texts).encode())
    except Exception as error:
        fault = str(error), type(error).__name__
    answers.write(b"\0" + marshal.dumps(fault))
    answers.flush()


def main() -> None:
    # The parent ends this process, also when the terminal interrupts both.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.path[:] = sys.argv[1:]
    # Now, while the parent is still reading the program.
    import clingo  # noqa: F401

    answers = os.fdopen(1, "wb")
    # This thread only listens, so that it notices at once if the parent is killed.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        request = marshal.load(sys.stdin.buffer)
        threading.Thread(target=_answer, args=[request, answers], daemon=True).start()
    os._exit(0)


if __name__ == "__main__":
    main()
