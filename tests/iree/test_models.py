"""The example models, with lastuse in place of IREE's copy-on-write and both its elisions."""

import numpy as np
import pytest

from benchmarks.compiled_copies import IREE_COPY_ON_WRITE
from examples import compile_model as glue
from tests.iree.running import assert_expected, compile_file, model_arrays, mostly_thorough, run
from tests.support import MODELS, iree_opt

#: The `stream.cmd.copy` that are left when each needless copy is edited out of IREE's output.
FEWEST_COPIES = {
    "cond_state": 7,
    "conjugate_gradient": 3,
    "gauss_solve": 6,
    "heat_stencil": 3,
    "kv_decoder": 6,
    "mlp_adam": 0,
    "resnet_blocks": 0,
}
STOCK = ("--stock-passes",)
HEAT = next(model for model in MODELS if model.name == "heat_stencil")


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
@pytest.mark.parametrize(
    "flags", mostly_thorough([(), STOCK], quick=[STOCK]), ids=["script", "stock"]
)
def test_right_results_with_fewest_copies_and_inputs_unchanged(model, flags):
    flatbuffer, copies = compile_file(model / "stream.mlir", *flags)
    outcome = run(flatbuffer, model_arrays(model, "inputs"))
    assert_expected(outcome.results, model)
    assert all(outcome.intact)
    assert copies <= FEWEST_COPIES[model.name]


def test_tensor_ir_compiles_too():
    flatbuffer, _ = compile_file(HEAT / "tensor.mlir", "--second-elision")
    outcome = run(flatbuffer, model_arrays(HEAT, "inputs"))
    assert_expected(outcome.results, HEAT)
    assert all(outcome.intact)


def test_a_donated_argument_is_overwritten_and_saves_a_copy(tmp_path):
    source = tmp_path / "poke.mlir"
    source.write_text("""
      func.func @poke(%cache: tensor<64xf32>, %row: tensor<8xf32>) -> tensor<64xf32> {
        %new = tensor.insert_slice %row into %cache[8] [8] [1] : tensor<8xf32> into tensor<64xf32>
        return %new : tensor<64xf32>
      }""")
    inputs = [np.zeros(64, np.float32), np.ones(8, np.float32)]
    borrowed, more = compile_file(source)
    donated, fewer = compile_file(source, "--entry=poke", "--donate=0")
    assert fewer == more - 1
    for flatbuffer, intact in ((borrowed, [True, True]), (donated, [False, True])):
        outcome = run(flatbuffer, inputs, "poke")
        assert outcome.results[0].tolist() == [0] * 8 + [1] * 8 + [0] * 48
        assert outcome.intact == intact


@pytest.mark.parametrize(
    "flags",
    mostly_thorough(
        [
            [],
            ["--iree-scheduling-optimize-bindings=false"],
            ["--iree-stream-partitioning-favor=debug"],
        ],
        quick=[[]],
    ),
    ids=str,
)
def test_the_listed_passes_are_those_of_the_installed_iree(tmp_path, flags):
    stream, ours, theirs = (tmp_path / name for name in ("stream.mlir", "ours.mlir", "theirs.mlir"))
    flags = [*glue.DEFAULT_TARGET, *flags]
    glue.lower_to_stream(HEAT / "tensor.mlir", stream, flags)
    glue.run_passes(stream, ours, IREE_COPY_ON_WRITE + glue.stock_passes(flags, True), flags)
    glue.run_tool("iree-compile", HEAT / "tensor.mlir", *flags, "--compile-to=stream", "-o", theirs)
    assert glue.count_copies(ours) > 0
    assert iree_opt(ours.read_text()) == iree_opt(theirs.read_text())


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "no such file"), ("func.func @main( {", "model.mlir:1:")],
)
def test_bad_input_gives_a_message_and_no_output(tmp_path, capsys, text, message):
    source, output = tmp_path / "model.mlir", tmp_path / "model.vmfb"
    if text:
        source.write_text(text)
    assert glue.main([str(source), "-o", str(output)]) == 2
    assert message in capsys.readouterr().err
    assert not output.exists()


def test_kept_steps_do_not_overwrite_the_model(tmp_path):
    source = tmp_path / "stream.mlir"
    source.write_text("module {}")
    assert glue.main([str(source), "-o", str(tmp_path / "a.vmfb"), f"--keep={tmp_path}"]) == 2
    assert source.read_text() == "module {}"
