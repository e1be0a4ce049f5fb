"""The search for the fewest copies, and how `default` fares against it on a small sample."""

import pytest

from benchmarks.optimum import measure
from benchmarks.placements.search import Placement, Search
from benchmarks.placements.traces import entries
from tests.ownership.harness import PROGRAMS
from tests.support import parse


@pytest.mark.parametrize(
    ("name", "fewest"),
    [
        ("read_after_the_write", 1),
        ("only_the_shared_branch_copies", 0.5),
        ("input_is_copied_once_before_the_loop", 1),
        ("outer_buffer_is_copied_in_each_iteration", 1.5),
    ],
)
def test_the_search_finds_the_fewest_copies_on_average(name, fewest):
    (paths,) = entries(parse(PROGRAMS[name].text))
    search = Search(list(paths))
    assert search.blame(Placement()) is not None
    right = search.right_placements(lambda costs: True)
    assert min(search.mean(search.costs(placement)) for placement in right) == fewest


@pytest.mark.thorough
def test_default_is_never_wrong_and_mostly_optimal():
    default, original = measure(50, names=["default", "original"])
    assert default["wrong"] == 0 < original["wrong"]
    assert default["optimal"] >= 0.9
