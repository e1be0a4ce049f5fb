"""`lastuse opt`."""

from collections.abc import Iterable, Iterator
from typing import Unpack, overload

from lastuse._session import Options, Passes, Source, open_session, pass_list
from lastuse.analysis.solver import Solver
from lastuse.frontend.files import PathName
from lastuse.frontend.units import CASE_SEPARATOR
from lastuse.frontend.writer import write_module
from lastuse.ir.module import Module
from lastuse.rewrite.pipeline import run_passes

_Pieces = Iterable[bytes | memoryview]


@overload
def optimize(
    source: Source,
    *,
    output: None = None,
    passes: Passes = None,
    generic: bool = False,
    print_locations: bool = False,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> str: ...
@overload
def optimize(
    source: Source,
    *,
    output: PathName,
    passes: Passes = None,
    generic: bool = False,
    print_locations: bool = False,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> None: ...
def optimize(
    source: Source,
    *,
    output: PathName | None = None,
    passes: Passes = None,
    generic: bool = False,
    print_locations: bool = False,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> str | None:
    """Run `passes` on a program, and return its MLIR text, or write that to `output`.

    Without `passes`, the level of the IR chooses them. `options` are those of `Options`.
    """
    chosen = pass_list(passes)

    def rewrite(module: Module, solver: Solver) -> _Pieces:
        run_passes(module, solver, chosen)
        tool = options.get("syntax_tool")
        return write_module(module, tool, solver.timer, generic=generic, locations=print_locations)

    with open_session(split_input_file, **options) as session:
        pieces = _joined(session.each_case(source, rewrite))
        if output is None:
            return b"".join(pieces).decode()
        session.write(output, pieces)
        return None


def _joined(cases: list[_Pieces | None]) -> Iterator[bytes | memoryview]:
    for number, pieces in enumerate(cases):
        if number:
            yield b"\n" + CASE_SEPARATOR
        yield from pieces or ()
