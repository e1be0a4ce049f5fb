"""`lastuse check`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Unpack

from lastuse import backend
from lastuse.analysis.checker import named_arguments
from lastuse.analysis.solver import Solver
from lastuse.compiler.runtime import Parameters
from lastuse.ir.module import Module
from lastuse.session.arrays import Array, Inputs, array_difference
from lastuse.session.execution import Execution, run_limits
from lastuse.session.models import Model, classify, open_model, refuse_model_options
from lastuse.session.program import Options, Passes, open_session, pass_list
from lastuse.support.errors import LastuseError

if TYPE_CHECKING:
    from lastuse.commands.check_compiled import Measures


@dataclass(frozen=True)
class CheckResult:
    """How the optimised program compared with the reference. It is true if they agree."""

    #: What differed, each as `file:line:column: message`.
    findings: list[str]
    #: The copies that each run executed. The second is None if that run failed. For a compiled
    #: model, the first are those of IREE's own module.
    reference_copies: int
    optimized_copies: int | None
    #: For a compiled model, what a call costs: by "lastuse" and by "iree-compile".
    measures: "Mapping[str, Measures]" = field(default_factory=dict)
    #: What else is worth knowing, such as that IREE's own module is wrong.
    notes: Sequence[str] = ()

    def __bool__(self) -> bool:
        return not self.findings


def check(
    source: Model,
    *,
    compiled: bool = False,
    flags: str | Sequence[str] = (),
    device: str = "local-sync",
    parameters: Parameters | None = None,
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

    A model, or IR with `compiled`, is compiled with `flags` by us and by IREE alone. Both modules
    are called three times on the same buffers of `device`. Where they differ, the reference
    decides.
    """
    chosen = pass_list(passes)
    limits = run_limits(max_steps, max_call_depth, max_memory)
    if seed < 0:
        raise LastuseError(f"--seed {seed}: a seed is not negative")

    source, is_model = classify(source, options, split_input_file)
    if compiled or is_model:
        from lastuse.commands.check_compiled import OURS, STOCK, check_compiled

        if chosen is not None or split_input_file:
            raise LastuseError("--passes and --split-input-file do not apply to a compiled model")
        with open_model(source, flags, options) as model:
            found = check_compiled(model, inputs, seed, limits, device, parameters)
        stock, ours = (found.measures.get(name) for name in (STOCK, OURS))
        copies = stock.copies if stock else 0, ours.copies if ours else None
        return CheckResult(found.findings, *copies, found.measures, found.notes)
    refuse_model_options(flags)

    def work(module: Module, solver: Solver) -> CheckResult:
        execution = Execution(module, solver, limits, parameters)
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
