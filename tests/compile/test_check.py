"""`lastuse check MODEL` runs our module and IREE's, and lets the reference judge between them."""

import re

import pytest

import lastuse
from tests import support
from tests.compile.running import CASES, VMVX

#: IREE's own module gives wrong results for this one.
ROTATED = CASES / "jax" / "donated_passthrough.mlir"


def test_a_right_model_gets_its_costs_beside_irees(cli):
    done = cli("check", CASES / "torch" / "step_on_buffer.mlir", *VMVX)
    assert done.status == 0 and done.out.splitlines()[-1].startswith("ok")
    rows = dict(re.findall(r"(?m)^(lastuse|iree-compile) .* ([\d,]+)$", done.out))
    ours, theirs = (int(rows[name].replace(",", "")) for name in ("lastuse", "iree-compile"))
    assert 8 * 2**20 <= ours < 9 * 2**20 < theirs


@pytest.mark.thorough
def test_where_iree_is_wrong_the_reference_says_so():
    result = lastuse.check(ROTATED, flags=VMVX)
    assert result
    assert re.search(r"IREE's own module is wrong: .*result 3", " ".join(result.notes))


@pytest.mark.thorough
def test_a_difference_that_the_reference_cannot_judge_is_a_finding(cli):
    done = cli("check", ROTATED, "--max-steps=1", *VMVX)
    assert done.status == 1 and "the reference cannot say" in done.out


def test_a_wrong_module_of_ours_is_a_finding(cli):
    path = support.CASES / "stream" / "select_then_fill.mlir"
    done = cli("check", path, "--compiled", "--variant=original", *VMVX)
    assert done.status == 1 and "ok:" not in done.out


@pytest.mark.thorough
def test_ir_is_compiled_only_when_asked(cli):
    path = CASES / "torch" / "buffer_old_and_new.mlir"
    assert "iree-compile" not in cli("check", path).out
    done = cli("check", path, "--compiled", *VMVX)
    assert done.status == 0 and "iree-compile" in done.out
