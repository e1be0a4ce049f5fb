"""`lastuse facts`."""

from pathlib import Path
from typing import Unpack

from lastuse.analysis.solver import Solver
from lastuse.datalog import engines
from lastuse.datalog.load import RULES_DIRECTORY
from lastuse.frontend.facts import extract_facts
from lastuse.frontend.facts.provider import Facts
from lastuse.frontend.files import STANDARD_STREAM, PathName, new_folder
from lastuse.frontend.numbering import Numbering
from lastuse.ir.module import Module
from lastuse.session.program import Options, Source, open_session
from lastuse.support.errors import LastuseError


def write_facts(
    source: Source, *, output: PathName, split_input_file: bool = False, **options: Unpack[Options]
) -> Path:
    """Write each input relation to the folder `output`, as NAME.facts.

    Returns the path of the installed rules, which `souffle -F OUTPUT PATH` runs on those files.
    The cases of a split file go to the subfolders `case1`, `case2`, ...
    """
    if output == STANDARD_STREAM:
        raise LastuseError("facts are a folder of files; name one with -o")
    with open_session(split_input_file, **options) as session:
        cases = session.each_case(source, _all_facts)
        session.raise_errors()
        with session.timer.phase("print"), new_folder(output) as folder:
            for number, facts in enumerate(cases, 1):
                target = folder / f"case{number}" if len(cases) > 1 else folder
                engines.write_facts(session.rules, facts or {}, target)
    return RULES_DIRECTORY / "lastuse.dl"


def _all_facts(module: Module, solver: Solver) -> Facts:
    inputs = [each.full_name for each in solver.rules.relations.values() if each.is_input]
    with solver.timer.phase("facts"):
        return extract_facts(Numbering(module), inputs, solver.settings)
