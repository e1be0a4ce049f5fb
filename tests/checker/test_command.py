"""`lastuse verify`, and what `opt` and `check` make of the checker's findings."""

import json
import warnings

import numpy as np
import pytest

import lastuse
from lastuse.cli import main
from tests.checker.shorthand import PROGRAMS
from tests.generators.stream_shorthand import expand
from tests.ownership.shapes import STREAMS, live_across_ifs
from tests.support import CASES, MODELS, header, iree_opt, printed
from tests.support import parse as parsed

SELECT = CASES / "stream" / "select_then_fill.mlir"
ELISION = ("--iree-stream-materialize-copy-on-write", "--iree-stream-elide-async-copies")
ONE_SHOT = "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops test-analysis-only"
WRONG_IN_ONE_SHOT = {
    "callee_returns_constant": "borrowed_written",
    "callee_returns_one_value_twice": "overwritten",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="program.mlir"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return save


def overriding(relation, rule=""):
    return f".comp Mine : Variant {{\n.override {relation}\n{rule}\n}}\n.init analysis = Mine\n"


def silently(text, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return lastuse.optimize(text, **options)


def test_a_hazard_shows_the_write_the_read_and_the_way_between(saved, capsys):
    path = saved(printed(parsed(PROGRAMS["callee_writes_its_argument"].text)))
    assert main(["verify", path]) == 1
    shown = capsys.readouterr().out
    for words in ("[overwritten]", "%p is overwritten here", "by way of this call", "%a is read"):
        assert words in shown
    assert shown.endswith("1 hazard\n")


def test_what_cannot_be_certified_is_no_hazard(saved, capsys):
    assert main(["verify", saved(PROGRAMS["unknown_op_may_write"].text), "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert (found["certified"], found["hazards"]) == (False, [])
    assert "other.use is not modelled" in found["uncertified"][0]["reason"]


def test_a_right_program_is_certified(saved, capsys):
    assert main(["verify", saved(silently(SELECT))]) == 0
    assert capsys.readouterr().out.startswith("certified")


def test_every_kind_of_fault_is_put_into_words():
    first = {kind: program for program in PROGRAMS.values() for kind in program.kinds}
    for kind, program in first.items():
        found = lastuse.verify(program.text.encode())
        assert f"[{kind}]" in str(found) and "{value}" not in str(found)


def test_the_relations_have_what_verify_shows():
    text = PROGRAMS["read_after_the_write"].text.encode()
    rows = lastuse.analyze(text)["hazard"]
    assert [*zip(rows["kind"], rows["op_line"], strict=True)] == [
        (each.cause, each.line) for each in lastuse.verify(text).hazards
    ]


@pytest.mark.parametrize("path", sorted(CASES.glob("stream/*.mlir")), ids=lambda path: path.stem)
@pytest.mark.sampled(4)
def test_irees_elision_has_a_hazard_just_where_it_gives_a_wrong_value(path):
    elided = iree_opt(path.read_text(), *ELISION).encode()
    results = [each.tolist() for each in lastuse.run(elided, as_is=True).results]
    assert bool(lastuse.verify(elided).hazards) == (results != header(path, "RESULT"))


@pytest.mark.sampled(12)
@pytest.mark.parametrize("path", sorted(CASES.glob("tensor/*.mlir")), ids=lambda path: path.stem)
def test_one_shots_plan(path):
    found = lastuse.verify(iree_opt(path.read_text(), ONE_SHOT).encode())
    expected = [WRONG_IN_ONE_SHOT[path.stem]] if path.stem in WRONG_IN_ONE_SHOT else []
    assert ([each.cause for each in found.hazards], found.uncertified) == (expected, [])


@pytest.mark.parametrize(
    "path",
    [
        *sorted(CASES.glob("[st]*/*.mlir")),
        *(m / f"{n}.mlir" for m in MODELS for n in ("stream", "tensor")),
    ],
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
@pytest.mark.sampled(20)
def test_our_output_is_certified(path):
    assert silently(path)


def test_a_rejected_result_is_not_written(saved, tmp_path, capsys):
    rules, output = saved(overriding("obstacle"), "mine.dl"), tmp_path / "out.mlir"
    arguments = ["opt", str(SELECT), "--rules", rules, "-o", str(output)]
    assert main(arguments) == 1
    assert "[overwritten]" in capsys.readouterr().err and not output.exists()
    assert main([*arguments, "--no-verify"]) == 0 and output.exists()


def test_a_rejected_case_of_a_split_file_is_a_finding(saved):
    both = saved(f"{SELECT.read_text()}\n// -----\n{expand('%a = new')}")
    rules = saved(overriding("obstacle"), "mine.dl")
    assert main(["opt", both, "--split-input-file", "--rules", rules]) == 1


def test_output_that_differs_from_the_input_by_more_than_copies_is_rejected(saved):
    text = expand("%a = new\n%s = splat\n%p = slice %s 0:4\n%b = update %p into %a 0:4\nsee %b")
    rules = saved(overriding("dead_update", "dead_update(op) :- updates(op, _)."), "mine.dl")
    assert not lastuse.check(text.encode(), rules=rules)
    with pytest.raises(lastuse.Rejected) as rejection:
        lastuse.optimize(text.encode(), rules=rules)
    assert [each.cause for each in rejection.value.verification.hazards] == ["changed"]


def test_the_variant_original_gets_a_warning(capsys):
    assert main(["opt", str(SELECT), "--variant", "original"]) == 0
    shown = capsys.readouterr()
    assert "warning: the result has a hazard" in shown.err and "util.func" in shown.out


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("text", "passes", "words"),
    [
        (PROGRAMS["read_after_the_write"].text, "form-streams", "the input already has a hazard"),
        (PROGRAMS["host_does_not_wait"].text, None, "the input already has a hazard"),
        (PROGRAMS["freed_on_one_branch"].text, "bufferize", "the input already has a hazard"),
        (PROGRAMS["unknown_op_may_write"].text, None, "cannot certify the result: other.use"),
        (live_across_ifs(STREAMS, 2000), "materialize-cow", "cannot certify the result: so many"),
    ],
    ids=["in_place", "race", "leak", "unknown_op", "too_large"],
)
def test_what_the_passes_have_not_brought_about_gets_a_warning(text, passes, words):
    with pytest.warns(UserWarning, match=words):
        assert lastuse.optimize(text.encode(), passes=passes)


DELIVERY = PROGRAMS["result_is_delivered"].text.encode()
MATERIALIZED = b"""func.func @main(%x: tensor<2xf32>, %out: memref<4xf32>) {
  %all = bufferization.to_tensor %out restrict writable : memref<4xf32> to tensor<4xf32>
  %part = tensor.extract_slice %all[1] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %r = bufferization.materialize_in_destination %x in %part : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}"""


def test_by_value_a_later_import_sees_the_delivered_result():
    runs = [
        lastuse.run(DELIVERY, inputs=[np.int64(0), np.full(4, n, np.int32)], reference=True)
        for n in (1, 2)
    ]
    assert runs[0].results == runs[1].results


def test_a_write_to_named_storage_that_goes_to_a_copy_is_seen(saved):
    text = PROGRAMS["result_is_delivered_and_not_read"].text.encode()
    rule = 'inserted_copy(op, 0) :- op_name(op, "stream.async.update").'
    rules = saved(f".comp Mine : Variant {{ {rule} }}\n.init analysis = Mine\n", "mine.dl")
    assert lastuse.check(text)
    assert "afterwards, argument 1 differs" in str(lastuse.check(text, rules=rules).findings)
    with pytest.raises(lastuse.Rejected, match="lost_write"):
        lastuse.optimize(text, rules=rules)


def test_check_sees_a_destination_that_is_not_written(monkeypatch):
    assert lastuse.check(MATERIALIZED)
    monkeypatch.setattr("lastuse.rewrite.bufferize.name_destinations", lambda *_: None)
    assert "afterwards, argument 1 differs" in lastuse.check(MATERIALIZED).findings[0]
