"""Random programs that mix tensors and memrefs equal the reference, leak nothing and are certified."""

import io
import random

import pytest

import lastuse
from lastuse.rewrite.pipeline import run_certified
from tests.generators.borders import program
from tests.support import parse, solver


@pytest.mark.parametrize("seed", range(100))
@pytest.mark.sampled(120)
def test_bufferized_program_equals_the_reference(seed):
    text = program(random.Random(seed))
    assert lastuse.check(io.StringIO(text), passes="bufferize", seed=seed).findings == []
    verdict = run_certified(parse(text), solver(), ["bufferize"])
    assert verdict.introduced, verdict.introduced
