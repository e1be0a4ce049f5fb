"""The example models through `compile`, and through examples/compile_model.py with its flags."""

import pytest

import lastuse
from examples import compile_model
from lastuse.compiler.flags import parse_flags
from lastuse.compiler.stream_phase import stock_passes
from tests.compile.running import (
    GENERIC_CPU,
    VMVX,
    Instance,
    assert_expected,
    model_arrays,
    mostly_thorough,
    stock_module,
    stock_schedule,
)
from tests.compile.schedule import copies_in, kept_schedule
from tests.compile.test_command import INPUTS, POKE, POKED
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
HEAT = next(model for model in MODELS if model.name == "heat_stencil")


def assert_right(vmfb, model, driver="local-sync"):
    instance = Instance(vmfb, driver)
    for _ in range(2):
        outcome = instance.run(model_arrays(model, "inputs"))
        assert_expected(outcome.results, model)
        assert all(outcome.intact)


@pytest.mark.sampled(6)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
@pytest.mark.parametrize("stage", mostly_thorough(["tensor", "stream"], quick=["tensor"]))
def test_right_results_with_fewest_copies_and_inputs_unchanged(model, stage, tmp_path):
    compiled = lastuse.compile(model / f"{stage}.mlir", keep=tmp_path)
    for driver in ("local-sync", "local-task"):
        assert_right(compiled.vmfb, model, driver)
    assert len(copies_in(kept_schedule(tmp_path))) <= FEWEST_COPIES[model.name]


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("stage", "flag"), [("stream", "--stock-passes"), ("tensor", "--second-elision")]
)
def test_the_script_keeps_passes_of_iree(stage, flag, tmp_path):
    output = tmp_path / "heat.vmfb"
    arguments = [str(HEAT / f"{stage}.mlir"), "-o", str(output), f"--keep={tmp_path}", flag]
    assert compile_model.main(arguments) == 0
    assert_right(output.read_bytes(), HEAT)
    assert len(copies_in(kept_schedule(tmp_path))) <= FEWEST_COPIES[HEAT.name]


def test_the_script_donates(file, capsys):
    source = file(POKE)
    output = source.with_suffix(".vmfb")
    arguments = [str(source), "-o", str(output), "--entry=poke", "--donate=0", *VMVX]
    assert compile_model.main(arguments) == 0
    assert capsys.readouterr().out == f"{output}: 0 stream.cmd.copy\n"
    outcome = Instance(output.read_bytes()).run(INPUTS, "poke")
    assert outcome.results[0].tolist() == POKED and outcome.intact == [False, True]


def test_the_script_refuses_bad_input(file, capsys):
    source = file("func.func @main( {")
    assert compile_model.main([str(source), "-o", str(source.with_suffix(".vmfb"))]) == 2
    assert "a.mlir:1:" in capsys.readouterr().err
    assert list(source.parent.iterdir()) == [source]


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
def test_the_listed_passes_are_those_of_the_installed_iree(flags):
    source, flags = HEAT / "tensor.mlir", [*GENERIC_CPU, *flags]
    flow = stock_module(source, [*flags, "--compile-to=flow"]).decode()
    pipeline = f"--pass-pipeline=builtin.module({','.join(stock_passes(parse_flags(flags)))})"
    ours = iree_opt(flow, pipeline, *(flag for flag in flags if flag.startswith("--iree-stream-")))
    assert copies_in(ours)
    assert iree_opt(ours) == iree_opt(stock_schedule(source, flags))
