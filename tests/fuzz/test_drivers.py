"""A short, seeded run of each fuzzer's target, and a proof that a fault would be noticed."""

import pytest

from lastuse.ir.attributes import parse_attribute
from tests.fuzz import parsers, programs
from tests.support import CASES


@pytest.mark.sampled(12)
@pytest.mark.parametrize("seed", range(12))
def test_passes_in_random_order(seed):
    assert programs.faults(*programs.case(seed), seed) == []


def test_a_faulty_pass_is_found_and_singled_out(monkeypatch):
    monkeypatch.setattr("lastuse.rewrite.elide_copies.run", lambda module, solver: None)
    text = (CASES / "stream" / "select_then_fill.mlir").read_text()
    assert programs.fewest_passes(text, ["hoist", "elide-copies", "cleanup"], 0) == ["elide-copies"]


def test_each_prefix_of_a_seed_is_read_or_refused(tmp_path):
    generic, datalog = parsers.EXTRA_GENERIC.encode(), parsers.DATALOG_SEEDS[0].encode()
    parsers.write_small_rules(tmp_path)
    assert {parsers.read_generic(generic[:end]) for end in range(len(generic) + 1)} == {True, False}
    outcomes = {parsers.read_datalog(tmp_path, datalog[:end]) for end in range(len(datalog) + 1)}
    assert outcomes == {True, False}


@pytest.mark.parametrize("text", ["0x7FC00 : bf16", "0x1FFFFFFFF : f32", "-0x1 : f16"])
def test_bits_that_do_not_fit_their_float_are_refused(text):
    with pytest.raises(ValueError, match="does not fit"):
        parse_attribute(text)
