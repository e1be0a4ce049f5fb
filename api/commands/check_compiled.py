"""`lastuse check MODEL`: our module beside IREE's, with the reference as the judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lastuse import backend
from lastuse.backend.signature import parameters as entry_parameters
from lastuse.compiler.pipeline import Outcome
from lastuse.compiler.runtime import Parameters
from lastuse.compiler.traffic import Traffic
from lastuse.compiler.trial import CALLS, Call, Plan, Trial
from lastuse.explanations.passes.hazards import Rejected
from lastuse.frontend.entry import find_entry
from lastuse.ir.dialects.func import argument_attributes
from lastuse.ir.module import Module
from lastuse.session.arrays import Array, Inputs, array_difference, load_inputs
from lastuse.session.execution import read_archives
from lastuse.session.models import ModelSession
from lastuse.session.program import collector
from lastuse.support.errors import LastuseError, Place

OURS, STOCK = "lastuse", "iree-compile"
#: NumPy and IREE's kernels sum in different orders, and approximate functions differently.
_REFERENCE_SLACK = 200


@dataclass(frozen=True)
class Measures:
    """What one call of a compiled module costs."""

    seconds: float
    copies: int
    copied_bytes: int
    #: Of the device's memory, arguments and start-up included.
    peak_bytes: int


@dataclass
class Verdict:
    findings: list[str]
    notes: list[str]
    measures: dict[str, Measures]


def check_compiled(
    model: ModelSession,
    inputs: Inputs | None,
    seed: int,
    limits: backend.Limits,
    device: str,
    parameters: Parameters | None,
) -> Verdict:
    place, verdict = Place(model.name), Verdict([], [], {})
    values, module = model.scratch / "values.mlir", model.scratch / "ours.vmfb"
    try:
        ours = model.compile(module, values=values)
    except Rejected as rejection:
        return Verdict([str(rejection)], [], {})
    reference = model.read_values(values) if values.exists() else model.lower()
    plan = _plan(reference, ours, inputs, seed, limits, device, parameters)
    trial = None
    try:
        trial = plan.run(module)
        verdict.measures[OURS] = _measures(trial, ours.calls[plan.entry])
    except LastuseError as error:
        failure = error.message
    stock, differences = _stock_trial(model, plan, verdict)
    if trial is None:
        if stock is None:
            hint = "; give real inputs with --inputs" * (inputs is None)
            raise LastuseError(f"neither module runs: {failure}{hint}", place)
        verdict.findings.append(f"{place}: only our module fails: {failure}")
        return verdict
    if stock is not None:
        differences = list(_differences(plan, stock.calls, trial.calls, "IREE's module"))
    if differences:
        _judge(reference, plan, limits, trial, stock, differences[0], verdict, place)
    return verdict


def _plan(
    module: Module,
    ours: Outcome,
    inputs: Inputs | None,
    seed: int,
    limits: backend.Limits,
    device: str,
    parameters: Parameters | None,
) -> Plan:
    entry = find_entry(module, ours.entry)
    name, listed = entry.attr("sym_name"), entry_parameters(entry)
    for position, (value, _) in enumerate(listed):
        if value.type.kind == "other" and value.type.text != "!hal.buffer_view":
            raise LastuseError(f"check cannot make argument {position} of @{name}, a {value.type}")
    if inputs is None:
        arrays = backend.random_inputs(module, name, seed)
    else:
        arrays = load_inputs(inputs, name, listed, limits.memory_bytes)
    donated = [
        position
        for position, (value, _) in enumerate(listed)
        if argument_attributes(entry, value.index).get("bufferization.writable")
    ]
    scalars = [position for position, (value, _) in enumerate(listed) if value.type.kind != "other"]
    return Plan(name, arrays, scalars, donated, device, parameters)


def _stock_trial(
    model: ModelSession, plan: Plan, verdict: Verdict
) -> tuple[Trial | None, list[str]]:
    """IREE's trial, or else why there is none."""
    module = model.scratch / "stock.vmfb"
    try:
        traffic = model.compile_stock(module).calls[plan.entry]
        trial = plan.run(module)
    except LastuseError as error:
        return None, [f"IREE alone fails on this model: {error.message}"]
    verdict.measures[STOCK] = _measures(trial, traffic)
    return trial, []


def _measures(trial: Trial, traffic: Traffic) -> Measures:
    return Measures(trial.seconds, traffic.copies, traffic.copied_bytes, trial.peak_bytes)


def _judge(
    reference: Module,
    plan: Plan,
    limits: backend.Limits,
    ours: Trial,
    stock: Trial | None,
    difference: str,
    verdict: Verdict,
    place: Place,
) -> None:
    try:
        expected = _reference_calls(reference, plan, limits)
    except LastuseError as error:
        cause = f"the reference cannot say which is right: {error.message}"
        verdict.findings.append(f"{place}: {difference}; {cause}")
        return

    def faults(trial: Trial) -> list[str]:
        return list(_differences(plan, expected, trial.calls, "the reference", _REFERENCE_SLACK))

    verdict.findings += [f"{place}: {fault}" for fault in faults(ours)]
    if stock is None:
        verdict.notes.append(difference)
    elif theirs := faults(stock):
        verdict.notes.append(f"IREE's own module is wrong: {theirs[0]}")
    elif not verdict.findings:
        verdict.notes.append("the modules differ by rounding; both agree with the reference")


def _reference_calls(module: Module, plan: Plan, limits: backend.Limits) -> list[Call]:
    with collector(enabled=True):
        outcomes = backend.run_calls(
            module,
            plan.entry,
            plan.inputs,
            CALLS,
            plan.donated,
            limits,
            read_archives(plan.parameters),
        )
    return [Call(outcome.results, outcome.arguments) for outcome in outcomes]


def _differences(
    plan: Plan, expected: Sequence[Call], found: Sequence[Call], judge: str, slack: float = 1
) -> Iterator[str]:
    """Those of the first call that has any, since later calls only repeat them."""
    for number, (right, call) in enumerate(zip(expected, found, strict=True), 1):
        pairs: list[tuple[str, Any, Any]] = [
            (f"result {index}", *pair)
            for index, pair in enumerate(zip(right.results, call.results, strict=True))
        ]
        pairs += [
            (f"afterwards, argument {index}", *pair)
            for index, pair in enumerate(zip(right.arguments, call.arguments, strict=True))
            if index not in plan.donated and index not in plan.scalars
        ]
        differences = [
            f"in call {number}, {what} {difference}"
            for what, first, second in pairs
            if (difference := array_difference(_typed_as(first, second), second, judge, slack))
        ]
        if differences:
            yield from differences
            return


def _typed_as(array: Array, like: Array) -> Array:
    """MLIR's integers have no sign, and the runtime's scalars no width."""
    if (
        array.dtype.kind + like.dtype.kind in ("iu", "ui", "bi", "ib")
        and array.itemsize == like.itemsize
    ):
        return array.view(like.dtype)
    return array.astype(like.dtype) if array.ndim == 0 else array
