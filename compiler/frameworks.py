"""MLIR from a model of JAX, PyTorch or ONNX.

These libraries are optional, and slow to import. An object of theirs can exist only once its
module is loaded, so recognising one imports nothing.
"""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lastuse.support.errors import LastuseError, Place

#: IREE lacks lowerings for some ops of older ONNX opsets.
OLDEST_OPSET = 17
#: An importer's message may quote an op with all its weights.
_LONGEST_CAUSE = 500


def framework_source(model: object) -> tuple[bytes, str] | None:
    """The MLIR of a framework's model, as text or bytecode, and a name for it in messages.

    Source locations, marks of donation, and mutations of arguments and buffers are kept.
    Returns None if `model` is neither an object of a framework nor the path of an `.onnx` file.
    """
    if isinstance(model, str | os.PathLike):
        path = Path(model)
        return (_from_onnx_file(path), str(path)) if path.suffix.lower() == ".onnx" else None
    for module, kind, name, convert in _FRAMEWORKS:
        if isinstance(model, getattr(sys.modules.get(module), kind, ())):
            with _refusing(name):
                return convert(model), name
    return None


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    """Turn whatever a framework raises about a model into one message."""
    try:
        yield
    except (LastuseError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:_LONGEST_CAUSE] or type(error).__name__
        raise LastuseError(f"cannot import the model: {cause}", Place(name)) from error


def _extra(module: str, extra: str, place: Place | None = None) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        message = f"this model needs `pip install 'lastuse[{extra}]'`: {error}"
        raise LastuseError(message, place) from None


def _bytecode(operation: Any) -> bytes:
    operation.verify()
    buffer = io.BytesIO()
    operation.write_bytecode(buffer)
    return buffer.getvalue()


def _from_jax(lowered: Any) -> bytes:
    functions = lowered.compiler_ir("stablehlo").body.operations
    main = next(op for op in functions if op.attributes["sym_name"].value == "main")
    given, kept = lowered.in_tree.num_leaves, len(main.arguments)
    if kept < given:
        warnings.warn(
            f"JAX dropped the unused arguments, so the module takes {kept} arrays, not {given}; "
            "`jax.jit(..., keep_unused=True)` keeps them",
            stacklevel=1,
        )
    # JAX has its own build of MLIR, whose bytecode IREE need not be able to read.
    text: str = lowered.as_text(debug_info=True)
    return text.encode()


def _from_torch(program: Any) -> bytes:
    aot = _extra("iree.turbine.aot", "torch")
    # Without this `add_` does not verify, and `index_copy` has no lowering.
    return _from_turbine(aot.export(program.run_decompositions(aot.current_aot_decompositions())))


def _from_turbine(exported: Any) -> bytes:
    return _bytecode(exported.mlir_module)


def _has_old_opset(model: Any) -> bool:
    return any(s.domain in ("", "ai.onnx") and s.version < OLDEST_OPSET for s in model.opset_import)


def _from_onnx(model: Any) -> bytes:
    onnx = _extra("onnx", "onnx")
    onnx.checker.check_model(model)
    if _has_old_opset(model):
        model = onnx.version_converter.convert_version(model, OLDEST_OPSET)
    return _from_typed_onnx(onnx.shape_inference.infer_shapes(model, data_prop=True))


def _from_onnx_file(path: Path) -> bytes:
    """IREE's loader finds external data, and infers shapes beyond protobuf's limit of 2 GiB."""
    place = Place(str(path))
    if not path.is_file():
        raise LastuseError("no such file", place)
    onnx = _extra("onnx", "onnx", place)
    loader = _extra("iree.compiler.tools.import_onnx.__main__", "onnx", place)
    with _refusing(str(path)):
        old = _has_old_opset(onnx.load(path, format="protobuf", load_external_data=False))
        arguments = [str(path.absolute()), *[f"--opset-version={OLDEST_OPSET}"] * old]
        return _from_typed_onnx(loader.load_onnx_model(loader.parse_arguments(arguments)))


def _from_typed_onnx(model: Any) -> bytes:
    from iree.compiler.extras import onnx_importer

    graphs = onnx_importer.ModelInfo(model)
    module = graphs.create_module().operation
    onnx_importer.NodeImporter.define_function(graphs.main_graph, module).import_all()
    return _bytecode(module)


#: A module, its class of models, their name in messages, and their conversion.
_FRAMEWORKS: tuple[tuple[str, str, str, Callable[[Any], bytes]], ...] = (
    ("jax.stages", "Lowered", "<jax>", _from_jax),
    ("torch.export", "ExportedProgram", "<torch>", _from_torch),
    ("iree.turbine.aot.exporter", "ExportOutput", "<torch>", _from_turbine),
    ("onnx", "ModelProto", "<onnx>", _from_onnx),
)
