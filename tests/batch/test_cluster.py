"""Real clusters, limits and signals."""

import asyncio
import contextlib
import gc
import json
import logging
import os
import pty
import select
import signal
import socket
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import psutil
import pytest

import lastuse
from lastuse.batch import cluster
from tests.api.conftest import COMMAND
from tests.batch.conftest import held_at_gate, is_gone, statuses, tables, wait_until, write_corpus
from tests.support import TOOLS

QUICK = {"engine": "clingo", "relations": "kept_copy"}
BATCH = [*COMMAND, "batch", "corpus", "-o", "out", "--engine=clingo", "--relation=kept_copy"]


@pytest.fixture
def own_cluster(tmp_path):
    """The address of a scheduler, and its two workers, which run in another folder than we do."""
    (elsewhere := tmp_path / "elsewhere").mkdir()
    started = []

    def start(*arguments):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [TOOLS / "dask", *arguments, *local, "--scheduler-file=scheduler.json"]
        environment = os.environ | {"TMPDIR": str(elsewhere)}
        started.append(
            psutil.Popen(command, cwd=elsewhere, env=environment, stderr=subprocess.DEVNULL)
        )
        return started[-1]

    def address():
        with contextlib.suppress(OSError, ValueError):
            return json.loads((elsewhere / "scheduler.json").read_text())["address"]

    try:
        start("scheduler", "--port=0")
        workers = [start("worker", "--no-nanny", "--nthreads=1") for _ in range(2)]
        yield wait_until(address), workers
    finally:
        for process in started:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


@pytest.mark.thorough
def test_a_worker_that_is_killed_in_mid_run_costs_no_row(own_cluster, tool):
    address, workers = own_cluster
    Path("mine.dl").write_text(
        ".decl mine(op: Op)\n.output mine\nmine(op) :- kept_copy(op, _, _, _).\n"
    )
    corpus = write_corpus(20, **{"15a": "GATE" + "x" * (1 << 20)})
    options = {"engine": "clingo", "rules": "mine.dl", "syntax_tool": tool, "scheduler": address}
    with ThreadPoolExecutor() as pool:
        run = pool.submit(lastuse.analyze_corpus, corpus, "out", **options)
        held = held_at_gate()
        [victim] = [worker for worker in workers if worker.pid in [p.pid for p in held.parents()]]
        victim.kill()
        results = run.result()
    assert set(statuses(results).values()) == {"ok"}
    assert sorted(results["kept_copy"]["bytes"]) == [8 * number for number in range(1, 22)]
    assert len(results["mine"]) == 21
    wait_until(lambda: is_gone(held))
    [survivor] = [worker for worker in workers if worker is not victim]
    assert not survivor.children()
    assert not list(Path("elsewhere").glob("lastuse-*"))


def test_a_scheduler_that_is_not_there():
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(
            lastuse.LastuseError, match=f"cannot reach the Dask scheduler {address}"
        ):
            lastuse.analyze_corpus(write_corpus(1), "out", scheduler=address, **QUICK)


def test_a_local_cluster_that_stalls_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "_STALLED_TICKS", 1)
    monkeypatch.setattr(cluster.Future, "add_done_callback", lambda *_: None)
    with pytest.raises(lastuse.LastuseError, match="has stalled"):
        lastuse.analyze_corpus(write_corpus(1), "out", jobs=1, **QUICK)


@pytest.mark.thorough
def test_a_time_out_costs_one_unit_and_is_tried_again(tool):
    corpus = write_corpus(2, slow="GATE")
    results = lastuse.analyze_corpus(corpus, "out", syntax_tool=tool, timeout=3, jobs=1, **QUICK)
    assert statuses(results) == {"0": "ok", "1": "ok", "slow": "timeout"}
    assert list(results.failures["error"]) == [
        "corpus/slow.mlir: not done after 3 s; raise --timeout to analyse it"
    ]
    Path("open").touch()
    results = lastuse.analyze_corpus(corpus, "out", syntax_tool=tool, **QUICK)
    assert (results.reused, statuses(results)["slow"], len(results["kept_copy"])) == (2, "ok", 3)


@pytest.mark.thorough
def test_a_crash_or_too_much_memory_costs_one_unit(tool):
    corpus = write_corpus(2, hog="HOG", tool="CRASH_TOOL", parent="CRASH_PARENT")
    before = psutil.Process().children(recursive=True)
    results = lastuse.analyze_corpus(
        corpus, "out", syntax_tool=tool, memory_limit=600 << 20, jobs=1, **QUICK
    )
    assert statuses(results) == {
        "0": "ok",
        "1": "ok",
        "hog": "memory",
        "tool": "crashed",
        "parent": "crashed",
    }
    hog, parent, tool = results.failures["error"]
    assert (
        "--memory-limit" in hog and "Segmentation fault" in parent and "Segmentation fault" in tool
    )
    assert list(results["kept_copy"]["unit"]) == ["corpus/0.mlir", "corpus/1.mlir"]
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def start_batch(*arguments, **options):
    Path("scratch").mkdir(exist_ok=True)
    return psutil.Popen(
        [*BATCH, *arguments],
        env=os.environ | {"TMPDIR": str(Path("scratch").absolute())},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )


@pytest.mark.thorough
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.sampled(2)
def test_a_run_that_is_stopped_leaves_nothing_and_resumes(number, tool, without_cluster):
    corpus = write_corpus(16, last="GATE")
    client = start_batch("--syntax-tool", tool, "--jobs=1", "--timeout=300")
    held_at_gate()
    wait_until(lambda: lastuse.open_results("out").unit_count)
    family = client.children(recursive=True)
    listening = [c for p in [client, *family] for c in p.net_connections() if c.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    with pytest.raises(lastuse.LastuseError, match="another run is writing"):
        lastuse.analyze_corpus(corpus, "out", syntax_tool=tool, **QUICK)

    os.killpg(client.pid, number)
    assert client.communicate(timeout=60) == (b"", b"")
    if number == signal.SIGINT:
        assert client.returncode == 130 and all(map(is_gone, family))
        assert not list(Path("scratch").iterdir())
    wait_until(lambda: all(map(is_gone, family)))
    assert not lastuse.open_results("out").is_complete

    results = lastuse.analyze_corpus(corpus, "out", syntax_tool=tool, **QUICK)
    assert (results.reused, without_cluster) == (16, ["corpus/last.mlir"])
    lastuse.analyze_corpus(corpus, "whole", **QUICK)
    assert tables("out") == tables("whole")


@pytest.mark.thorough
def test_a_terminal_gets_a_bar_and_a_closed_pipe_ends_quietly():
    write_corpus(2)
    reading, writing = os.pipe()
    os.close(reading)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    client = start_batch(stdout=writing, stderr=terminal)
    assert client.wait(100) == 141
    shown = os.read(screen, 1 << 16)
    for descriptor in (writing, screen, terminal):
        os.close(descriptor)
    assert b"0/2" in shown and b"\n" not in shown
    assert not list(Path("scratch").iterdir())
    assert lastuse.open_results("out").is_complete


def test_a_timer_that_dask_drops_is_not_logged_but_other_lost_errors_are(caplog):
    futures = []

    async def fail(*errors):
        for error in errors:
            futures.append(asyncio.Future())
            futures[-1].set_exception(error)

    with cluster.connect(None, 1) as client:
        assert client.loop is client.cluster.loop
        client.sync(fail, TimeoutError("Timeout"), ValueError("on Dask's loop"))
    asyncio.run(fail(TimeoutError("Timeout")))
    futures.clear()
    gc.collect()
    lost = [str(record.exc_info[1]) for record in caplog.records if record.name == "asyncio"]
    assert sorted(lost) == ["Timeout", "on Dask's loop"]
    assert not logging.getLogger("asyncio").filters


def test_a_local_cluster_ignores_settings_for_remote_ones():
    preload = "open('preloaded', 'w').close()"
    with socket.create_server(("127.0.0.1", 0)) as remote:
        address = f"tcp://127.0.0.1:{remote.getsockname()[1]}"
        settings = {
            "scheduler-address": address,
            "distributed.scheduler.contact-address": address,
            "distributed.scheduler.idle-timeout": "1ms",
            "distributed.worker.lifetime.duration": "1ms",
            "distributed.comm.require-encryption": True,
            "distributed.comm.default-scheme": "tls",
            "distributed.comm.tls.ca-file": "absent.pem",
            "distributed.scheduler.dashboard.tls.cert": "absent.pem",
            **{
                f"distributed.{role}.preload": [preload]
                for role in ("client", "scheduler", "worker")
            },
        }
        with dask.config.set(settings):
            results = lastuse.analyze_corpus(write_corpus(1), "out", jobs=1, **QUICK)
            assert {name: dask.config.get(name) for name in settings} == settings
        assert select.select([remote], [], [], 0)[0] == []
    assert statuses(results) == {"0": "ok"}
    assert not Path("preloaded").exists()
