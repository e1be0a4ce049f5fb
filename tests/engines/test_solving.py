"""What goes into and comes out of the engines, and what they leave behind."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from lastuse.datalog.engines import (
    engine_versions,
    solve,
    souffle_compiled,
    souffle_engine,
    write_facts,
)
from lastuse.datalog.engines.clingo_engine import SERVER
from lastuse.support.errors import LastuseError
from tests.engines.conftest import GRAPH, needs_souffle

SYMBOLS = [
    "",
    " ",
    '"',
    '\\"',
    "a\\",
    "a\tb",
    "\n",
    "a\r\n\nb\r",
    "é😀",
    "x,y);",
    "`%d",
    "\udcff",
    "7",
]
ECHO = r""".decl echo(name: Name, x: Node)
echo(n, x) :- label(x, n).
echo("q\"\\\t\né", 99) :- !label(_, "absent"), label(_, "a\tb"), label(_, "\\\"").
"""


def check_symbols(rules, engine):
    facts = {"label": list(enumerate(SYMBOLS))}
    expected = sorted([*((name, x) for x, name in facts["label"]), ('q"\\\t\né', 99)])
    assert solve(rules, facts, ["echo"], engine) == {"echo": expected}


def test_any_text_is_a_symbol(load, engine):
    check_symbols(load(ECHO), engine)


@needs_souffle
def test_any_text_is_a_symbol_in_rules_run_as_written(load):
    rules = load(ECHO + '.decl f(x: float, s: symbol) f(0.5, "s") :- flag().')
    check_symbols(rules, "souffle")
    rows = solve(rules, {"flag": [()]}, ["f", "flag"], "souffle")
    assert rows == {"f": [("0.5", "s")], "flag": [()]}


def test_inputs_nullaries_and_empty_relations_as_outputs(load, engine):
    facts = {**GRAPH, "flag": [()], "start": [(9,), (1,), (9,)]}
    assert solve(load(), facts, ["start", "flag", "cell", "sealed"], engine) == {
        "start": [(1,), (9,)],
        "flag": [()],
        "cell": [],
        "sealed": [(3,)],
    }
    assert solve(load(), {}, ["reached", "flag"], engine) == {"reached": [], "flag": []}


def test_division_by_zero_gives_no_row(load, engine):
    rules = load(
        ".decl out(x: number) out(6 / b) :- cell(_, b, _). out(a) :- cell(a, b, _), a % b = 0."
    )
    assert solve(rules, {"cell": [(1, 0, 0), (8, 2, 0)]}, ["out"], engine) == {"out": [(3,), (8,)]}


def test_write_facts(load, tmp_path):
    folder = tmp_path / "new" / "facts"
    write_facts(load(), {"label": [(1, 'a\t"b"\\\n')], "flag": [()], "start": [(True,)]}, folder)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "label.facts": '1\ta\\t"b"\\\\\\n\n',
        "flag.facts": "()\n",
        "start.facts": "1\n",
        "edge.facts": "",
        "cell.facts": "",
    }


SIZE = 30_000
# Left to choose the order of the join, one engine or the other forms all pairs for each of these,
# and runs for minutes instead of a fraction of a second.
ONE_BLOCK = {
    "same block": "out(w) :- edge(v, w), cell(w, b, _), cell(v, b, _).",
    "selective test": "out(w) :- cell(v, b, _), v < 1, cell(w, b, _), w > 0.",
    "shared key": f"out(v) :- cell(v, b, _), v > 0, max q : cell(q, b, _) = {SIZE}.",
    "join on a maximum": "out(w) :- cell(v, b, _), m = max q : edge(v, q), cell(w, b, m).",
    "recursive atom last": "out(1). out(w) :- edge(v, w), cell(w, b, _), out(v), cell(v, b, _).",
    "two recursive atoms": "out(1). out(2). out(w) :- edge(v, w), out(v), edge(u, v), out(u).",
}


@pytest.mark.sampled(8)
@pytest.mark.parametrize("idiom", ONE_BLOCK)
def test_joins_stay_sparse(idiom, load, engine):
    facts = {
        "edge": [(v, v + 1) for v in range(SIZE)],
        "cell": [(v, 0, v) for v in range(SIZE + 1)],
    }
    rows = solve(load(f".decl out(x: number) {ONE_BLOCK[idiom]}"), facts, ["out"], engine)
    assert rows["out"] == [(v + 1,) for v in range(SIZE)]


@needs_souffle
@pytest.mark.parametrize("mine", ["", ".decl f(x: float)"])
def test_output_that_ends_early_is_an_error(mine, load, monkeypatch):
    run = souffle_engine.run

    def run_on_a_full_disk(command, folder):
        printed = run(command, folder)
        [output] = folder.glob("*.csv")
        output.write_bytes(output.read_bytes()[:-1])
        return printed

    monkeypatch.setattr(souffle_engine, "run", run_on_a_full_disk)
    with pytest.raises(LastuseError, match="wrote 2 of the 3 rows"):
        solve(load(mine), GRAPH, ["reached"], "souffle")


@needs_souffle
def test_versions():
    versions = engine_versions()
    assert versions["clingo"].startswith("5.")
    assert versions["souffle"].endswith("-bit)")


@pytest.mark.thorough
@needs_souffle
def test_one_compiled_program_serves_all_facts(load, tmp_path, private_cache, monkeypatch):
    scratch = tmp_path / "temporary files"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    rules = load()
    assert solve(rules, GRAPH, ["reached"], "souffle-compiled") == {"reached": [(1,), (2,), (5,)]}

    monkeypatch.setattr(souffle_compiled, "_executables", {})
    monkeypatch.setattr(souffle_compiled, "_compile", lambda *_: pytest.fail("compiled again"))
    assert solve(rules, {"start": [(8,)]}, ["reached"], "souffle-compiled") == {"reached": [(8,)]}
    assert len(list((private_cache / "souffle").iterdir())) == 1
    assert not list(scratch.iterdir())


def processes_in(folder):
    """Return the names of the processes that work in `folder`."""
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink().is_relative_to(folder):
                names.append((process / "comm").read_text().strip())
        except OSError:
            continue
    return names


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@needs_souffle
@pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
@pytest.mark.parametrize(
    ("name", "child"), [("souffle", "souffle"), ("souffle-compiled", "cc1plus")]
)
def test_interrupt_leaves_nothing_behind(name, child, small_rules, tmp_path):
    (tmp_path / "endless.dl").write_text(".decl n(x: number) n(0). n(x + 1) :- n(x).")
    script = """
import signal, sys
from pathlib import Path
from lastuse.datalog.engines import load_rules, solve
signal.signal(signal.SIGINT, signal.default_int_handler)
solve(load_rules("default", [Path(sys.argv[1])], Path(sys.argv[2])), {}, ["n"], sys.argv[3])
"""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-c", script, tmp_path / "endless.dl", small_rules, name]
        process = subprocess.Popen(command, env={**os.environ, "TMPDIR": scratch})
        try:
            wait_until(lambda: child in processes_in(scratch))
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
        assert not list(Path(scratch).iterdir())
        wait_until(lambda: not processes_in(scratch))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_endless_clingo_solve_ends_with_its_caller(number, small_rules, tmp_path):
    (tmp_path / "endless.dl").write_text(".decl n(x: number) n(0). n(x + 1) :- n(x).")
    script = """
import signal, sys
from pathlib import Path
from lastuse.datalog.engines import load_rules, solve
signal.signal(signal.SIGINT, signal.default_int_handler)
solve(load_rules("default", [Path(sys.argv[1])], Path(sys.argv[2])), {}, ["n"], "clingo")
"""
    caller = psutil.Popen([sys.executable, "-c", script, tmp_path / "endless.dl", small_rules])
    try:
        wait_until(lambda: any(child.cpu_times().user > 0.5 for child in caller.children()))
        [server] = caller.children()
    finally:
        caller.send_signal(number)
    assert caller.wait(timeout=20) == -number
    wait_until(lambda: has_ended(server))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_death_of_clingo_is_an_error_and_the_next_solve_works(load, monkeypatch):
    process = SERVER.start()
    process.kill()
    with monkeypatch.context() as patch, pytest.raises(LastuseError, match=r"ended early \(Killed"):
        patch.setattr(SERVER, "start", lambda: process)
        solve(load(), GRAPH, ["reached"], "clingo")
    assert solve(load(), GRAPH, ["reached"], "clingo") == {"reached": [(1,), (2,), (5,)]}
