"""`lastuse check`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from lastuse import backend
from lastuse._arrays import Array, Inputs
from lastuse._execution import Execution, run_limits
from lastuse._session import Options, Passes, Source, open_session, pass_list
from lastuse.analysis.checker import named_arguments
from lastuse.analysis.solver import Solver
from lastuse.ir.errors import LastuseError
from lastuse.ir.module import Module

# No pass reorders arithmetic, but NumPy may sum a strided array in another order than a dense one.
_TOLERANCES = {
    "float16": 1e-3,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float64": 1e-12,
    "complex128": 1e-12,
}


@dataclass(frozen=True)
class CheckResult:
    """How the optimised program compared with the reference. It is true if they agree."""

    #: What differed, each as `file:line:column: message`.
    findings: list[str]
    #: The copies that each run executed. The second is None if that run failed.
    reference_copies: int
    optimized_copies: int | None

    def __bool__(self) -> bool:
        return not self.findings


def check(
    source: Source,
    *,
    inputs: Inputs | None = None,
    seed: int = 0,
    passes: Passes = None,
    max_steps: int | None = None,
    max_call_depth: int | None = None,
    max_memory: int | None = None,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> CheckResult:
    """Run a program as given and optimised, on `inputs` or on random ones, and compare.

    Results, memref arguments and storage that the caller named must agree at the end, borrowed
    inputs must be intact, and the optimised run may neither trap nor leak where the reference
    does not.
    """
    chosen = pass_list(passes)
    limits = run_limits(max_steps, max_call_depth, max_memory)
    if seed < 0:
        raise LastuseError(f"--seed {seed}: a seed is not negative")

    def work(module: Module, solver: Solver) -> CheckResult:
        execution = Execution(module, solver, limits)
        if inputs is None:
            arrays = backend.random_inputs(module, execution.name, seed)
        else:
            arrays = execution.load(inputs)
        try:
            expected = execution.run(arrays)
        except LastuseError as error:
            if inputs is not None or not arrays:
                raise
            hint = "this is the reference, on random inputs; give real ones with --inputs"
            raise LastuseError(f"{error.message} ({hint})", error.place) from None
        return _compare(execution, arrays, expected, chosen)

    with open_session(split_input_file, **options) as session:
        cases = session.each_case(source, work, needs_entry=True)
        return _combine([case for case in cases if case is not None])


def _compare(
    execution: Execution, arrays: list[Array], expected: backend.Outcome, passes: list[str] | None
) -> CheckResult:
    module, place = execution.module, execution.module.place(execution.entry)
    named = named_arguments(module, execution.solver)
    # Tensors too, because a program that writes a memref argument never has its inputs intact.
    compared = [
        position
        for position, (value, _) in enumerate(execution.parameters)
        if value.type.kind == "memref"
        or value in named
        or (value.type.kind == "tensor" and position not in execution.owned)
    ]
    leaking = {module.place(op) for op in expected.leaks}
    execution.optimize(passes)
    try:
        found = execution.run(arrays)
    except LastuseError as error:
        finding = f"{error.place or place}: only the optimised program fails: {error.message}"
        return CheckResult([finding], expected.copies, None)
    findings = [f"{place}: {each}" for each in _differences(expected, found, compared)]
    for leak in sorted({module.place(op) for op in found.leaks} - leaking):
        findings.append(f"{leak}: the optimised program never frees this buffer")
    return CheckResult(findings, expected.copies, found.copies)


def _combine(cases: list[CheckResult]) -> CheckResult:
    """One result for all the cases of a file."""
    counts = [case.optimized_copies for case in cases if case.optimized_copies is not None]
    return CheckResult(
        [finding for case in cases for finding in case.findings],
        sum(case.reference_copies for case in cases),
        sum(counts) if len(counts) == len(cases) else None,
    )


def _differences(
    expected: backend.Outcome, found: backend.Outcome, arguments: list[int]
) -> Iterator[str]:
    if len(expected.results) != len(found.results):
        yield f"{len(found.results)} results, where the reference has {len(expected.results)}"
    for index, pair in enumerate(zip(expected.results, found.results, strict=False)):
        if difference := array_difference(*pair):
            yield f"result {index} {difference}"
    for index in arguments:
        if difference := array_difference(expected.arguments[index], found.arguments[index]):
            yield f"afterwards, argument {index} {difference}"
    if expected.inputs_intact and not found.inputs_intact:
        yield "the optimised program overwrites a borrowed input"


def array_difference(expected: Array, found: Array) -> str:
    """Say how `found` differs, or nothing. NaNs are equal, and floats may differ by rounding."""
    if (expected.dtype, expected.shape) != (found.dtype, found.shape):
        return f"is {_type_of(found)}, where the reference has {_type_of(expected)}"
    differs = np.asarray(expected != found)
    if differs.any() and (tolerance := _TOLERANCES.get(expected.dtype.name)):
        # Where terms cancel, the error is small beside the other elements, and not beside this one.
        sizes = np.abs(expected[np.isfinite(expected)])
        floor = tolerance * float(np.median(sizes)) if sizes.size else 0.0
        differs = ~np.isclose(found, expected, rtol=tolerance, atol=floor, equal_nan=True)
    elif differs.any():
        differs &= (expected == expected) | (found == found)
    if not differs.any():
        return ""
    first: Any = tuple(int(index) for index in np.argwhere(differs)[0])
    where = (
        f"differs in {np.count_nonzero(differs)} of {differs.size} elements; at {list(first)} it "
    )
    return f"{where if first else ''}is {found[first]}, where the reference has {expected[first]}"


def _type_of(array: Array) -> str:
    return "x".join([*map(str, array.shape), str(array.dtype)])
