"""MLIR's own tests of One-Shot Bufferize come out verified and free of tensors."""

import pytest

import lastuse
from tests.support import CORPUS, lit_cases, needs_corpus, needs_mlir


@needs_corpus
@needs_mlir
@pytest.mark.parametrize(
    "path", sorted(CORPUS.glob("mlir/*/one-shot-*.mlir")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
@pytest.mark.sampled(12)
def test_every_case_is_bufferized(path):
    options = {"passes": "bufferize", "syntax_tool": "mlir-opt-22", "split_input_file": True}
    output = lastuse.optimize(path, **options)
    assert output.count("// -----") == len(lit_cases(path)) - 1
    assert "tensor<" in path.read_text()
    assert "tensor<" not in output
