"""IREE's runtime gives what our reference gives, on programs that lastuse has optimised."""

import random
import re

import numpy as np
import pytest

from lastuse.backend import random_inputs, run_module
from tests.compile.running import Instance, compile_vmvx, mostly_thorough
from tests.generators.stream import IN_IREE, program
from tests.support import parse


def assert_iree_gives_the_reference(text, flatbuffer, seed):
    module = parse(text)
    inputs = random_inputs(module, "main", seed)
    expected = run_module(module, "main", inputs, overwrite_resources=False).results
    outcome = Instance(flatbuffer).run([int(inputs[0]), *inputs[1:]])
    for result, wanted in zip(outcome.results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted)
    views = re.findall(r"(%\w+): !hal.buffer_view", text)
    for view, intact in zip(views, outcome.intact[1:], strict=True):
        assert intact or f"consume {view} " in text


# IREE cannot compile the programs of seeds 2 and 5, with lastuse or without.
@pytest.mark.parametrize("seed", mostly_thorough(sorted({*range(20)} - {2, 5}), quick=(0, 1, 12)))
def test_optimised_program_in_iree(seed):
    text = program(random.Random(seed), 15, IN_IREE)
    assert_iree_gives_the_reference(text, compile_vmvx(text).vmfb, seed)
