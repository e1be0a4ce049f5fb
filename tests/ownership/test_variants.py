"""Each variant, and each engine, stands to `default` on clingo as its file says."""

import random
import re
from functools import cache

import pytest

from tests.generators.stream import FEATURES, program
from tests.ownership.harness import PROGRAMS, executed_copies, kept_causes
from tests.support import (
    CASES,
    CORPUS,
    MODELS,
    lit_cases,
    needs_corpus,
    needs_souffle,
    optimized,
    parse,
    solver,
)

RELATIONS = [
    *("last_user", "by_value_argument", "mutated_argument"),
    *("in_place", "elidable_copy", "kept_copy"),
]
DECISIONS = ["wants", "inserted_copy", "remade", "moved_read", "forwarded_read", "dead_update"]


def together(texts):
    """One module that nests each program, since a solve costs more to start than a program adds."""
    aliases = {line: None for text in texts for line in re.findall(r"(?m)^#.*\n", text)}
    nested = ("module {\n" + re.sub(r"(?m)^#.*\n", "", text) + "\n}\n" for text in texts)
    return parse("".join([*aliases, *nested]))


def random_programs(count, features=FEATURES):
    return [program(random.Random(seed), 20, features) for seed in range(count)]


@cache
def sample(name):
    match name:
        case "named":
            return together([each.text for each in PROGRAMS.values()])
        case "random":
            return together(random_programs(40))
        case "cases":
            return together([path.read_text() for path in sorted(CASES.glob("stream/*.mlir"))])
        case "upstream":
            paths = [*CORPUS.glob("2021/*.mlir"), *CORPUS.glob("iree/stream/elide_*.mlir")]
            return together([case for path in sorted(paths) for case in lit_cases(path)])
    return parse(next(model for model in MODELS if model.name == name) / "stream.mlir")


@cache
def solved(name, variant="default", engine="clingo"):
    return solver(variant, engine).solve(sample(name), RELATIONS + DECISIONS).ids


SAMPLES = [
    *("named", "random", "cases"),
    pytest.param("upstream", marks=needs_corpus),
    *(model.name for model in MODELS),
]


@needs_souffle
@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.sampled(8)
def test_souffle_gives_the_rows_of_clingo(name):
    assert solved(name)["last_user"]
    assert solved(name, engine="souffle") == solved(name)


@pytest.mark.sampled(6)
@pytest.mark.parametrize("name", SAMPLES)
def test_naive_equals_default(name):
    assert solved(name, "naive") == solved(name)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("variant", ["no-calls", "no-ranges"])
@pytest.mark.sampled(24)
def test_a_coarser_variant_knows_the_same_uses(variant, name):
    for relation in ("last_user", "mutated_argument"):
        assert solved(name, variant)[relation] == solved(name)[relation]


@pytest.mark.sampled(4)
@pytest.mark.parametrize("name", SAMPLES)
def test_no_ranges_overwrites_only_what_default_does(name):
    assert set(solved(name, "no-ranges")["in_place"]) <= set(solved(name)["in_place"])


def test_no_calls_equals_default_without_calls():
    module = together(random_programs(20, FEATURES - {"calls"}))
    coarse, sharp = (solver(each).solve(module, RELATIONS).ids for each in ("no-calls", "default"))
    assert coarse["kept_copy"]
    assert coarse == sharp


@pytest.mark.parametrize(
    ("variant", "name", "causes"),
    [
        ("no-calls", "argument_and_result_are_moved", ("call", "call")),
        ("no-calls", "reading_callee_borrows", ("escapes",)),
        ("no-ranges", "copy_between_disjoint_ranges", ("same_op",)),
        ("no-ranges", "read_of_another_range", ("later_use",)),
        ("no-ranges", "slice_moves_within_its_source", ("source_overwritten",)),
    ],
)
def test_a_coarser_variant_keeps_copies_that_default_removes(variant, name, causes):
    assert PROGRAMS[name].causes == ()
    assert kept_causes(optimized(PROGRAMS[name].text, variant=variant), variant=variant) == causes


@pytest.mark.thorough
@pytest.mark.sampled(3)
@pytest.mark.parametrize("variant", ["no-calls", "no-ranges", "no-inplace"])
def test_a_coarser_variant_is_sound(variant):
    for text in random_programs(10):
        executed_copies(text, optimized(text, variant=variant))


def test_each_copy_has_a_cause():
    for name in ("named", "random"):
        assert solver().solve(sample(name), ["assert_copy_has_cause"]).ids == {
            "assert_copy_has_cause": []
        }
