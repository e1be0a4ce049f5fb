"""The check on the checker: a certified program runs in place as it does by value, on every path."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest

from lastuse.backend import run_module
from lastuse.support.errors import LastuseError
from tests.checker.judging import facts_of, kinds_of
from tests.checker.small_programs import module_of, paths, shapes

_AT_ONCE = 1000


def goes_wrong(module, shape):
    for path in paths(shape):
        try:
            found, expected = (
                run_module(module, "main", [np.int64(path)], overwrite_resources=in_place)
                for in_place in (True, False)
            )
        except LastuseError:
            return True
        if found.results != expected.results or found.leaks:
            return True
    return False


def survey(alphabet, chosen, *, runs_rejected):
    """Counts the programs by whether they are certified, and whether they go wrong."""
    counts = Counter()
    while batch := list(islice(chosen, _AT_ONCE)):
        modules = [module_of(alphabet, shape) for shape in batch]
        verdicts = kinds_of([facts_of(module) for module in modules])
        for shape, module, kinds in zip(batch, modules, verdicts, strict=True):
            is_wrong = (runs_rejected or not kinds) and goes_wrong(module, shape)
            assert kinds or not is_wrong, f"{shape} is certified:\n{module.source.text}"
            counts["certified" if not kinds else "wrong" if is_wrong else "rejected"] += 1
    return counts


@pytest.mark.parametrize(
    ("alphabet", "most", "stride"), [("names", 5, 503), ("words", 5, 1801), ("frees", 3, 3)]
)
def test_a_sample(alphabet, most, stride):
    """Nearly all longer programs with frees leak."""
    counts = survey(alphabet, islice(shapes(alphabet, most), 0, None, stride), runs_rejected=True)
    assert counts["certified"] and counts["wrong"]


@pytest.mark.thorough
@pytest.mark.parametrize(("alphabet", "most"), [("names", 5), ("words", 4), ("frees", 4)])
def test_all(alphabet, most):
    counts = survey(alphabet, shapes(alphabet, most), runs_rejected=False)
    print(alphabet, dict(counts))
    assert counts["certified"] > 100
