"""The rules lie in layers, as `docs/architecture.md` says."""

import re
from pathlib import PurePosixPath

import pytest

from lastuse.datalog.engines import load_rules
from lastuse.datalog.load import RULES_DIRECTORY
from tests.rules.circles import circles, uses

#: Each may use those before it.
SHARED = ["schema", "bounds", "structure", "storage", "liveness", "ownership"]
#: Each pass may use the shared layers, and these other passes.
PASSES = {
    "copies": [],
    "placement": ["copies"],
    "tensors": ["copies"],
    "streams": ["copies"],
    "cleanup": [],
    "closures": ["cleanup"],
    "loops": [],
}
MAY_USE = {
    **{layer: SHARED[:number] for number, layer in enumerate(SHARED)},
    **{name: SHARED + others for name, others in PASSES.items()},
    "check": ["schema"],
    "public": [*SHARED, *PASSES, "check"],
}
DECIDING = sorted(
    path
    for folder in {*SHARED, *PASSES} - {"schema"}
    for path in (RULES_DIRECTORY / folder).glob("*.dl")
    if ":-" in path.read_text()
)


def layer_of(file):
    return PurePosixPath(file).parts[1].removesuffix(".dl")


def test_no_file_is_in_a_circle():
    """The checker is one fixpoint, and its files are the chapters of that."""
    users = {user for circle in circles(load_rules()) for user, _ in circle}
    assert {file for file in users if layer_of(file) != "check"} == set()


def test_each_layer_uses_only_those_before_it():
    upward = {
        (user, provider): names
        for (user, provider), names in uses(load_rules()).items()
        if layer_of(provider) not in [layer_of(user), *MAY_USE[layer_of(user)]]
    }
    assert upward == {}


def test_each_file_opens_with_what_it_guarantees():
    silent = [path for path in DECIDING if "Guarantees:" not in path.read_text().split(".once")[0]]
    assert DECIDING and silent == []


@pytest.mark.parametrize("counter", ["edges", "steps", "length"])
def test_bounds_on_chains_are_named(counter):
    literal = re.compile(rf"\b{counter} (<=?|=) \d")
    assert [path for path in DECIDING if literal.search(path.read_text())] == []
