"""Turns custom syntax and bytecode into the generic form, and back. It runs no pass."""

import re
import subprocess
from functools import cache
from typing import Any, Protocol

from lastuse.ir.errors import LastuseError, Place

BYTECODE_MAGIC = b"ML\xefR"

_DIAGNOSTIC = re.compile(r"^(?:<stdin>:(\d+):(\d+): )?.*?error: (.*)", re.MULTILINE)
_LONGEST_MESSAGE = 300


class Rejected(Exception):
    """The translator found a fault at this line and column of the text that it was given."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.message, self.line, self.column = message[:_LONGEST_MESSAGE], line, column

    def in_file(self, file: str) -> LastuseError:
        return LastuseError(self.message, Place(file, self.line, self.column))


class Translator(Protocol):
    def to_generic(self, source: bytes, *, aliases: bool = False) -> str:
        """Verify `source` and print it generically, with locations, aliased or in full."""

    def to_custom(self, source: bytes, *, names: bool = False, locations: bool = False) -> str:
        """Verify `source` and print it as usual. With `names`, named locations name the values."""


def choose_translator(syntax_tool: str | None) -> Translator:
    return SyntaxTool(syntax_tool) if syntax_tool else Bindings()


class Bindings:
    """The Python bindings of `iree-base-compiler`."""

    def to_generic(self, source: bytes, *, aliases: bool = False) -> str:
        return self._print(
            source, print_generic_op_form=True, enable_debug_info=True, use_local_scope=not aliases
        )

    def to_custom(self, source: bytes, *, names: bool = False, locations: bool = False) -> str:
        return self._print(source, use_name_loc_as_prefix=names, enable_debug_info=locations)

    def _print(self, source: bytes, **flags: bool) -> str:
        ir = _bindings()
        # A context costs 15 ms, but it renames a resource that it has seen in another module.
        alone = b"dense_resource" in source or source.startswith(BYTECODE_MAGIC)
        try:
            module = ir.Module.parse(source, _new_context() if alone else _shared_context())
        except ir.MLIRError as error:
            first = error.error_diagnostics[0] if error.error_diagnostics else None
            position = re.search(r'":(\d+):(\d+)', str(first.location)) if first else None
            line, column = map(int, position.groups()) if position else (0, 0)
            raise Rejected(first.message if first else error.message, line, column) from None
        text: str = module.operation.get_asm(assume_verified=True, **flags)
        return text


@cache
def _bindings() -> Any:
    from iree.compiler import ir

    return ir


def _new_context() -> Any:
    context = _bindings().Context()
    context.allow_unregistered_dialects = True
    context.enable_multithreading(False)
    return context


_shared_context = cache(_new_context)


class SyntaxTool:
    """The user's own `mlir-opt`."""

    def __init__(self, program: str) -> None:
        self.program = program

    def to_generic(self, source: bytes, *, aliases: bool = False) -> str:
        flags = ["--mlir-print-op-generic", "--mlir-print-debuginfo"]
        return self._run(source, flags if aliases else [*flags, "--mlir-print-local-scope"])

    def to_custom(self, source: bytes, *, names: bool = False, locations: bool = False) -> str:
        flags = ["--mlir-use-nameloc-as-prefix"] * names + ["--mlir-print-debuginfo"] * locations
        return self._run(source, flags)

    def _run(self, source: bytes, flags: list[str]) -> str:
        command = [self.program, "--allow-unregistered-dialect", *flags, "-"]
        try:
            done = subprocess.run(command, input=source, capture_output=True, check=False)
        except OSError as error:
            raise LastuseError(f"cannot run syntax tool {self.program}: {error.strerror}") from None
        if done.returncode:
            found = _DIAGNOSTIC.search(done.stderr.decode(errors="replace"))
            if found is None:
                raise Rejected(f"syntax tool {self.program} ended with status {done.returncode}")
            raise Rejected(found[3], int(found[1] or 0), int(found[2] or 0))
        return done.stdout.decode(errors="replace")
