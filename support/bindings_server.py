"""The script of the child process that holds IREE's bindings. It imports none of lastuse.

MLIR's verifiers and printers crash on some invalid modules, and cannot be interrupted.
A request is (source, needs a fresh context, printer flags). The answer is the printed module, or
the message and location of the first fault. Without flags, the source is op names, a line each,
and the answer has those that the bindings do not know. `serving.py` describes the protocol.
"""

import resource
import sys
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any, BinaryIO

Request = tuple[bytes, bool, dict[str, bool]]
Fault = tuple[str, str]

# MLIR recurses once per level of nesting.
_STACK_BYTES = 120 << 20
# A context keeps every attribute that it has seen.
_BYTES_PER_CONTEXT = 32 << 20


class _Bindings:
    def __init__(self) -> None:
        with suppress(ValueError, OSError):
            hard_limit = resource.getrlimit(resource.RLIMIT_STACK)[1]
            resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, hard_limit))
        # The bindings do without NumPy, which is half of their import time.
        sys.modules["numpy"] = None  # type: ignore[assignment]
        self._missing = ""
        try:
            from iree.compiler import ir
        except ImportError as error:
            self._missing = str(error)
        else:
            self._ir: Any = ir
            self._shared, self._handled = self._new_context(), 0

    def _new_context(self) -> Any:
        context = self._ir.Context()
        context.allow_unregistered_dialects = True
        context.enable_multithreading(False)
        return context

    def answer(self, request: Request, text: BinaryIO) -> Fault | None:
        source, is_alone, flags = request
        if self._missing:
            return self._missing, "import"
        if not flags:
            unknown = filterfalse(self._shared.is_registered_operation, source.decode().split("\n"))
            text.write("\n".join(unknown).encode())
            return None
        context = self._new_context() if is_alone else self._shared
        self._handled += len(source)
        if self._handled > _BYTES_PER_CONTEXT:
            self._shared, self._handled = self._new_context(), 0
        try:
            module = self._ir.Module.parse(source, context)
        except (self._ir.MLIRError, UnicodeError) as error:
            return _first_fault(error)
        _print(module, flags, text)
        return None


def _print(module: Any, flags: dict[str, bool], text: BinaryIO) -> None:
    # Given a path, MLIR buffers. Given a file object, it calls Python for each token.
    path = f"/dev/fd/{text.fileno()}"
    target = {"file": path} if Path(path).exists() else {"file": text, "binary": True}
    module.operation.print(assume_verified=True, **target, **flags)


def _first_fault(error: Any) -> Fault:
    try:
        first = error.error_diagnostics[0]
        return first.message, str(first.location)
    except (AttributeError, IndexError, UnicodeError):
        return "this is not valid MLIR", ""


if __name__ == "__main__":
    answer = _Bindings().answer
