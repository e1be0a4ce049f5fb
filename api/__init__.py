"""Datalog analyses that remove and explain the copies in MLIR and IREE programs.

Each command of the command line is a call of one function here, with the same options.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lastuse.support import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from lastuse.batch.comparison import Comparison as Comparison
    from lastuse.batch.results import Results as Results
    from lastuse.commands.analysis import Analysis as Analysis
    from lastuse.commands.analyze import analyze as analyze
    from lastuse.commands.check import CheckResult as CheckResult
    from lastuse.commands.check import check as check
    from lastuse.commands.compare import compare as compare
    from lastuse.commands.compile import CompiledModel as CompiledModel
    from lastuse.commands.compile import compile as compile
    from lastuse.commands.corpus import analyze_corpus as analyze_corpus
    from lastuse.commands.corpus import open_results as open_results
    from lastuse.commands.explain import Explanation as Explanation
    from lastuse.commands.explain import explain as explain
    from lastuse.commands.facts import write_facts as write_facts
    from lastuse.commands.optimize import optimize as optimize
    from lastuse.commands.report import report as report
    from lastuse.commands.run import RunResult as RunResult
    from lastuse.commands.run import run as run
    from lastuse.commands.verify import verify as verify
    from lastuse.explanations.findings.finding import Finding as Finding
    from lastuse.explanations.passes.hazards import Rejected as Rejected
    from lastuse.explanations.passes.hazards import Verification as Verification
    from lastuse.session.corpus import CorpusOptions as CorpusOptions
    from lastuse.session.program import Options as Options
    from lastuse.support.errors import LastuseError as LastuseError

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "Analysis": "commands.analysis",
    "CheckResult": "commands.check",
    "Comparison": "batch.comparison",
    "CompiledModel": "commands.compile",
    "CorpusOptions": "session.corpus",
    "Explanation": "commands.explain",
    "Finding": "explanations.findings.finding",
    "LastuseError": "support.errors",
    "Options": "session.program",
    "Rejected": "explanations.passes.hazards",
    "Results": "batch.results",
    "RunResult": "commands.run",
    "Verification": "explanations.passes.hazards",
    "analyze": "commands.analyze",
    "analyze_corpus": "commands.corpus",
    "check": "commands.check",
    "compare": "commands.compare",
    "compile": "commands.compile",
    "explain": "commands.explain",
    "open_results": "commands.corpus",
    "optimize": "commands.optimize",
    "report": "commands.report",
    "run": "commands.run",
    "verify": "commands.verify",
    "write_facts": "commands.facts",
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
