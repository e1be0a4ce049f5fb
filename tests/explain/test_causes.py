"""Every copy that is left has a cause with its own words, the same on both engines."""

import ast
import random
import re
from collections import Counter

import pytest

import lastuse
from lastuse.datalog.engines import load_rules, variants
from lastuse.explanations.compiled import wording as of_models
from lastuse.explanations.passes import wording
from lastuse.explanations.passes.survey import Survey
from lastuse.rewrite.pipeline import run_passes
from tests.generators import stream, tensor
from tests.ownership.harness import PROGRAMS
from tests.support import CASES, MODELS, ROOT, lit_cases, needs_souffle, parse, solver

FILES = sorted(CASES.rglob("*.mlir")) + [
    model / f"{level}.mlir" for model in MODELS for level in ("stream", "tensor")
]
WORD = re.compile(r'"([a-z_]+)"')


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def causes_in_rules(relation):
    """The words that any variant puts into a `cause` column on the way to `relation`."""
    found = set()
    for rules in map(load_rules, variants()):
        pending = [rules.relation(relation).full_name]
        for name in pending:
            for clause in (each for each in rules.all_clauses if each.relation == name):
                head = clause.text.partition(":-")[0]
                found.update(WORD.findall(head), re.findall(r'\bcause = "(\w+)"', clause.text))
                pending += [
                    other
                    for other in dict.fromkeys(clause.joined)
                    if other not in pending
                    and ("cause", "Cause") in rules.by_full_name[other].columns
                ]
    return found


def causes_in_facts():
    """The words that the front end states in a column of that name."""
    relations = load_rules("default").relations
    with_cause = {name for name, each in relations.items() if ("cause", "Cause") in each.columns}
    found = set()
    for path in (ROOT / "frontend" / "facts" / "buffers").glob("*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
                words = [call.func.attr, *WORD.findall(ast.unparse(call).replace("'", '"'))]
                relation, *rest = words[words[0] == "state" :] or [""]
                found.update(rest if relation in with_cause else ())
    return found


def test_each_cause_of_a_copy_has_wording():
    causes = causes_in_rules("kept_copy") | causes_in_facts()
    assert {"later_use", "layout", "requested", "not_examined"} <= causes
    assert causes ^ wording.KEPT.keys() == {
        "explicit",
        "not_elided",
        "output_buffer",
        "saved",
        "unsure_delivery",
    }
    assert all(words.remedy for words in wording.KEPT.values())


def test_each_cause_of_a_move_in_a_model_has_wording():
    relations = ("kept_paste", "kept_round_trip", "kept_update", "saving_cause")
    causes = set().union(*map(causes_in_rules, relations))
    # These only feed other rules, or have the words that they have for IR.
    others = {"pasted_twice", "pending", "unknown_op", "used_elsewhere"}
    assert "reads_destination" in causes and causes - others <= of_models.MODEL.keys()


def test_each_cause_of_an_elision_or_a_stay_has_wording():
    assert causes_in_rules("elision_cause") | {"in_place"} == wording.ELIDED.keys()
    assert {"varies", "overwritten"} <= causes_in_rules("stay_rank") <= wording.STAYS.keys()


def test_the_manual_lists_each_cause():
    page = (ROOT / "docs" / "explain.md").read_text()
    names = [
        *wording.KEPT,
        *wording.STAYS,
        *wording.HOISTED,
        *of_models.MODEL,
        *of_models.ALLOCATED,
    ]
    assert [name for name in names if f"`{name}`" not in page] == []


def copy_lines(module):
    """The lines of the ops that surely are copies, and of those that may be, found without rules."""
    sure, possible = Counter(), Counter()
    for op in module.root.walk():
        if op.name == "memref.copy":
            maker = op.operands[1].producer
            possible[op.line] += 1
            sure[op.line] += maker is not None and maker.name == "memref.alloc"
        elif op.name in ("stream.async.clone", "stream.async.slice", "stream.async.transfer"):
            possible[op.line] += 1
            places = {op.attr_text("source_affinity"), op.attr_text("target_affinity")} - {None}
            is_staged = "staging" in f"{op.operands[0].type}{op.result.type}"
            sure[op.line] += len(places) < 2 and not is_staged
    return +sure, possible


def explained(source, engine="clingo"):
    """The copies that are left. Fails on one with no finding, cause, remedy or place."""
    survey = Survey(parse(source), solver(engine=engine), run_passes, None)
    findings, lines = survey.kept_copies(), survey.given.module.source.lines
    sure, possible = copy_lines(survey.optimized)
    assert sure.total() <= len(findings) <= possible.total()
    for finding in findings:
        assert finding.cause in wording.KEPT.keys() - {"not_elided"}
        assert finding.trail[-1].role == finding.cause and finding.remedy and finding.value
        for mark in finding.trail:
            marked = lines[mark.line - 1][mark.column - 1 :][: mark.length]
            assert marked == mark.value or mark.op.endswith(marked), (mark, marked)
    return findings


def test_a_copy_without_a_finding_fails(monkeypatch):
    monkeypatch.setattr(Survey, "kept_copies", lambda self: [])
    for path in ("stream/select_then_fill.mlir", "tensor/outer_value_updated_in_loop.mlir"):
        with pytest.raises(AssertionError):
            explained(CASES / path)


@pytest.mark.sampled(16)
@needs_souffle
@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_cases_and_models_on_both_engines(path, monkeypatch):
    # Trying donations takes most of the time, and test_remedies has them.
    monkeypatch.setattr("lastuse.explanations.passes.donations._MOST_TRIALS", 0)
    assert explained(path, "clingo") == explained(path, "souffle")


@pytest.mark.parametrize("case", lit_cases(ROOT / "tests" / "explain" / "tensor_copies.mlir"))
def test_causes_of_tensors(case):
    expected = re.search("// CAUSES: (.*)", case)[1].split()
    assert [finding.cause for finding in explained(case)] == expected


ONE_FOR_EACH_CAUSE = {each.causes: each for each in PROGRAMS.values() if len(each.causes) == 1}


@pytest.mark.sampled(2)
@pytest.mark.parametrize("program", ONE_FOR_EACH_CAUSE.values(), ids=lambda each: each.causes[0])
def test_causes_of_streams(program):
    assert {finding.cause for finding in explained(program.text)} <= set(program.causes)


@pytest.mark.thorough
@pytest.mark.sampled(2)
@pytest.mark.parametrize("generator", [stream, tensor], ids=["stream", "tensor"])
def test_random_programs(generator, monkeypatch):
    monkeypatch.setattr("lastuse.explanations.passes.donations._MOST_TRIALS", 0)
    programs = (generator.program(random.Random(seed), 12) for seed in range(6))
    assert sum(len(explained(program)) for program in programs)


def test_a_cause_of_the_users_own_is_shown_by_name(file):
    text = """.comp Mine : Variant {
        foreign(value, "pinned_{0}", op) :- op_name(op, "tensor.from_elements"), result(op, _, value).
        cause_rank("pinned_{0}", 50).
    }
    .init analysis = Mine"""
    rules = file(text, "mine.dl")
    program = b"""func.func @main(%x: f32, %i: index) -> tensor<2xf32> {
      %t = tensor.from_elements %x, %x : tensor<2xf32>
      %u = tensor.insert %x into %t[%i] : tensor<2xf32>
      return %u : tensor<2xf32>
    }"""
    [copy] = lastuse.explain(program, rules=rules, engine="clingo")
    assert "`pinned_{0}`, and blame tensor.from_elements on line 2" in copy.reason
