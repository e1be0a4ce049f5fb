"""Datalog analyses that remove and explain the copies in MLIR and IREE programs.

Each command of the command line is a call of one function here, with the same options.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from lastuse._analysis import Analysis as Analysis
    from lastuse._analyze import analyze as analyze
    from lastuse._check import CheckResult as CheckResult
    from lastuse._check import check as check
    from lastuse._compare import compare as compare
    from lastuse._compile import CompiledModel as CompiledModel
    from lastuse._compile import compile as compile
    from lastuse._corpus import analyze_corpus as analyze_corpus
    from lastuse._corpus import open_results as open_results
    from lastuse._corpus_session import CorpusOptions as CorpusOptions
    from lastuse._explain import Explanation as Explanation
    from lastuse._explain import explain as explain
    from lastuse._facts import write_facts as write_facts
    from lastuse._optimize import optimize as optimize
    from lastuse._report import report as report
    from lastuse._run import RunResult as RunResult
    from lastuse._run import run as run
    from lastuse._session import Options as Options
    from lastuse._verify import verify as verify
    from lastuse.analysis.explain.findings import Finding as Finding
    from lastuse.analysis.explain.hazards import Rejected as Rejected
    from lastuse.analysis.explain.hazards import Verification as Verification
    from lastuse.batch.comparison import Comparison as Comparison
    from lastuse.batch.results import Results as Results
    from lastuse.ir.errors import LastuseError as LastuseError

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "Analysis": "_analysis",
    "CheckResult": "_check",
    "Comparison": "batch.comparison",
    "CompiledModel": "_compile",
    "CorpusOptions": "_corpus_session",
    "Explanation": "_explain",
    "Finding": "analysis.explain.findings",
    "LastuseError": "ir.errors",
    "Options": "_session",
    "Rejected": "analysis.explain.hazards",
    "Results": "batch.results",
    "RunResult": "_run",
    "Verification": "analysis.explain.hazards",
    "analyze": "_analyze",
    "analyze_corpus": "_corpus",
    "check": "_check",
    "compare": "_compare",
    "compile": "_compile",
    "explain": "_explain",
    "open_results": "_corpus",
    "optimize": "_optimize",
    "report": "_report",
    "run": "_run",
    "verify": "_verify",
    "write_facts": "_facts",
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
