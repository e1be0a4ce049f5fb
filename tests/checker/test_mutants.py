"""Every mutant that runs wrong on the backend is reported as a hazard."""

from itertools import count

import pytest

from lastuse.rewrite.pipeline import run_certified
from tests.bufferize import running, shorthand
from tests.bufferize import test_sabotage as tensor_sabotage
from tests.checker.mutants import free_mutants, plan_mutants, stream_mutants
from tests.ownership import harness
from tests.ownership import test_sabotage as stream_sabotage
from tests.sabotage import clauses_of, label, relation_of
from tests.support import parse, rules_of, solver

#: Each kind, with the least number of its mutants.
KINDS = {stream_mutants: 1000, free_mutants: 3950, plan_mutants: 50}
#: Without these, the output is not valid MLIR.
_ABOUT_DOMINANCE = ("early_cell", "uses_across_blocks")


def assert_reported(mutants):
    assert [each.name for each in mutants if each.is_wrong and not each.is_reported] == []
    assert any(each.is_wrong for each in mutants)


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample(kind):
    assert_reported(kind([2]))


@pytest.mark.thorough
def test_five_thousand():
    total = 0
    for kind, least in KINDS.items():
        mutants, seeds = [], count(0, 5)
        while len(mutants) < least:
            mutants += kind(range(start := next(seeds), start + 5))
        print(kind.__name__, len(mutants), "wrong:", sum(each.is_wrong for each in mutants))
        assert_reported(mutants)
        total += len(mutants)
    assert total >= 5000


def _sabotaged(text, clause, passes):
    module = parse(text)
    verdict = run_certified(module, solver(rules=rules_of("default").without(clause)), passes)
    return module, not verdict.introduced


@pytest.mark.parametrize(
    "clause",
    [*filter(stream_sabotage.is_for_stream_safety, clauses_of(*stream_sabotage.WITNESSES))],
    ids=label,
)
@pytest.mark.sampled(96)
def test_stream_rule_is_sabotaged(clause):
    for name in stream_sabotage.WITNESSES[relation_of(clause)].split():
        program = harness.PROGRAMS[name]
        if program.runs:
            module, is_rejected = _sabotaged(program.text, clause, None)
            try:
                harness.executed_copies(program.text, module)
            except harness.Difference:
                assert is_rejected, name


def _is_about_storage(clause):
    """The checker knows nothing of layouts."""
    return "layouts.dl" not in clause.file and relation_of(clause) not in _ABOUT_DOMINANCE


@pytest.mark.parametrize(
    "clause", [*filter(_is_about_storage, clauses_of(*tensor_sabotage.WITNESSES))], ids=label
)
@pytest.mark.sampled(48)
def test_tensor_rule_is_sabotaged(clause):
    for name in tensor_sabotage.WITNESSES[relation_of(clause)].split():
        text = shorthand.PROGRAMS[name].text
        module, is_rejected = _sabotaged(text, clause, ["bufferize"])
        fault = running.fault_of(module, text)
        assert is_rejected or fault is None, f"{name}: {fault}"
