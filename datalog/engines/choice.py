"""Finds the engines, and sends a request to one."""

import shutil
from collections.abc import Iterable
from importlib.util import find_spec

from lastuse.datalog.program import Facts, Row, Rules
from lastuse.support.errors import LastuseError
from lastuse.support.timing import Timer

ENGINES = ("auto", "clingo", "souffle", "souffle-compiled")


def resolve_engine(name: str) -> str:
    """Return the engine that `name` stands for. One that is not installed is an error."""
    if name not in ENGINES:
        raise LastuseError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")
    if name != "clingo" and shutil.which("souffle"):
        return "souffle" if name == "auto" else name
    if name.startswith("souffle"):
        raise LastuseError(
            f"the engine {name} needs `souffle` on PATH; install it from "
            "https://github.com/souffle-lang/souffle/releases or use --engine clingo"
        )
    if find_spec("clingo") is None:
        raise LastuseError("the engine clingo is not installed; run `pip install clingo`")
    return "clingo"


def warm_up(engine: str) -> None:
    """Let an engine that `resolve_engine` named start while the program is being read."""
    if engine == "clingo":
        from lastuse.datalog.engines.clingo_engine import SERVER

        SERVER.start()


def engine_versions() -> dict[str, str]:
    """Return the version of each engine that is installed."""
    versions = {}
    if find_spec("clingo"):
        import clingo

        versions["clingo"] = clingo.__version__
    if shutil.which("souffle"):
        from lastuse.datalog.engines.souffle_process import installed

        versions["souffle"] = f"{installed().version} ({installed().bits}-bit)"
    return versions


def solve(
    rules: Rules,
    facts: Facts,
    outputs: Iterable[str],
    engine: str = "auto",
    timer: Timer | None = None,
) -> dict[str, list[Row]]:
    """Return the sorted rows of each relation in `outputs`.

    Numbers are ints and all else is text. An input that `facts` lacks is empty.
    """
    engine, timer = resolve_engine(engine), timer or Timer()
    full_names = {name: rules.own(name).full_name for name in outputs}
    wanted = tuple(sorted(set(full_names.values())))
    if engine == "clingo":
        from lastuse.datalog.engines import clingo_engine

        rows = clingo_engine.solve(rules, facts, wanted, timer)
    else:
        from lastuse.datalog.engines import souffle_engine

        rows = souffle_engine.solve(rules, facts, wanted, timer, engine == "souffle-compiled")
    return {name: list(rows.get(full_name, ())) for name, full_name in full_names.items()}
