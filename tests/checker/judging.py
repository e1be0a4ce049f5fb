"""Asks the checker about many programs in one solve."""

import shutil
from dataclasses import replace

from lastuse.batch.joint import solve_jointly
from lastuse.frontend.facts.steps.control import program_graph
from lastuse.frontend.numbering import Numbering
from lastuse.frontend.settings import Settings
from lastuse.ir.builder import clone
from lastuse.support.timing import Timer
from tests.support import rules_of

FAULT = "checker.fault"
FASTEST = "souffle" if shutil.which("souffle") else "clingo"


def copy_of(module):
    return replace(module, root=clone(module.root))


def facts_of(module, plan=None):
    return program_graph(Numbering(module), Settings(), plan).rows


def kinds_of(programs, rules=None, engine=FASTEST):
    """For the facts of each program, the kinds of fault that it has."""
    solved = solve_jointly(rules or rules_of("default"), programs, [FAULT], engine, Timer())
    return [{kind for kind, *_ in rows[FAULT]} for rows in solved]
