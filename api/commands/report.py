"""`lastuse report`."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, overload

import lastuse
from lastuse.analysis.solver import Solver
from lastuse.datalog.engines import resolve_engine
from lastuse.explanations.passes.survey import Survey
from lastuse.frontend.files import STANDARD_STREAM, PathName, write_file
from lastuse.ir.module import Module
from lastuse.rewrite.pipeline import chosen_passes, run_passes
from lastuse.session.arrays import Inputs
from lastuse.session.models import Model, classify, refuse_model_options
from lastuse.session.program import Options, Passes, Source, open_session, pass_list
from lastuse.support.errors import LastuseError, Place

if TYPE_CHECKING:
    from lastuse.explanations.compiled.inspection import Inspection


@overload
def report(
    source: Model,
    *,
    output: None = None,
    passes: Passes = None,
    split_input_file: bool = False,
    compiled: bool = False,
    flags: str | Sequence[str] = (),
    inputs: Inputs | None = None,
    advise: bool = True,
    **options: Unpack[Options],
) -> str: ...
@overload
def report(
    source: Model,
    *,
    output: PathName,
    passes: Passes = None,
    split_input_file: bool = False,
    compiled: bool = False,
    flags: str | Sequence[str] = (),
    inputs: Inputs | None = None,
    advise: bool = True,
    **options: Unpack[Options],
) -> None: ...
def report(
    source: Model,
    *,
    output: PathName | None = None,
    passes: Passes = None,
    split_input_file: bool = False,
    compiled: bool = False,
    flags: str | Sequence[str] = (),
    inputs: Inputs | None = None,
    advise: bool = True,
    **options: Unpack[Options],
) -> str | None:
    """Return one self-contained HTML page, or write it to `output`.

    `source` is a program or a model, which is described as by `explain`, or a folder that
    `analyze_corpus` or `compare` wrote, which takes no other option. With `passes` or
    `split_input_file`, any file is taken as a program.
    """
    path = source if isinstance(source, str | os.PathLike) and source != STANDARD_STREAM else None
    is_for_passes = passes is not None or split_input_file
    if path is not None and Path(path).is_dir():
        if options or is_for_passes or compiled or flags or inputs is not None or not advise:
            message = "a result folder is shown as it is, and takes no option but the output"
            raise LastuseError(message, Place(os.fspath(path)))
        return _deliver(_folder_page(path), output)
    if path and output and Path(output).resolve() == Path(path).resolve():
        raise LastuseError("the page would overwrite the program", Place(os.fspath(output)))
    chosen = pass_list(passes)
    source, is_model = classify(source, options, is_for_passes)
    if is_model or compiled:
        if is_for_passes:
            raise LastuseError("--passes and --split-input-file do not apply to a compiled model")
        return _deliver(_model_page(source, compiled, flags, inputs, advise, options), output)
    refuse_model_options(flags)
    if inputs is not None:
        raise LastuseError("--inputs applies only to a model, or with --compiled")
    return _deliver(_program_page(source, chosen, split_input_file, options), output)


def _deliver(page: str, output: PathName | None) -> str | None:
    if output is None:
        return page
    write_file(output, [page.encode()])
    return None


def _folder_page(path: PathName) -> str:
    from lastuse.commands.corpus import open_results
    from lastuse.explanations.report.folder import folder_page

    return folder_page(open_results(path))


def _program_page(source: Source, passes: list[str] | None, split: bool, options: Options) -> str:
    from lastuse.explanations.report.program import Case, gather, program_page

    ran: dict[str, None] = {}

    def survey(module: Module, solver: Solver) -> Case:
        ran[",".join(chosen_passes(module, passes))] = None
        return gather(Survey(module, solver, run_passes, passes))

    with open_session(split, **options) as session:
        cases = session.each_case(source, survey)
        session.raise_errors()
        made_with = _made_with(options, split_input_file=split)
        made_with += [f"--passes {shlex.quote(names)}" for names in ran]
        with session.timer.phase("print"):
            return program_page([case for case in cases if case], made_with)


def _model_page(
    model: Model,
    compiled: bool,
    flags: str | Sequence[str],
    inputs: Inputs | None,
    advise: bool,
    options: Options,
) -> str:
    from lastuse.commands.explain_model import account_of
    from lastuse.explanations.report.ir_listings import Ir, compiled_ir, given_ir
    from lastuse.explanations.report.model import ModelCase, model_page

    listings: list[tuple[str, Ir, Ir]] = []

    def list_ir(found: "Inspection") -> None:
        listings.append((found.places.name, given_ir(found.places.path), compiled_ir(found)))

    account = account_of(model, flags, inputs, advise, options, on_inspected=list_ir)
    [(name, given, placed)] = listings
    case = ModelCase(
        name=name,
        findings=account.findings,
        donations=account.donations,
        memory=account.memory,
        notes=[*account.doubts, *account.notes],
        is_complete=not account.doubts,
        given=given,
        compiled=placed,
    )
    is_file = inputs is None or isinstance(inputs, str | os.PathLike)
    examples = inputs if is_file else "<arrays>"
    made_with = _made_with(options, compiled=compiled, inputs=examples, no_advice=not advise)
    made_with += shlex.split(flags) if isinstance(flags, str) else flags
    return model_page(case, made_with)


def _made_with(options: Options, **others: object) -> list[str]:
    from lastuse.explanations.report.options import flag_texts

    engine = resolve_engine(options.get("engine", "auto"))
    stated = {"engine": None, "variant": "default", **options, **others} | {"engine": engine}
    return [f"lastuse {lastuse.__version__}", *flag_texts(stated)]
