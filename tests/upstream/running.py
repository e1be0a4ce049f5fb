"""Runs each function of an upstream program: with `compile`, `run`, IREE alone or the reference.

Each way gives, for every public function, its results or a message that says how it failed.
"""

import tempfile
from pathlib import Path

import iree.runtime as runtime
import ml_dtypes
import numpy as np

import lastuse
from lastuse.backend import random_inputs, run_module
from lastuse.compiler.models import has_input_dialect
from lastuse.support.errors import LastuseError
from tests.backend.running import public_functions
from tests.backend.with_iree import CompileError, iree_compile
from tests.support import parse

#: Stands for every function, when the whole program fails.
WHOLE = "*"
_TYPES = runtime.HalElementType
_FLOATS = {
    _TYPES.FLOAT_16: np.float16,
    _TYPES.FLOAT_32: np.float32,
    _TYPES.FLOAT_64: np.float64,
    _TYPES.BFLOAT_16: ml_dtypes.bfloat16,
    _TYPES.COMPLEX_64: np.complex64,
    _TYPES.COMPLEX_128: np.complex128,
    _TYPES.FLOAT_8_E4M3_FN: ml_dtypes.float8_e4m3fn,
    _TYPES.FLOAT_8_E4M3_FNUZ: ml_dtypes.float8_e4m3fnuz,
    _TYPES.FLOAT_8_E5M2: ml_dtypes.float8_e5m2,
    _TYPES.FLOAT_8_E5M2_FNUZ: ml_dtypes.float8_e5m2fnuz,
    _TYPES.FLOAT_8_E8M0_FNU: ml_dtypes.float8_e8m0fnu,
}


def _array(reference):
    view = reference.deref(runtime.HalBufferView)
    code = int(view.element_type)
    floats = (dtype for type, dtype in _FLOATS.items() if type.value == code)
    dtype = np.dtype(next(floats, f"i{max((code & 255) // 8, 1)}"))
    if not view.byte_length:
        return np.empty(view.shape, dtype)
    data = view.map().asarray([view.byte_length], np.dtype(np.uint8)).copy().view(dtype)
    return data.reshape(view.shape) if code & 255 >= 8 else data


def difference(found, expected, rtol, atol):
    """A message if the two differ: integers in any bit, floats by more than the tolerances."""
    if found.shape != expected.shape:
        return f"shape {found.shape}, not {expected.shape}"
    if found.dtype.kind in "iub":
        same = found == expected.astype(found.dtype)
    else:
        with np.errstate(all="ignore"):
            same = np.isclose(found.astype(complex), expected.astype(complex), rtol, atol, True)
    return None if same.all() else f"{found[~same][:3]}, not {expected[~same][:3]}"


def _check_module(failures):
    """What iree-check-module gives the programs. Adds to `failures` each expectation that fails."""

    def equal(state, device, *views):
        found, expected = map(_array, views)
        if (found.shape, found.tobytes()) != (expected.shape, expected.tobytes()):
            failures.append(f"expect_eq: {difference(found, expected, 0, 0) or 'other bits'}")

    def almost_equal(state, device, found, expected, atol, rtol):
        if message := difference(_array(found), _array(expected), rtol, atol):
            failures.append(f"expect_almost_eq: {message}")

    def expect(name, holds):
        return lambda state, *given: None if holds(given[-1]) else failures.append(name)

    module = runtime.PyModuleInterface("check", lambda interface: object())
    module.export("expect_eq", "0rrr_v", equal)
    module.export("expect_almost_eq", "0rrrff_v", almost_equal)
    module.export("expect_true", "0i_v", expect("expect_true", bool))
    module.export("expect_false", "0i_v", expect("expect_false", lambda value: not value))
    module.export("expect_all_true", "0rr_v", expect("expect_all_true", lambda v: _array(v).all()))
    return module.create()


def _in_runtime(flatbuffer, calls):
    config, failures, outcomes = runtime.Config("local-sync"), [], {}
    module = runtime.VmModule.copy_buffer(config.vm_instance, flatbuffer)
    modules = [*config.default_vm_modules, _check_module(failures), module]
    context = runtime.VmContext(config.vm_instance, modules)
    for name, inputs in calls.items():
        given, returned = runtime.VmVariantList(len(inputs)), runtime.VmVariantList(1)
        failures.clear()
        for array in inputs:
            if isinstance(array, np.ndarray):
                given.push_ref(runtime.asdevicearray(config.device, array)._buffer_view)
            else:
                (given.push_float if isinstance(array, float) else given.push_int)(array)
        try:
            context.invoke(module.lookup_function(name), given, returned)
        except (RuntimeError, ValueError, IndexError) as error:
            failures.append(str(error)[:300])
        values = [returned.get_variant(place) for place in range(0 if failures else len(returned))]
        arrays = [_array(x) if isinstance(x, runtime.VmRef) else np.array(x) for x in values]
        outcomes[name] = failures[0] if failures else arrays
    return outcomes


def on_reference(text, flags):
    """Also gives the arguments for each function, as IREE's runtime takes them."""
    try:
        module = parse(iree_compile(text, *flags, "--compile-to=stream")[1])
    except CompileError as error:
        return {WHOLE: str(error)}, None
    outcomes, calls = {}, {}
    for name, function in public_functions(module).items():
        inputs = random_inputs(module, name)
        if len(inputs) == len(function.body.arguments):
            pairs = zip(inputs, function.body.arguments, strict=True)
            calls[name] = [array.item() if value.type.width else array for array, value in pairs]
            try:
                outcomes[name] = run_module(module, name, inputs, overwrite_resources=False).results
            except LastuseError as error:
                outcomes[name] = error.message
    return outcomes, calls


def run_by_us(text, calls):
    outcomes = {}
    for name, inputs in calls.items():
        try:
            if inputs and not has_input_dialect(text.encode()):
                # Stream IR has no element type for an argument of which only the shape is used.
                stated = random_inputs(parse(text), name)
                inputs = [np.asarray(x, like.dtype) for x, like in zip(inputs, stated, strict=True)]
            outcomes[name] = lastuse.run(text.encode(), entry=name, inputs=inputs).results
        except LastuseError as error:
            outcomes[name] = error.message[:600]
    return outcomes


def compiled_by_us(text, flags, calls):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.mlir")
        path.write_text(text)
        try:
            return _in_runtime(lastuse.compile(path, flags=list(flags)).vmfb, calls)
        except (LastuseError, RuntimeError, ValueError) as error:
            return {WHOLE: f"{type(error).__name__}: {error}"[:600]}


def compiled_by_iree(text, flags, calls):
    try:
        return _in_runtime(iree_compile(text, *flags)[0], calls)
    except (CompileError, RuntimeError, ValueError) as error:
        return {WHOLE: str(error)[:300]}
