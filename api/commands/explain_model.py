"""`lastuse explain` of a model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lastuse.compiler.pipeline import Compilation
from lastuse.explanations.compiled import wording
from lastuse.explanations.compiled.advice import Adviser, Change
from lastuse.explanations.compiled.fates import Boundary
from lastuse.explanations.compiled.grouping import grouped, with_shares
from lastuse.explanations.compiled.inspection import Inspection
from lastuse.explanations.compiled.listing import Listing
from lastuse.explanations.compiled.profile import memory_profile
from lastuse.explanations.findings.finding import Donation, Finding
from lastuse.explanations.findings.memory import MemoryProfile
from lastuse.frontend import files
from lastuse.frontend.entry import entry_functions
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func
from lastuse.session.arrays import Inputs, input_shapes
from lastuse.session.models import Model, open_model
from lastuse.session.program import Options


class Account(NamedTuple):
    findings: list[Finding]
    donations: list[Donation]
    memory: MemoryProfile | None
    notes: list[str]
    #: Why there may be copies that are not among the findings.
    doubts: list[str]


def account_of(
    model: Model,
    flags: str | Sequence[str],
    inputs: Inputs | None,
    advise: bool,
    options: Options,
    on_inspected: Callable[[Inspection], None] = lambda inspection: None,
    is_asked: Callable[[Finding], bool] = lambda finding: True,
) -> Account:
    """`on_inspected` is given the compilation that the account is of, while its files last.

    Only the findings for which `is_asked` holds are kept. Shares are of them all.
    """
    limit = options.get("max_file_size", files.MAX_FILE_SIZE)
    # Only an exported PyTorch program has names for its arguments that its MLIR lacks.
    names = [*map(str, getattr(getattr(model, "graph_signature", None), "user_inputs", ()))]

    def examples(function: Operation) -> list[tuple[int, ...]] | None:
        count = sum(argument.type.text != "!hal.fence" for argument in function.body.arguments)
        name = func.function_name(function)
        return None if inputs is None else input_shapes(inputs, name, count, limit)

    with open_model(model, flags, options) as session:
        output = session.scratch / "module"

        def as_given(compilation: Compilation) -> Inspection:
            # Whether `compile` falls back shows only once code is generated.
            compilation.solver.journal = []
            return Inspection(compilation, session.path, examples, names, output)

        def changed(change: Change, compilation: Compilation) -> Inspection:
            solver, iree, entry = compilation.solver, compilation.iree, str(found.entry)
            donate = tuple(sorted({*solver.settings.donate, *change.donated}))
            solver.settings = replace(solver.settings, donate=donate)
            if change.donated_by_jax:
                iree.donate_argnums = {entry: list(change.donated_by_jax)}
            if change.updated:
                iree.updated_in_place = {entry: dict(change.updated)}
            # Where code generation has not failed for the model, a trial does without it.
            finished = output if fallback else None
            return Inspection(compilation, session.path, examples, names, finished)

        def recompile(change: Change) -> Inspection:
            return session.with_fallback(partial(changed, change))[0]

        found, fallback = session.with_fallback(as_given)
        on_inspected(found)
        listing = Listing(found)
        is_advised = advise and found.entry is not None
        findings = Adviser(found, listing, recompile).advised() if is_advised else listing.findings
        # IREE adds functions of its own later, such as one that gives the size of scratch storage.
        own = (name for name in found.calls if entry_functions(found.placed, name))
        donations = [each for name in own for each in Boundary(found, name).donations()]
        memory = memory_profile(found, found.entry) if found.entry in found.calls else None
        notes = [fallback.partition("\n")[0]] * bool(fallback)
        is_onnx = session.name.lower().endswith((".onnx", "<onnx>"))
        if findings and not (found.places.has_python or is_onnx):
            notes.append(wording.NO_LOCATIONS)
        if any(each.bytes is None for each in findings):
            notes.append(wording.DYNAMIC_SIZES if inputs is None else wording.VARYING_SIZES)
        asked = grouped(filter(is_asked, with_shares(findings)))
        return Account(asked, donations, memory, notes, _doubts(found))


def _doubts(found: Inspection) -> list[str]:
    """Code that the module calls and does not hold may copy too."""
    lost = (op for name in found.calls for op in found.trace(name).lost if op.name in func.CALLS)
    ops = found.scheduled.root.walk(func.EXECUTABLES)
    calls = [*lost, *(op for op in ops if op.name == "stream.cmd.call")]
    callees = dict.fromkeys(op.attr_text("callee") for op in calls)
    return [f"lastuse cannot follow the call of {callee}, which may copy" for callee in callees]
