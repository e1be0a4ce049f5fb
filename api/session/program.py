"""What every public function does first and last: options, input, solver, errors and timing."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, TypedDict, TypeVar, Unpack

from lastuse.analysis.solver import Solver
from lastuse.datalog.engines import load_rules, resolve_engine, warm_up
from lastuse.frontend import files
from lastuse.frontend.entry import with_entry
from lastuse.frontend.files import PathName
from lastuse.frontend.nesting import NestingLimits
from lastuse.frontend.op_files import load_descriptions
from lastuse.frontend.reader import read_module
from lastuse.frontend.settings import Settings
from lastuse.frontend.units import Unit, select_units
from lastuse.frontend.verifier import blaming_input
from lastuse.ir.module import Module
from lastuse.rewrite.pipeline import check_passes
from lastuse.support.errors import LastuseError
from lastuse.support.timing import Timer

#: A path, "-" for standard input, the bytes of a file, or an open file such as `io.StringIO`.
Source = PathName | bytes | IO[str] | IO[bytes]
Passes = str | Sequence[str] | None

T = TypeVar("T")


class Options(TypedDict, total=False):
    """The keyword arguments of every function that reads a program. Each is also a flag."""

    engine: str
    variant: str
    rules: PathName | Sequence[PathName]
    ops: PathName | Sequence[PathName]
    entry: str | None
    donate: Sequence[int]
    distinct_arguments: bool
    max_inlined_constant_bytes: int | None
    syntax_tool: str | None
    dump: int | None
    max_file_size: int
    max_nesting: int
    max_bracket_nesting: int
    timing: bool


class BadCases(LastuseError):
    """The errors of the cases of a split file, a line each."""

    def __init__(self, errors: Sequence[LastuseError], completed: Sequence[Any]) -> None:
        super().__init__(errors[0].message, errors[0].place)
        self.errors = errors
        #: Whether the checker has rejected them all, so that none is bad input.
        self.is_finding = all(getattr(error, "is_finding", False) for error in errors)
        #: What each of the good cases gave.
        self.completed = completed

    def __reduce__(self) -> tuple[Any, ...]:
        return BadCases, (self.errors, ())

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


class Session:
    """One call of a public function. Make it with `open_session`."""

    #: Gives the program that `each_case` is at, as its file has it.
    read_again: Callable[[], Module]

    def __init__(self, options: Options, split: bool) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self.options, self.split = options, split
        self.timer = Timer()
        self.errors: list[LastuseError] = []
        self._completed: list[Any] = []
        self.engine = resolve_engine(options.get("engine", "auto"))
        warm_up(self.engine)
        self.descriptions = load_descriptions(_paths(options.get("ops")))
        paths = _paths(options.get("rules"))
        with self.timer.phase("load rules"):
            self.rules = load_rules(options.get("variant", "default"), list(map(Path, paths)))

    def each_case(
        self, source: Source, work: Callable[[Module, Solver], T], *, needs_entry: bool = False
    ) -> list[T | None]:
        """Read each program of `source`, and give it to `work`.

        In a split file, a bad case gives None, and its error is raised when the session ends.
        """
        with self.timer.phase("parse"):
            data, name = files.read_source(
                source, self.options.get("max_file_size", files.MAX_FILE_SIZE)
            )
            units = select_units(data, name, split=self.split, dump=self.options.get("dump"))
        outcomes: list[T | None] = []
        for unit in units:
            try:
                self.read_again = partial(self._read, unit, name)
                module = self.read_again()
                with blaming_input(module):
                    outcomes.append(work(module, self.entry_solver(module, needs_entry)))
            except LastuseError as error:
                if len(units) == 1:
                    raise
                self.errors.append(error)
                outcomes.append(None)
        self._completed = [outcome for outcome in outcomes if outcome is not None]
        return outcomes

    def write(self, output: PathName, pieces: Iterable[bytes | memoryview]) -> None:
        """Write the output. If a case was bad, the others may go to stdout but to no file."""
        if output == files.STANDARD_STREAM or not self.errors:
            with self.timer.phase("print"):
                files.write_file(output, pieces)

    def raise_errors(self) -> None:
        if self.errors:
            raise BadCases(self.errors, self._completed)

    def _read(self, unit: Unit, name: str) -> Module:
        tool = self.options.get("syntax_tool")
        limits = NestingLimits(
            self.options.get("max_nesting", NestingLimits().regions),
            self.options.get("max_bracket_nesting", NestingLimits().brackets),
        )
        return read_module(
            unit.data, name, tool, self.timer, first_line=unit.first_line, limits=limits
        )

    def entry_solver(self, module: Module, needs_entry: bool = True) -> Solver:
        solver, name = self.solver(), self.options.get("entry")
        if needs_entry or solver.settings.donate or name is not None:
            solver.settings = with_entry(solver.settings, module, name)
        return solver

    def solver(self) -> Solver:
        """With the default entry function."""
        options = self.options
        settings = Settings(
            donate=tuple(sorted(set(options.get("donate", ())))),
            distinct_arguments=options.get("distinct_arguments", False),
            max_inlined_constant_bytes=options.get(
                "max_inlined_constant_bytes", Settings.max_inlined_constant_bytes
            ),
            ops=self.descriptions,
        )
        return Solver(self.rules, self.engine, settings, self.timer)


@contextmanager
def open_session(split_input_file: bool = False, **options: Unpack[Options]) -> Iterator[Session]:
    """Check the options, and yield a session. At its end, report timing and bad cases."""
    # The IR is millions of objects that all stay alive, so looking for garbage is wasted time.
    with collector(enabled=False):
        session = Session(options, split_input_file)
        yield session
        if options.get("timing"):
            _print_timing(session.timer)
        session.raise_errors()


@contextmanager
def collector(*, enabled: bool) -> Iterator[None]:
    """Switch the garbage collector on or off for a while."""
    restore = gc.enable if gc.isenabled() else gc.disable
    (gc.enable if enabled else gc.disable)()
    try:
        yield
    finally:
        restore()


def pass_list(passes: Passes) -> list[str] | None:
    """Check the names of passes, given as a list or with commas. None means the defaults."""
    if passes is None:
        return None
    listed = passes.split(",") if isinstance(passes, str) else passes
    names = [name.strip() for name in listed if name.strip()]
    check_passes(names)
    return names


def _paths(given: PathName | Sequence[PathName] | None) -> Sequence[PathName]:
    if not given:
        return ()
    return [given] if isinstance(given, str | os.PathLike) else given


def _print_timing(timer: Timer) -> None:
    for phase, seconds in {**timer.seconds, "total": sum(timer.seconds.values())}.items():
        print(f"{phase:<12}{seconds:9.3f} s", file=sys.stderr)
