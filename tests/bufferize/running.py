"""Bufferizes a tensor program and runs it beside the reference."""

import numpy as np

from lastuse import backend
from lastuse.ir.dialects.func import argument_attributes
from lastuse.support.errors import LastuseError
from tests.support import optimized, parse, printed


def run(module, inputs=()):
    entry = next(op for op in module.root.body if op.attr("sym_name") == "main")
    arguments = range(len(entry.body.arguments))
    donated = [n for n in arguments if argument_attributes(entry, n).get("bufferization.writable")]
    return backend.run_module(module, "main", inputs, overwrite_resources=False, donate=donated)


def fault(source, passes=("bufferize",), **options):
    """What is wrong with the bufferized program, or None."""
    return fault_of(optimized(source, passes, **options), source)


def fault_of(module, source):
    reference = parse(source)
    inputs = backend.random_inputs(reference)
    expected = run(reference, inputs)
    try:
        outcome = run(module, inputs)
    except LastuseError as error:
        return f"traps: {error}"
    for place, (found, wanted) in enumerate(zip(outcome.results, expected.results, strict=True)):
        if not np.array_equal(found, wanted):
            return f"result {place} is {found.tolist()}, not {wanted.tolist()}"
    if not outcome.inputs_intact:
        return "an input has changed"
    if outcome.leaks:
        return f"leaks {outcome.leaks}"
    if outcome.borrowed_results:
        return f"the caller does not own results {outcome.borrowed_results}"
    return None


def checked(source, passes=("bufferize",), **options):
    """The outcome of the bufferized program, which must verify and be right."""
    module = optimized(source, passes, **options)
    assert fault_of(module, source) is None
    printed(module)
    return run(module, backend.random_inputs(parse(source)))
