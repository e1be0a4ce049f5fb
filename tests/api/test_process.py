"""What only shows in a real process: pipes, signals, descriptors, children and imports."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import lastuse
from lastuse.frontend.files import write_file
from tests.api.conftest import COMMAND, SELECT, process

ENDLESS = "func.func @main() {\n  cf.br ^again\n^again:\n  cf.br ^again\n}\n"


def test_opt_imports_nothing_heavy():
    script = (
        "import sys, lastuse.cli as c; c.main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "opt", SELECT], capture_output=True, text=True
    )
    loaded = set(done.stderr.split())
    assert "stream.async.fill" in done.stdout and "lastuse.frontend.reader" in loaded
    assert not loaded & {
        "numpy",
        "pandas",
        "pyarrow",
        "scipy",
        "dask",
        "bokeh",
        "jinja2",
        "iree",
    }


@pytest.mark.sampled(2)
@pytest.mark.parametrize("command", ["opt", "run"])
def test_closed_pipe_ends_quietly(command):
    reading, writing = os.pipe()
    os.close(reading)
    done = process(command, SELECT, stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_full_disk_is_an_error():
    with Path("/dev/full").open("wb") as full:
        done = process("opt", SELECT, stdout=full)
    assert (done.returncode, done.stderr) == (
        2,
        b"<stdout>: cannot write: No space left on device\n",
    )


@pytest.mark.sampled(2)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_quietly_and_leaves_nothing(number, file, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    os.mkfifo(fifo := tmp_path / "input")
    child = subprocess.Popen(
        [*COMMAND, "run", fifo, "--outputs", scratch / "out.npz"],
        stderr=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(scratch)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # Opening returns once the command is up and reads.
    fifo.write_text(ENDLESS)
    time.sleep(0.3)
    while child.poll() is None:
        child.send_signal(number)
        time.sleep(0.001 if number == signal.SIGTERM else 1)
    assert (child.communicate(timeout=60)[1], child.returncode) == (b"", 128 + number)
    assert not list(scratch.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(child.pid, 0)


def test_dev_stdout_appends_to_a_redirection(file):
    log = file("before\n", "log")
    with log.open("ab") as opened:
        assert process("opt", SELECT, "-o", "/dev/stdout", stdout=opened).returncode == 0
    assert log.read_text() == "before\n" + lastuse.optimize(SELECT)


def test_output_may_be_the_input_behind_a_link(file, tmp_path):
    path = file(SELECT.read_bytes())
    path.chmod(0o640)
    (link := tmp_path / "link.mlir").symlink_to(path)
    assert lastuse.optimize(link, output=link) is None
    assert link.is_symlink() and path.read_text() == lastuse.optimize(SELECT)
    assert path.stat().st_mode & 0o777 == 0o640


def test_an_interrupted_write_leaves_the_old_file(file):
    def pieces():
        yield b"half"
        raise KeyboardInterrupt

    path = file("old")
    with pytest.raises(KeyboardInterrupt):
        write_file(path, pieces())
    assert path.read_text() == "old" and list(path.parent.iterdir()) == [path]


def test_output_in_a_missing_folder(cli, tmp_path):
    target = tmp_path / "absent" / "out.mlir"
    assert cli("opt", SELECT, "-o", target) == (
        2,
        "",
        f"{target}: cannot write: No such file or directory\n",
    )


def test_a_fault_of_ours_is_no_traceback(cli, monkeypatch):
    monkeypatch.delenv("LASTUSE_DEBUG", raising=False)
    monkeypatch.setattr("lastuse.commands.optimize.run_certified", lambda *_, **__: 1 / 0)
    done = cli("opt", SELECT)
    assert done.status == 2 and done.err.startswith("lastuse: internal error (ZeroDivisionError")


@pytest.mark.thorough
def test_processes_share_a_cold_cache(tmp_path):
    environment = {**os.environ, "LASTUSE_CACHE": str(tmp_path)}
    command = [*COMMAND, "opt", SELECT]
    racing = [subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) for _ in range(2)]
    outputs = [each.communicate()[0] for each in racing] + [
        process("opt", SELECT, env=environment).stdout
    ]
    assert outputs == [lastuse.optimize(SELECT).encode()] * 3
    assert len(list((tmp_path / "rules").iterdir())) == 1


def test_very_deep_regions_are_refused_within_the_memory_of_a_small_machine(file):
    path = file("module {\n" * 20_000 + "}\n" * 20_000)
    done = process(
        "opt", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2)
    )
    assert done.returncode == 2
    assert done.stderr.decode().startswith(f"{path}:4097:8: regions nest more than 4,096 deep")
