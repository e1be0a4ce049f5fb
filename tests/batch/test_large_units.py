"""A large unit stays in its file until a sandbox needs it, and fails alone."""

import pickle
import subprocess
from pathlib import Path

import pytest

import lastuse
from lastuse.batch.corpus import Corpus
from tests.api.conftest import COMMAND
from tests.batch.conftest import PROGRAM, statuses, write_corpus

PADDING = f"// {'x' * (1 << 20)}\n"
QUICK = {"engine": "clingo", "relations": "kept_copy"}


def test_large_cases_travel_without_their_text(without_cluster):
    cases = [PROGRAM.format(size=size) + PADDING * (size != 16) for size in (8, 16, 24)]
    Path("a.mlir").write_text("// -----\n".join(cases))
    pieces = list(Corpus(["a.mlir"], split=True))
    assert len(pickle.dumps(pieces)) < 2000
    assert [piece.loaded().unit.data.decode() for piece in pieces] == cases
    results = lastuse.analyze_corpus("a.mlir", "out", split_input_file=True, **QUICK)
    assert sorted(results["kept_copy"]["bytes"]) == [8, 16, 24]
    assert lastuse.analyze_corpus("a.mlir", "out", split_input_file=True, **QUICK).reused == 3


def test_a_file_that_changes_meanwhile_is_not_taken_for_the_old_one():
    Path("a.mlir").write_text(PROGRAM.format(size=8) + PADDING)
    [piece] = Corpus(["a.mlir"])
    Path("a.mlir").write_text(PROGRAM.format(size=9) + PADDING)
    with pytest.raises(lastuse.LastuseError, match=r"a\.mlir: the file changed"):
        piece.loaded()


@pytest.mark.thorough
def test_a_file_beyond_the_address_space_fails_alone():
    write_corpus(2)
    with Path("corpus/0a.mlir").open("wb") as sparse:
        sparse.truncate(3 << 30)
    batch = [*COMMAND, "batch", "corpus", "-o", "out", "--engine=clingo", "--jobs=1"]
    limited = ["sh", "-c", 'ulimit -v 2500000 && exec "$@"', "sh", *batch]
    done = subprocess.run(limited, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    results = lastuse.open_results("out")
    assert statuses(results) == {"0": "ok", "0a": "memory", "1": "ok"}
    assert list(results.failures["error"]) == [
        "corpus/0a.mlir: out of memory; `ulimit -v` allows 2,560,000,000 bytes"
    ]
