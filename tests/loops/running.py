"""Runs programs before and after `hoist`, and looks at where ops stand."""

import re

from lastuse.backend.limits import Limits
from lastuse.backend.runner import run_module
from lastuse.ir.dialects.control import LOOPS
from lastuse.rewrite.pipeline import run_passes
from lastuse.support.errors import LastuseError
from tests.support import parse, printed, solver


def results(module, entry="main", inputs=()):
    outcome = run_module(
        module, entry, inputs, overwrite_resources=False, limits=Limits(steps=10**6)
    )
    return [array.tolist() for array in outcome.results]


def behaviour(module, inputs=()):
    """The results, or else the line on which the run stops."""
    try:
        return results(module, inputs=inputs)
    except LastuseError as error:
        return trap_line(error)


def trap_line(error):
    return re.match(r".*?:\d+", str(error))[0]


def hoisted(source, **options):
    """The module after the pass, which must verify."""
    module = parse(source)
    run_passes(module, solver(**options), ["hoist"])
    printed(module)
    return module


def fault(source, inputs=(), **options):
    """What the pass breaks in a program, or None."""
    module, chosen = parse(source), solver(**options)
    expected = behaviour(module, inputs)
    try:
        run_passes(module, chosen, ["hoist"])
        printed(module)
    except LastuseError as error:
        return str(error)
    found = behaviour(module, inputs)
    return None if found == expected else f"{found} instead of {expected}"


def depth(op):
    return sum(outer.name in LOOPS for outer in op.ancestors())


def depths(module, name):
    """The number of loops around each op with this name, in the order of the text."""
    return [depth(op) for op in module.root.walk() if op.name == name]


def fates(module, program, **options):
    """Runs the pass on a shorthand program. Says what became of each marked op, as the marks do."""
    chosen = solver(distinct_arguments=program.distinct, **options)
    first = {op.line: op for op in reversed(list(module.root.walk()))}
    given = {line: depth(first[line]) for line in program.marks}
    chosen.journal = []
    run_passes(module, chosen, ["hoist"])
    causes = {each.op: each.cause for each in chosen.journal if each.kind == "not_hoisted"}
    # The marks are the rules' causes. The journal tells one kind of conflict apart.
    causes |= {op: "memory_conflict" for op in causes if causes[op] == "carry_conflict"}

    def fate(line, mark):
        op = first[line]
        if op.parent is None:
            return "carried"
        stays = mark.startswith("stays") and depth(op) == given[line]
        return f"stays {causes.get(op)}" if stays else f"depth {depth(op)}"

    return {line: fate(line, mark) for line, mark in program.marks.items()}
