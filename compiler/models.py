"""Tells a model from IR that our passes take as it is, and puts it where IREE can read it."""

import codecs
import os
import re
from pathlib import Path
from typing import Any

from lastuse.compiler.frameworks import framework_source
from lastuse.frontend import files
from lastuse.frontend.translator import BYTECODE_MAGIC
from lastuse.frontend.weights import lift_weights
from lastuse.support.errors import LastuseError

_INPUT_DIALECTS = rb"(?:chlo|stablehlo|tm_tensor|torch|tosa|vhlo)"
_INPUT_OP = re.compile(rb'(?m)^[ \t]*(?:%[^=\n"/]*= *)?"?' + _INPUT_DIALECTS + rb"\.[a-z]")
_INPUT_TYPE = re.compile(rb'(?m)^[^"/\n]{0,400}!torch\.')
#: Bytecode lists the names of its dialects first among its strings.
_INPUT_DIALECT_NAME = re.compile(rb"builtin\0(?:\w{1,30}\0){0,12}?" + _INPUT_DIALECTS + rb"\0")


def is_file(source: object) -> bool:
    """Whether `source` is a path, the bytes of a file, or an open file."""
    return isinstance(source, str | os.PathLike | bytes) or hasattr(source, "read")


def is_framework_model(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix.lower() == ".onnx"
    return not is_file(source)


def has_input_dialect(data: bytes) -> bool:
    """Whether this MLIR has ops that only IREE's front ends know."""
    if data.startswith(BYTECODE_MAGIC):
        return _INPUT_DIALECT_NAME.search(data) is not None
    text = lift_weights(data)[0]
    return any(pattern.search(text) for pattern in (_INPUT_OP, _INPUT_TYPE))


def model_file(model: Any, scratch: Path, max_size: int) -> tuple[Path, str]:
    """A file that IREE can read, and the name of the model in messages."""
    converted = framework_source(model)
    if converted is None and not is_file(model):
        kinds = "a file, a jax.stages.Lowered, an exported PyTorch program or an onnx.ModelProto"
        raise LastuseError(f"a {type(model).__name__} is not a model; give {kinds}")
    if converted is None and isinstance(model, str | os.PathLike) and os.path.isfile(model):  # noqa: PTH113
        files.check_size(Path(model).stat().st_size, os.fspath(model), max_size)
        # IREE maps the file, which spares a copy of the weights.
        if not files.starts_with(model, codecs.BOM_UTF8):
            return Path(model), os.fspath(model)
    data, name = converted or files.read_source(model, max_size)
    path = scratch / "model"
    path.write_bytes(data.removeprefix(codecs.BOM_UTF8))
    return path, name
