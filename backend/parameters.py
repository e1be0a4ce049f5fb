"""External parameters: the weights that a module names, and that are given when it runs."""

import re
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

import numpy as np

from lastuse.backend.storage import from_bytes
from lastuse.backend.values import BYTE, Array, Trap, as_bytes, frozen, resolve_shape
from lastuse.ir.syntax import STRING, unquote
from lastuse.ir.types import parse_type
from lastuse.support.errors import LastuseError, Place

#: For each scope, the bytes or the array of each key. The scope of a key without one is "".
Parameters = Mapping[str, Mapping[str, Any]]

_NAMED = re.compile(
    rf"#(?:flow|stream)\.parameter\.named<(?:({STRING})::)?({STRING})(?:, \{{(.*)\}})?> : (.+)"
)


def read_archive(path: str | PathLike[str]) -> dict[str, Any]:
    """The bytes of each key in an `.irpa`, `.safetensors` or `.gguf` file, which stays mapped."""
    from iree.runtime import ParameterIndex

    index = ParameterIndex()
    try:
        index.load(fspath(path))
    except (RuntimeError, ValueError, LookupError) as error:
        raise LastuseError(f"cannot read the parameters: {error}", Place(fspath(path))) from None
    return {
        key: entry.splat_pattern * (entry.length // len(entry.splat_pattern))
        if entry.is_splat
        else entry.file_view
        for key, entry in index.items()
    }


def parameter_value(text: str, parameters: Parameters) -> Array | None:
    """The value of an attribute that names a parameter. None for any other attribute."""
    named = _NAMED.fullmatch(text)
    if named is None:
        return None
    scope, key, type = unquote(named[1] or '""'), unquote(named[2]), parse_type(named[4])
    label = f"the parameter {scope}::{key}" if scope else f"the parameter {key}"
    given = parameters.get(scope, {}).get(key)
    if given is None:
        raise Trap(f"{label} is outside the module, and was not given")
    data = as_bytes(given) if isinstance(given, np.ndarray) else np.frombuffer(given, BYTE)
    offset = re.search(r"\boffset = (\d+)", named[3] or "")
    try:
        array = from_bytes(
            data, int(offset[1]) if offset else 0, resolve_shape(type.shape, ()), type
        )
    except Trap:
        raise Trap(f"{label} has {len(data)} bytes, too few for a {type}") from None
    return frozen(array)
