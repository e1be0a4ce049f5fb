"""`lastuse compare`."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from lastuse import backend
from lastuse.analysis.solver import Solver
from lastuse.batch.comparison import Comparison
from lastuse.batch.variants import CORRECT, WRONG, Trial, VariantsJob, Verdict
from lastuse.commands.check import _compare
from lastuse.datalog.engines import Rules, load_rules
from lastuse.frontend.entry import find_entry
from lastuse.frontend.files import PathName
from lastuse.ir.dialects.func import function_name
from lastuse.ir.module import Module
from lastuse.session.corpus import CorpusOptions, CorpusSession, Paths
from lastuse.session.execution import Execution, run_limits
from lastuse.session.program import Passes, pass_list
from lastuse.support.errors import LastuseError


def compare(
    paths: Paths,
    variants: str | Sequence[PathName],
    *,
    output: PathName | None = None,
    relations: str | Sequence[str] = (),
    passes: Passes = None,
    check: bool = False,
    seed: int = 0,
    max_steps: int | None = None,
    max_call_depth: int | None = None,
    max_memory: int | None = None,
    **options: Unpack[CorpusOptions],
) -> Comparison:
    """Analyse and optimise each module in `paths` under each variant. The first is the baseline.

    A variant is one of ours, `FILE.dl` on top of `default`, or `NAME+FILE.dl`; `rules` go on top
    of them all. With `check`, each optimised program is run against the reference, as by `check`.
    Without `output`, the tables last as long as the result does.
    """
    if "variant" in options:
        raise TypeError("compare takes `variants`, not `variant`")
    if seed < 0:
        raise LastuseError(f"--seed {seed}: a seed is not negative")
    chosen, limits = pass_list(passes), run_limits(max_steps, max_call_depth, max_memory)
    common = options.pop("rules", None) or ()
    rules = _load_variants(variants, [common] if isinstance(common, str | os.PathLike) else common)
    session = CorpusSession(options)
    names = sorted({relations} if isinstance(relations, str) else set(relations))
    referee = _Referee(options.get("entry"), chosen, seed, limits) if check else None
    job = VariantsJob(session, rules, session.engine, names, chosen, referee)
    settings: dict[str, object] = {"relations": names, "passes": chosen, "check": check}
    if check:
        settings |= {"seed": seed, "run_limits": [max_steps, max_call_depth, max_memory]}
    folder = tempfile.mkdtemp(prefix="lastuse-") if output is None else output
    try:
        reused = session.update(paths, folder, "compare", job, rules, **settings)
        comparison = Comparison(folder)
    except BaseException:
        if output is None:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    if output is None:
        weakref.finalize(comparison, shutil.rmtree, folder, ignore_errors=True)
    comparison.reused = reused
    return comparison


def _load_variants(given: str | Sequence[PathName], common: Sequence[PathName]) -> dict[str, Rules]:
    listed = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    labels = [os.fspath(label) for label in listed if label]
    if len(set(labels)) < max(2, len(labels)):
        raise LastuseError("--variants takes two or more that differ, such as default,original")
    return {label: _load_variant(label, common) for label in labels}


def _load_variant(label: str, common: Sequence[PathName]) -> Rules:
    files = [Path(file) for file in common]
    if not label.endswith(".dl"):
        return load_rules(label, files)
    name, plus, file = label.partition("+")
    if plus and not Path(label).exists():
        return load_rules(name, [*files, Path(file)])
    return load_rules("default", [*files, Path(label)])


@dataclass(frozen=True)
class _Referee:
    entry: str | None
    passes: list[str] | None
    seed: int
    limits: backend.Limits

    def trial_for(self, module: Module, solver: Solver) -> Trial:
        settings = replace(solver.settings, entry=function_name(find_entry(module, self.entry)))
        arrays = backend.random_inputs(module, settings.entry, self.seed)
        expected = Execution(module, replace(solver, settings=settings), self.limits).run(arrays)

        def trial(module: Module, solver: Solver) -> Verdict:
            execution = Execution(module, replace(solver, settings=settings), self.limits)
            result = _compare(execution, arrays, expected, self.passes)
            verdict = CORRECT if result else WRONG
            return Verdict(verdict, "; ".join(result.findings), result.optimized_copies)

        return trial
