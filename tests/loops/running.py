"""Runs programs before and after `hoist`, and looks at where ops stand."""

from lastuse.backend.limits import Limits
from lastuse.backend.runner import run_module
from lastuse.ir.dialects.control import LOOPS
from lastuse.ir.errors import LastuseError
from tests.support import optimized, parse, printed


def results(module, entry="main", inputs=()):
    outcome = run_module(
        module, entry, inputs, overwrite_resources=False, limits=Limits(steps=10**6)
    )
    return [array.tolist() for array in outcome.results]


def hoisted(source, **options):
    """The module after the pass, which must verify."""
    module = optimized(source, ["hoist"], **options)
    printed(module)
    return module


def fault(source, **options):
    """What the pass breaks in a program that runs, or None."""
    expected = results(parse(source))
    try:
        found = results(hoisted(source, **options))
    except LastuseError as error:
        return str(error)
    return None if found == expected else f"{found} instead of {expected}"


def depth(op):
    return sum(outer.name in LOOPS for outer in op.ancestors())


def depths(module, name):
    """The number of loops around each op with this name, in the order of the text."""
    return [depth(op) for op in module.root.walk() if op.name == name]
