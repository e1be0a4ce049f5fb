"""The child process that holds IREE's bindings. It is run by path, and imports none of lastuse.

MLIR's verifiers and printers crash on some invalid modules, and cannot be interrupted.
A request is (source, needs a fresh context, printer flags). The answer is the printed module, or
the message and location of the first fault. Without flags, the source is op names, a line each,
and the answer has those that the bindings do not know. `servers.py` describes the protocol.
"""

import marshal
import os
import resource
import signal
import sys
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any, BinaryIO

# MLIR recurses once per level of nesting.
_STACK_BYTES = 120 << 20
# A context keeps every attribute that it has seen.
_BYTES_PER_CONTEXT = 32 << 20


def _new_context(ir: Any) -> Any:
    context = ir.Context()
    context.allow_unregistered_dialects = True
    context.enable_multithreading(False)
    return context


def _answer(answers: BinaryIO, fault: tuple[str, str] | None) -> None:
    answers.write(b"\0" + marshal.dumps(fault))
    answers.flush()


def _print(module: Any, flags: dict[str, bool], answers: BinaryIO) -> None:
    # Given a path, MLIR buffers. Given a file object, it calls Python for each token.
    path = f"/dev/fd/{answers.fileno()}"
    target = {"file": path} if Path(path).exists() else {"file": answers, "binary": True}
    module.operation.print(assume_verified=True, **target, **flags)


def _first_fault(error: Any) -> tuple[str, str]:
    try:
        first = error.error_diagnostics[0]
        return first.message, str(first.location)
    except (AttributeError, IndexError, UnicodeError):
        return "this is not valid MLIR", ""


def serve(requests: BinaryIO, answers: BinaryIO) -> None:
    # The bindings do without NumPy, which is half of their import time.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    try:
        from iree.compiler import ir
    except ImportError as error:
        _answer(answers, (str(error), "import"))
        return
    shared, handled = _new_context(ir), 0
    while requests.peek(1):  # type: ignore[attr-defined]
        source, is_alone, flags = marshal.load(requests)
        if not flags:
            names = source.decode().split("\n")
            answers.write("\n".join(filterfalse(shared.is_registered_operation, names)).encode())
            _answer(answers, None)
            continue
        try:
            module = ir.Module.parse(source, _new_context(ir) if is_alone else shared)
        except (ir.MLIRError, UnicodeError) as error:
            _answer(answers, _first_fault(error))
        else:
            _print(module, flags, answers)
            _answer(answers, None)
            del module
        handled += len(source)
        if handled > _BYTES_PER_CONTEXT:
            shared, handled = _new_context(ir), 0


def main() -> None:
    # The parent ends this process, also when the terminal interrupts both.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.path[:] = sys.argv[1:]
    # Whatever native code prints must not reach the parent as an answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):
        hard_limit = resource.getrlimit(resource.RLIMIT_STACK)[1]
        resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, hard_limit))
    serve(sys.stdin.buffer, answers)
    os._exit(0)


if __name__ == "__main__":
    main()
