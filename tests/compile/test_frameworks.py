"""From an object of JAX, PyTorch or ONNX to MLIR that keeps what the user wrote."""

import subprocess
import sys

import numpy as np
import pytest
from iree.compiler import ir

from lastuse.compiler.frameworks import framework_source
from lastuse.support.errors import LastuseError


def text_of(model):
    source, _ = framework_source(model)
    with ir.Context():
        return ir.Module.parse(source).operation.get_asm(enable_debug_info=True)


def affine_onnx(opset=17):
    """`relu(x @ WEIGHT)`, from a graph with the name that PyTorch's exporter gives."""
    onnx = pytest.importorskip("onnx")
    make, real = onnx.helper, onnx.TensorProto.FLOAT
    graph = make.make_graph(
        [make.make_node("MatMul", ["x", "w"], ["y"]), make.make_node("Relu", ["y"], ["z"], "clip")],
        "main_graph",
        [make.make_tensor_value_info("x", real, ["batch", 4])],
        [make.make_tensor_value_info("z", real, ["batch", 3])],
        [onnx.numpy_helper.from_array(WEIGHT, "w")],
    )
    return make.make_model(graph, opset_imports=[make.make_opsetid("", opset)])


WEIGHT = np.arange(12, dtype=np.float32).reshape(4, 3) - 5


def test_other_models_are_left_alone_and_no_framework_is_imported():
    script = """if True:
        import io, pathlib, sys
        from lastuse.compiler.frameworks import framework_source
        for model in ("a.mlir", pathlib.Path("a.mlirbc"), b"module {}", io.BytesIO(), 3):
            assert framework_source(model) is None
        assert not {"jax", "torch", "onnx"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    (path := tmp_path / "model.onnx").touch()
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(LastuseError, match=r"model.onnx: .*pip install 'lastuse\[onnx\]'"):
        framework_source(path)


def test_a_missing_onnx_file_is_named():
    with pytest.raises(LastuseError, match=r"^nowhere\.onnx: no such file$"):
        framework_source("nowhere.onnx")


@pytest.mark.pretrained
class TestOnnx:
    def test_an_old_opset_is_converted_and_the_users_model_stays(self):
        model = affine_onnx(opset=11)
        text = text_of(model)
        assert "opset_version = 17" in text and 'loc("clip")' in text
        assert model == affine_onnx(opset=11)

    def test_external_data_is_found_from_another_folder(self, tmp_path):
        onnx = pytest.importorskip("onnx")
        path = tmp_path / "model.onnx"
        onnx.save(affine_onnx(11), path, save_as_external_data=True, location="w", size_threshold=0)
        assert WEIGHT.tobytes().hex().upper() in text_of(path)
        (tmp_path / "w").unlink()
        with pytest.raises(LastuseError, match=r"model\.onnx: cannot import the model: .*/w\b"):
            framework_source(path)

    @pytest.mark.parametrize("content", [b"", b"not a model"])
    def test_a_broken_file_gives_one_line(self, tmp_path, content):
        pytest.importorskip("onnx")
        (path := tmp_path / "model.onnx").write_bytes(content)
        with pytest.raises(LastuseError, match=r"model\.onnx: cannot import the model: .+\Z"):
            framework_source(path)

    def test_a_broken_graph_names_its_node(self):
        model = affine_onnx()
        model.graph.node[1].input[0] = "nothing"
        with pytest.raises(LastuseError, match=r"^<onnx>: .*nothing"):
            framework_source(model)


@pytest.mark.pretrained
class TestJax:
    def test_donation_and_python_lines_are_kept(self):
        jax = pytest.importorskip("jax")
        text = text_of(jax.jit(lambda x: x.at[1].set(0), donate_argnums=0).lower(np.ones(4, "f")))
        assert "tf.aliasing_output = 0" in text and "test_frameworks.py" in text

    def test_a_dropped_argument_is_not_a_surprise(self):
        jax = pytest.importorskip("jax")
        lowered = jax.jit(lambda x, unused: -x).lower(1.0, {"a": 1.0, "b": 1.0})
        with pytest.warns(UserWarning, match="takes 1 arrays, not 3.*keep_unused"):
            framework_source(lowered)


@pytest.mark.pretrained
class TestTorch:
    @pytest.fixture
    def program(self):
        torch = pytest.importorskip("torch")

        class Cache(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("calls", torch.zeros(1))

            def forward(self, cache, at, row):
                return cache.index_copy_(0, at, row).sum() + self.calls.add_(1)

        return torch.export.export(Cache(), (torch.ones(4, 2), torch.tensor([1]), torch.ones(1, 2)))

    def test_mutations_and_python_lines_are_kept(self, program):
        text = text_of(program)
        assert "torch.overwrite.tensor.contents" in text and "util.global.store" in text
        assert "test_frameworks.py" in text and "index_copy" not in text

    def test_turbines_export_is_taken_as_it_is(self, program):
        aot = pytest.importorskip("iree.turbine.aot")
        exported = aot.export(program.run_decompositions({}), function_name="decode")
        assert "func.func @decode" in text_of(exported)

    def test_a_missing_turbine_is_named(self, program, monkeypatch):
        monkeypatch.setitem(sys.modules, "iree.turbine.aot", None)
        with pytest.raises(LastuseError, match=r"pip install 'lastuse\[torch\]'"):
            framework_source(program)
