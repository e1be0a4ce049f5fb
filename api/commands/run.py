"""`lastuse run`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Unpack

from lastuse.analysis.solver import Solver
from lastuse.compiler.runtime import Parameters
from lastuse.frontend.files import PathName
from lastuse.ir.module import Module
from lastuse.session.arrays import Array, Inputs, json_value, npz_bytes
from lastuse.session.execution import Execution, run_limits
from lastuse.session.models import Model, classify, open_model, refuse_model_options
from lastuse.session.program import Options, Passes, open_session, pass_list
from lastuse.support.errors import LastuseError


@dataclass(frozen=True, eq=False)
class RunResult:
    """What a program returned, and what that cost."""

    results: list[Array]
    #: Executed duplications of a whole or partial buffer.
    copies: int
    #: The bytes of those, of staging transfers, and that updates and `insert_slice` move.
    copied_bytes: int
    allocations: int
    peak_bytes: int
    #: Whether each argument that was not donated still holds what it held.
    inputs_intact: bool

    def to_json(self) -> str:
        """The object that `lastuse run --json` prints."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return json.dumps(values | {"results": list(map(json_value, self.results))})


def run(
    source: Model,
    *,
    flags: str | Sequence[str] = (),
    parameters: Parameters | None = None,
    inputs: Inputs | None = None,
    outputs: PathName | None = None,
    passes: Passes = None,
    reference: bool = False,
    as_is: bool = False,
    max_steps: int | None = None,
    max_call_depth: int | None = None,
    max_memory: int | None = None,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Optimise a program, run its entry function on NumPy, and return a `RunResult`.

    `reference` runs no pass and copies before every write. `as_is` runs no pass and writes in
    place. The results also go to the `.npz` file `outputs`. With `split_input_file`, the return
    value is a list with a `RunResult` for each case. IREE first lowers a model to stream IR, with
    `flags`.
    """
    chosen = pass_list(passes)
    if reference + as_is + (chosen is not None) > 1:
        raise LastuseError("give only one of --reference, --as-is and --passes")
    if split_input_file and outputs is not None:
        raise LastuseError("--outputs takes the results of one program, not of --split-input-file")
    limits = run_limits(max_steps, max_call_depth, max_memory)

    def work(module: Module, solver: Solver) -> RunResult:
        execution = Execution(module, solver, limits, parameters)
        if inputs is None and (count := len(execution.parameters)):
            cause = f"@{execution.name} takes {count} argument{'s' * (count > 1)}"
            advice = "give --inputs, an .npz file of arg0, arg1, ..."
            raise module.error(execution.entry, f"{cause}; {advice}")
        arrays = [] if inputs is None else execution.load(inputs)
        if not reference and not as_is:
            execution.optimize(chosen)
        outcome = execution.run(arrays, as_is=as_is)
        return RunResult(
            **{field.name: getattr(outcome, field.name) for field in fields(RunResult)}
        )

    source, is_model = classify(source, options, split_input_file)
    if is_model:
        with open_model(source, flags, options) as model:
            module = model.lower()
            result = work(module, model.session.entry_solver(module))
            if outputs is not None:
                model.session.write(outputs, [npz_bytes(result.results)])
            return result
    refuse_model_options(flags)
    with open_session(split_input_file, **options) as session:
        results = [each for each in session.each_case(source, work, needs_entry=True) if each]
        if outputs is not None:
            session.write(outputs, [npz_bytes(results[0].results)])
        return results if split_input_file else results[0]
