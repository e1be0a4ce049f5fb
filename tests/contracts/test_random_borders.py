"""Random programs that mix tensors and memrefs equal the reference, leak nothing and are certified."""

import io
import random

import pytest

import lastuse
from tests.generators.borders import program


@pytest.mark.parametrize("seed", range(100))
@pytest.mark.sampled(10)
def test_bufferized_program_equals_the_reference(seed):
    text = program(random.Random(seed))
    assert lastuse.check(io.StringIO(text), passes="bufferize", seed=seed).findings == []
