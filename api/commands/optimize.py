"""`lastuse opt`."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Unpack, overload

from lastuse.analysis.donations import warn_of_unused
from lastuse.analysis.solver import Solver
from lastuse.explanations.passes.hazards import Rejected, Verification, warning_text
from lastuse.frontend.files import PathName
from lastuse.frontend.units import CASE_SEPARATOR
from lastuse.frontend.writer import write_module
from lastuse.ir.module import Module
from lastuse.rewrite.pipeline import chosen_passes, run_certified, run_passes
from lastuse.session.program import Options, Passes, Source, open_session, pass_list

_Pieces = Iterable[bytes | memoryview]
_PLACING = {"elide-copies", "bufferize"}


@overload
def optimize(
    source: Source,
    *,
    output: None = None,
    passes: Passes = None,
    generic: bool = False,
    print_locations: bool = False,
    verify: bool = True,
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
    verify: bool = True,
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
    verify: bool = True,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> str | None:
    """Run `passes` on a program, and return its MLIR text, or write that to `output`.

    Without `passes`, the level of the IR chooses them. `options` are those of `Options`.
    With `verify`, the checker certifies the result. A hazard that the passes have brought about
    raises `Rejected`. One that the input has too, or any under the variant `original`, is a
    warning, and so is a place that cannot be certified.
    """
    chosen = pass_list(passes)

    def rewrite(module: Module, solver: Solver) -> _Pieces:
        places_copies = options.get("donate") and _PLACING & set(chosen_passes(module, chosen))
        if not verify:
            run_passes(module, solver, chosen)
        elif verdict := run_certified(module, solver, chosen, session.read_again):
            _heed(*verdict, is_lenient=options.get("variant") == "original")
        if places_copies:
            warn_of_unused(module, solver, {solver.settings.entry: solver.settings.donate})
        tool = options.get("syntax_tool")
        return write_module(module, tool, solver.timer, generic=generic, locations=print_locations)

    with open_session(split_input_file, **options) as session:
        pieces = _joined(session.each_case(source, rewrite))
        if output is None:
            return b"".join(pieces).decode()
        session.write(output, pieces)
        return None


def _heed(introduced: Verification, doubts: Verification, *, is_lenient: bool) -> None:
    if not introduced and not is_lenient:
        raise Rejected(introduced)
    for found, lead in ((introduced, "the result has"), (doubts, "the input already has")):
        if text := warning_text(found, lead):
            warnings.warn(text, stacklevel=5)


def _joined(cases: list[_Pieces | None]) -> Iterator[bytes | memoryview]:
    for number, pieces in enumerate(cases):
        if number:
            yield b"\n" + CASE_SEPARATOR
        yield from pieces or ()
