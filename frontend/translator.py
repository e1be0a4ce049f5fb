"""Turns custom syntax and bytecode into the generic form, and back. It runs no pass."""

import re
import subprocess
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from lastuse.support.errors import LastuseError, Place
from lastuse.support.servers import BINDINGS, ServerDied, describe_memory_limit, describe_status

BYTECODE_MAGIC = b"ML\xefR"

_DIAGNOSTIC = re.compile(r"^(?:<stdin>:(\d+):(\d+): )?.*?error: (.*)", re.MULTILINE)
_DATA = re.compile(r'(?<=dense<)(?:"0x|\[)[^>]{24,}|(?<=0x)[0-9A-Fa-f]{24,}')
_LONGEST_MESSAGE = 300
#: The server keeps the memory that it needed, many times that of the text. Past this, it is ended.
_LARGE_TEXT = 32 << 20
_NO_VERIFIER = (
    "--mlir-very-unsafe-disable-verifier-on-parsing",
    "--verify-each=false",
    "--mlir-print-assume-verified",
)


class Rejected(Exception):
    """The translator found a fault at this line and column of the text that it was given."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        brief = _DATA.sub("...", message.partition("\n")[0])
        brief = brief[:_LONGEST_MESSAGE] + "..." * (len(brief) > _LONGEST_MESSAGE)
        self.message = "".join(each if each.isprintable() else "?" for each in brief)
        self.line, self.column = line, column

    def in_file(self, file: str, advice: str = "") -> LastuseError:
        return LastuseError(self.message + advice, Place(file, self.line, self.column))


class Crashed(Rejected):
    """The translator ended without saying why."""

    def __init__(self, status: int) -> None:
        cause = describe_status(status)
        limit = describe_memory_limit()
        guess = f"is invalid or too large{limit}" if limit else "is likely invalid"
        super().__init__(f"MLIR crashed on this module ({cause}), which {guess}")


class Unavailable(Rejected):
    """The bindings are not installed."""


class Translator(Protocol):
    def to_generic(self, source: bytes, *, aliases: bool = False) -> str:
        """Verify `source` and print it generically, with locations, aliased or in full."""

    def to_custom(self, source: bytes, *, names: bool = False, locations: bool = False) -> str:
        """Verify `source` and print it as usual. With `names`, named locations name the values."""

    def unknown_ops(self, names: set[str]) -> set[str]:
        """Those of `names` that the translator is known not to have."""

    def without_verifier(self) -> "Translator":
        """The same translator, for a function whose module is missing."""


def choose_translator(syntax_tool: str | None) -> Translator:
    return SyntaxTool(syntax_tool) if syntax_tool else Bindings()


class Bindings:
    """The Python bindings of `iree-base-compiler`, in a child process."""

    def to_generic(self, source: bytes, *, aliases: bool = False) -> str:
        return self._print(
            source, print_generic_op_form=True, enable_debug_info=True, use_local_scope=not aliases
        )

    def to_custom(self, source: bytes, *, names: bool = False, locations: bool = False) -> str:
        return self._print(source, use_name_loc_as_prefix=names, enable_debug_info=locations)

    def unknown_ops(self, names: set[str]) -> set[str]:
        return names.intersection(self._print("\n".join(names).encode()).split("\n"))

    def without_verifier(self) -> Translator:
        # The bindings always verify, but the `iree-opt` that comes with them need not.
        package = find_spec("iree")
        folders = package.submodule_search_locations if package else None
        tools = (Path(folder, "compiler", "_mlir_libs", "iree-opt") for folder in folders or ())
        return SyntaxTool(str(next(filter(Path.exists, tools), "iree-opt")), _NO_VERIFIER)

    def _print(self, source: bytes, **flags: bool) -> str:
        # A context costs 15 ms, but it renames a resource that it has seen in another module.
        is_alone = b"dense_resource" in source or source.startswith(BYTECODE_MAGIC)
        try:
            answer = BINDINGS.ask((source, is_alone, flags))
        except ServerDied as death:
            raise Crashed(death.status) from None
        if isinstance(answer, bytearray) and len(answer) > _LARGE_TEXT:
            BINDINGS.stop()
        if isinstance(answer, bytearray):
            return answer.decode(errors="replace")
        message, location = answer
        if location == "import":
            raise Unavailable(f"custom syntax needs iree-base-compiler or --syntax-tool: {message}")
        position = re.search(r'"-":(\d+):(\d+)', location)
        raise Rejected(message, *map(int, position.groups() if position else ()))


class SyntaxTool:
    """The user's own `mlir-opt`."""

    def __init__(self, program: str, flags: tuple[str, ...] = ()) -> None:
        self.program, self.flags = program, flags

    def to_generic(self, source: bytes, *, aliases: bool = False) -> str:
        flags = ["--mlir-print-op-generic", "--mlir-print-debuginfo"]
        return self._run(source, flags if aliases else [*flags, "--mlir-print-local-scope"])

    def to_custom(self, source: bytes, *, names: bool = False, locations: bool = False) -> str:
        flags = ["--mlir-use-nameloc-as-prefix"] * names + ["--mlir-print-debuginfo"] * locations
        return self._run(source, flags)

    def unknown_ops(self, names: set[str]) -> set[str]:
        return set()

    def without_verifier(self) -> Translator:
        return SyntaxTool(self.program, _NO_VERIFIER)

    def _run(self, source: bytes, flags: list[str]) -> str:
        command = [self.program, "--allow-unregistered-dialect", *self.flags, *flags, "-"]
        try:
            done = subprocess.run(command, input=source, capture_output=True, check=False)
        except OSError as error:
            raise LastuseError(f"cannot run syntax tool {self.program}: {error.strerror}") from None
        if found := done.returncode and _DIAGNOSTIC.search(done.stderr.decode(errors="replace")):
            raise Rejected(found[3], int(found[1] or 0), int(found[2] or 0))
        if done.returncode < 0:
            raise Crashed(done.returncode)
        if done.returncode or b"module" not in done.stdout:
            outcome = f"ended with status {done.returncode} and printed no module"
            raise LastuseError(f"syntax tool {self.program} {outcome}; it must work like mlir-opt")
        return done.stdout.decode(errors="replace")
