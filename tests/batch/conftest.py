import contextlib
import os
import pickle
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from lastuse.batch import cluster
from lastuse.batch.job import Runner
from tests.api.conftest import cli  # noqa: F401
from tests.support import TOOLS

#: `%filled` needs a copy of `size` bytes, because `%given` is borrowed.
PROGRAM = """\
util.func public @main(%given: !stream.resource<*>) -> !stream.resource<*> {{
  %c0 = arith.constant 0 : index
  %size = arith.constant {size} : index
  %one = arith.constant 1 : i8
  %filled = stream.async.fill %one, %given[%c0 to %size for %size] : i8 -> %given as !stream.resource<*>{{%size}}
  "my.op"() : () -> ()
  util.return %filled : !stream.resource<*>
}}
"""

# A translator that misbehaves as a comment in the unit tells it to.
TOOL = """\
#!/bin/sh
text=$(cat)
case "$text" in
  *GATE*) if [ ! -e "{folder}/open" ]; then echo $$ > "{folder}/pid"; mv "{folder}/pid" "{folder}/held"; exec sleep 300; fi ;;
  *CRASH_TOOL*) kill -SEGV $$ ;;
  *CRASH_PARENT*) kill -SEGV $PPID; exit ;;
  *HOG*) exec "{python}" -c 'import time; held = b"x" * (700 << 20); time.sleep(300)' ;;
esac
printf '%s\\n' "$text" | "{iree_opt}" "$@"
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_corpus(count, **marks):
    """corpus/0.mlir and so on, then a file for each of `marks`, which ends in that comment."""
    Path("corpus").mkdir(exist_ok=True)
    for number, (name, mark) in enumerate([*((n, "") for n in range(count)), *marks.items()], 1):
        Path(f"corpus/{name}.mlir").write_text(f"{PROGRAM.format(size=8 * number)}// {mark}\n")
    return "corpus"


@pytest.fixture
def tool(tmp_path):
    path = tmp_path / "my-opt"
    path.write_text(
        TOOL.format(folder=tmp_path, python=TOOLS / "python", iree_opt=TOOLS / "iree-opt")
    )
    path.chmod(0o755)
    return str(path)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def held_at_gate():
    """The process of the tool, once a unit marked GATE has reached it. Later ones pass."""
    wait_until(Path("held").exists)
    Path("open").touch()
    return psutil.Process(int(Path("held").read_text()))


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def without_cluster(monkeypatch):
    """Analyse in this process, two units at a time. The list gets the name of each unit."""
    analysed = []

    class Dispatcher:
        def __init__(self, client, order, jobs):
            self.runner = Runner(pickle.loads(order.job))

        def run(self, pieces, count, accept):
            pieces = list(pieces)
            for start in range(0, len(pieces), 2):
                analysed.extend(piece.name for piece in pieces[start : start + 2])
                accept(self.runner.outcomes(pieces[start : start + 2]))

    monkeypatch.setattr(cluster, "connect", lambda *_: contextlib.nullcontext())
    monkeypatch.setattr(cluster, "Dispatcher", Dispatcher)
    return analysed


def tables(folder):
    """The sorted rows of each dataset, as plain pandas reads them, less the times."""
    found = {}
    for dataset in {path.parent for path in Path(folder).rglob("part-*.parquet")}:
        frame = pd.read_parquet(dataset)
        frame = frame[[name for name in frame if not name.endswith("seconds")]]
        found[os.path.relpath(dataset, folder)] = sorted(map(str, frame.to_dict("records")))
    return found


def statuses(results):
    units = results.units
    assert units["unit"].is_unique
    return {
        Path(unit).stem: status for unit, status in zip(units["unit"], units["status"], strict=True)
    }
