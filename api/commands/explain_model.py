"""`lastuse explain` of a model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from lastuse.explanations.compiled import wording
from lastuse.explanations.compiled.donations import Adviser, Boundary
from lastuse.explanations.compiled.inspection import Inspection
from lastuse.explanations.compiled.listing import Listing, grouped
from lastuse.explanations.compiled.profile import memory_profile
from lastuse.explanations.findings.finding import Donation, Finding
from lastuse.explanations.findings.memory import MemoryProfile
from lastuse.frontend import files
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
) -> Account:
    """`on_inspected` is given the compilation that the account is of, while its files last."""
    limit = options.get("max_file_size", files.MAX_FILE_SIZE)
    # Only an exported PyTorch program has names for its arguments that its MLIR lacks.
    names = [*map(str, getattr(getattr(model, "graph_signature", None), "user_inputs", ()))]

    def examples(function: Operation) -> list[tuple[int, ...]] | None:
        count = sum(argument.type.text != "!hal.fence" for argument in function.body.arguments)
        name = func.function_name(function)
        return None if inputs is None else input_shapes(inputs, name, count, limit)

    with open_model(model, flags, options) as session:

        def inspect(donated: Sequence[int] = (), as_jax: bool = False) -> Inspection:
            with session.compilation() as compilation:
                solver = compilation.solver
                # A trial is only counted.
                solver.journal, compilation.verify = (None, False) if donated else ([], True)
                if as_jax:
                    compilation.iree.donate_argnums = {str(found.entry): list(donated)}
                else:
                    donate = tuple(sorted({*solver.settings.donate, *donated}))
                    solver.settings = replace(solver.settings, donate=donate)
                return Inspection(compilation, session.path, examples, names)

        found = inspect()
        on_inspected(found)
        listing = Listing(found)
        is_advised = advise and found.entry is not None
        findings = Adviser(found, listing, inspect).advised() if is_advised else listing.findings
        donations = [each for name in found.calls for each in Boundary(found, name).donations()]
        memory = memory_profile(found, found.entry) if found.entry in found.calls else None
        has_python = any(each.python_line for each in findings)
        notes = [wording.NO_LOCATIONS] * (bool(findings) and not has_python)
        if inputs is None and any(each.bytes is None for each in findings):
            notes.append(wording.DYNAMIC_SIZES)
        return Account(grouped(findings), donations, memory, notes, _doubts(found))


def _doubts(found: Inspection) -> list[str]:
    """Code that the module calls and does not hold may copy too."""
    lost = (op for name in found.calls for op in found.trace(name).lost if op.name in func.CALLS)
    ops = found.scheduled.root.walk(func.EXECUTABLES)
    calls = [*lost, *(op for op in ops if op.name == "stream.cmd.call")]
    callees = dict.fromkeys(op.attr_text("callee") for op in calls)
    return [f"lastuse cannot follow the call of {callee}, which may copy" for callee in callees]
