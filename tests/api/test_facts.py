"""`lastuse facts`, and plain Soufflé on what it writes."""

import shlex
import subprocess

import pytest

import lastuse
from lastuse.datalog.engines import load_rules
from tests.api.conftest import SELECT, UPDATE
from tests.support import CASES, ROOT, needs_souffle, parse, solver

RULES = load_rules()
PUBLIC = [name for name, relation in RULES.relations.items() if relation.is_public]


def test_each_input_relation_has_a_file(cli, tmp_path):
    done = cli("facts", SELECT, "-o", tmp_path / "my facts")
    inputs = {f"{name}.facts" for name, relation in RULES.relations.items() if relation.is_input}
    assert {path.name for path in (tmp_path / "my facts").iterdir()} == inputs
    assert "\t%picked\n" in (tmp_path / "my facts" / "value_name.facts").read_text()
    assert str(tmp_path / "my facts") in shlex.split(done.out.splitlines()[1])


def test_cases_get_a_folder_each_and_a_bad_one_leaves_nothing(cli, file, tmp_path):
    good, bad = (
        file(f"{UPDATE}// -----\n{case}", f"{n}.mlir") for n, case in enumerate([UPDATE, "x"])
    )
    assert cli("facts", bad, "--split-input-file", "-o", tmp_path / "facts").status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["my files"]
    assert cli("facts", good, "--split-input-file", "-o", tmp_path / "facts").status == 0
    assert sorted(path.name for path in (tmp_path / "facts").iterdir()) == ["case1", "case2"]


@pytest.mark.thorough
@needs_souffle
def test_plain_souffle_derives_our_rows(file, tmp_path):
    # Soufflé takes seconds to check all the rules, so one module holds each level of IR.
    paths = [
        ROOT / "examples" / "models" / "cond_state" / "stream.mlir",
        ROOT / "examples" / "models" / "heat_stencil" / "flow.mlir",
        CASES / "tensor" / "disjoint_slices.mlir",
        CASES / "loops" / "invariant_load_distinct_buffers.mlir",
    ]
    generic = (lastuse.optimize(path, passes=[], generic=True) for path in paths)
    source = file("".join(generic).replace("jit_main", "first", 1))
    rules = lastuse.write_facts(source, output=tmp_path / "facts")
    command = ["souffle", "--no-preprocessor", "-F", tmp_path / "facts", "-D", tmp_path, rules]
    subprocess.run(command, check=True, capture_output=True)

    ours = solver().solve(parse(source), PUBLIC).ids
    assert ours["last_user"] and ours["kept_copy"] and ours["hoistable"] and ours["binding_access"]
    for name in PUBLIC:
        lines = (tmp_path / f"{name}.csv").read_text().splitlines()
        assert sorted(lines) == sorted("\t".join(map(str, row)) for row in ours[name]), name
