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
    from lastuse._facts import write_facts as write_facts
    from lastuse._optimize import optimize as optimize
    from lastuse._run import RunResult as RunResult
    from lastuse._run import run as run
    from lastuse._session import Options as Options
    from lastuse.ir.errors import LastuseError as LastuseError

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "Analysis": "_analysis",
    "CheckResult": "_check",
    "LastuseError": "ir.errors",
    "Options": "_session",
    "RunResult": "_run",
    "analyze": "_analyze",
    "check": "_check",
    "optimize": "_optimize",
    "run": "_run",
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
