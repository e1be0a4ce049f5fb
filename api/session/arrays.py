"""Arrays in and out: `.npz` files and JSON."""

import io
import math
import os
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lastuse.backend.boundary import conform
from lastuse.backend.signature import Parameter
from lastuse.backend.values import Trap
from lastuse.frontend import files
from lastuse.frontend.files import PathName
from lastuse.support.errors import LastuseError, Place

Array = NDArray[Any]
#: An `.npz` file, a mapping with the keys `arg0`, `arg1`, ..., or the arguments in order.
Inputs = PathName | Mapping[str, ArrayLike] | Sequence[ArrayLike]

_ZIP_MAGIC = b"PK"
# No pass reorders arithmetic, but NumPy may sum a strided array in another order than a dense one.
_TOLERANCES = {
    "float16": 1e-3,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float64": 1e-12,
    "complex128": 1e-12,
}


def load_inputs(
    inputs: Inputs, entry: str, parameters: list[Parameter], max_bytes: int
) -> list[Array]:
    """Return an array of the right type for each parameter. Nothing is ever unpickled."""
    named, place = _named_inputs(inputs, entry, len(parameters), max_bytes)
    keys = list(named)
    arrays = []
    for key, parameter in zip(keys, parameters, strict=True):
        try:
            arrays.append(conform(named[key], parameter.type))
        except Trap as fault:
            raise LastuseError(f"{key} {fault}", place) from None
        except (TypeError, ValueError, OverflowError) as error:
            raise LastuseError(f"{key} is not an array of numbers: {error}", place) from None
    return arrays


def input_shapes(inputs: Inputs, entry: str, count: int, max_bytes: int) -> list[tuple[int, ...]]:
    return [np.shape(it) for it in _named_inputs(inputs, entry, count, max_bytes)[0].values()]


def _named_inputs(
    inputs: Inputs, entry: str, count: int, max_bytes: int
) -> tuple[Mapping[str, ArrayLike], Place | None]:
    place = None
    named: Mapping[str, ArrayLike]
    if isinstance(inputs, str | os.PathLike):
        place = Place(files.input_name(inputs))
        named = _read_npz(files.read_file(inputs, max_bytes), place, max_bytes)
    elif isinstance(inputs, Mapping):
        named = inputs
    else:
        named = {f"arg{index}": array for index, array in enumerate(inputs)}
    keys = [f"arg{index}" for index in range(count)]
    if set(named) != set(keys):
        raise LastuseError(_wrong_keys(entry, keys, list(named)), place)
    return {key: named[key] for key in keys}, place


def _wrong_keys(function: str, wanted: list[str], found: list[str]) -> str:
    def listed(keys: list[str]) -> str:
        return ", ".join(keys[:4]) + ", ..." * (len(keys) > 4)

    span = f"arg0 to {wanted[-1]}" if len(wanted) > 1 else listed(wanted) or "no arguments"
    missing = [key for key in wanted if key not in found]
    extra = [key for key in found if key not in wanted]
    faults = [f"lack {listed(missing)}"] * bool(missing) + [f"have {listed(extra)}"] * bool(extra)
    return f"@{function} takes {span}, but the inputs {' and '.join(faults)}"


def _read_npz(data: bytes, place: Place, max_bytes: int) -> dict[str, Array]:
    if not data.startswith(_ZIP_MAGIC):
        raise LastuseError("not an .npz file; write one with numpy.savez(file, arg0=...)", place)
    part = "the archive"
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                cause = f"the arrays are larger than {max_bytes:,} bytes"
                raise LastuseError(f"{cause}; raise --max-memory to read them", place)
            arrays = {}
            for member in archive.namelist():
                part = member.removesuffix(".npy")
                with archive.open(member) as file:
                    arrays[part] = np.lib.format.read_array(file, allow_pickle=False)
            return arrays
    except LastuseError:
        raise
    except Exception as error:
        # What zipfile, its codecs and NumPy's header parser raise has no common base.
        is_pickled = "allow_pickle" in str(error)
        cause = "it holds Python objects, which are never unpickled" if is_pickled else str(error)
        raise LastuseError(f"cannot read {part}: {' '.join(cause.split())[:200]}", place) from None


def npz_bytes(results: Sequence[Array]) -> bytes:
    """An `.npz` file with the keys `result0`, `result1`, ..."""
    file = io.BytesIO()
    named: dict[str, Any] = {f"result{index}": array for index, array in enumerate(results)}
    np.savez(file, **named)
    return file.getvalue()


def json_value(array: Array) -> Any:
    """Nested lists. A complex number is a pair, and what JSON has no number for is a string."""
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], axis=-1)
    if array.dtype.kind in "biuO" or np.isfinite(array).all():
        return array.tolist()
    return np.vectorize(_json_number, otypes=[object])(array.astype(np.float64)).tolist()


def _json_number(number: float) -> float | str:
    if math.isfinite(number):
        return float(number)
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def array_difference(
    expected: Array, found: Array, judge: str = "the reference", slack: float = 1
) -> str:
    """Say how `found` differs, or nothing. NaNs are equal, and floats may differ by rounding."""
    if (expected.dtype, expected.shape) != (found.dtype, found.shape):
        return f"is {_type_of(found)}, where {judge} has {_type_of(expected)}"
    differs = np.asarray(expected != found)
    if differs.any() and (tolerance := slack * _TOLERANCES.get(expected.dtype.name, 0)):
        # Where terms cancel, the error is small beside the other elements, and not beside this one.
        sizes = np.abs(expected[np.isfinite(expected)])
        floor = tolerance * float(np.median(sizes)) if sizes.size else 0.0
        differs = ~np.isclose(found, expected, rtol=tolerance, atol=floor, equal_nan=True)
    elif differs.any():
        differs &= (expected == expected) | (found == found)
    if not differs.any():
        return ""
    first: Any = tuple(int(index) for index in np.argwhere(differs)[0])
    where = (
        f"differs in {np.count_nonzero(differs)} of {differs.size} elements; at {list(first)} it "
    )
    return f"{where if first else ''}is {found[first]}, where {judge} has {expected[first]}"


def _type_of(array: Array) -> str:
    return "x".join([*map(str, array.shape), str(array.dtype)])
