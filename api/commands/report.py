"""`lastuse report`."""

import os
from pathlib import Path
from typing import Unpack, overload

from lastuse.explanations.passes.survey import Survey
from lastuse.frontend.files import STANDARD_STREAM, PathName, write_file
from lastuse.rewrite.pipeline import run_passes
from lastuse.session.program import Options, Passes, Source, open_session, pass_list
from lastuse.support.errors import LastuseError, Place


@overload
def report(
    source: Source,
    *,
    output: None = None,
    passes: Passes = None,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> str: ...
@overload
def report(
    source: Source,
    *,
    output: PathName,
    passes: Passes = None,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> None: ...
def report(
    source: Source,
    *,
    output: PathName | None = None,
    passes: Passes = None,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> str | None:
    """Return one self-contained HTML page, or write it to `output`.

    `source` is a program, which is optimised as by `explain`, or a folder that `analyze_corpus`
    or `compare` wrote, which takes no other option.
    """
    path = source if isinstance(source, str | os.PathLike) and source != STANDARD_STREAM else None
    if path is not None and Path(path).is_dir():
        if options or passes is not None or split_input_file:
            message = "a result folder is shown as it is, and takes no option but the output"
            raise LastuseError(message, Place(os.fspath(path)))
        page = _folder_page(path)
    else:
        if path and output and Path(output).resolve() == Path(path).resolve():
            raise LastuseError("the page would overwrite the program", Place(os.fspath(output)))
        page = _program_page(source, pass_list(passes), split_input_file, options)
    if output is None:
        return page
    write_file(output, [page.encode()])
    return None


def _folder_page(path: PathName) -> str:
    from lastuse.commands.corpus import open_results
    from lastuse.explanations.report.folder import folder_page

    return folder_page(open_results(path))


def _program_page(source: Source, passes: list[str] | None, split: bool, options: Options) -> str:
    from lastuse.explanations.report.program import gather, program_page

    with open_session(split, **options) as session:
        cases = session.each_case(
            source, lambda module, solver: gather(Survey(module, solver, run_passes, passes))
        )
        session.raise_errors()
        with session.timer.phase("print"):
            return program_page([case for case in cases if case])
