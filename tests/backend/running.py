"""Runs functions on our backend, and under mlir-runner for comparison."""

import re
import subprocess
from pathlib import Path
from shutil import which

import numpy as np

from lastuse.backend import run_module
from lastuse.backend.values import dtype_of
from lastuse.ir.dialects import func
from tests.support import parse

#: With a copy before every write, One-Shot's analysis has no part in the answer.
_BUFFERIZE = "bufferize-function-boundaries copy-before-write allow-return-allocs-from-loops"
_LOWERING = [
    # In that mode a call with tensors makes One-Shot read a state that it never built, and crash
    # now and then. The inliner's own pipeline is emptied so that nothing is folded.
    "--inline=default-pipeline=",
    "--convert-elementwise-to-linalg",
    *("--empty-tensor-to-alloc-tensor", f"--one-shot-bufferize={_BUFFERIZE}"),
    *("--scf-forall-to-for", "--convert-linalg-to-loops", "--convert-bufferization-to-memref"),
    *("--lower-vector-mask", "--lower-vector-multi-reduction", "--convert-vector-to-scf"),
    *("--expand-realloc", "--memref-expand", "--expand-strided-metadata"),
    *("--affine-expand-index-ops", "--lower-affine", "--convert-scf-to-cf", "--arith-expand"),
    *("--convert-math-to-funcs", "--convert-vector-to-llvm", "--convert-math-to-llvm"),
    *("--convert-math-to-libm", "--convert-complex-to-llvm", "--convert-scf-to-cf"),
    *("--convert-to-llvm", "--reconcile-unrealized-casts"),
]


def run(source, *inputs, entry="main", **options):
    """The outcome under value semantics, unless the options say otherwise."""
    module = parse(source) if isinstance(source, str | Path) else source
    return run_module(module, entry, inputs, **{"overwrite_resources": False} | options)


def results(source, *inputs, **options):
    return [result.tolist() for result in run(source, *inputs, **options).results]


def public_functions(module):
    functions = (op for op in module.root.body if op.name in func.FUNCTIONS)
    return {func.function_name(op): op for op in functions if func.is_public(op)}


def tool(*command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def _static(type, shape):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{type.element}>"


def _constant(name, array, type):
    if type.element.kind == "float":
        literal = f'"0x{array.tobytes().hex()}"' if array.size else ""
    else:
        literal = str(array.tolist()).lower() if array.size else ""
    static = _static(type, array.shape)
    yield f"{name}_given = arith.constant dense<{literal}> : {static}"
    if type.is_shaped:
        yield f"{name} = tensor.cast {name}_given : {static} to {type}"
    else:
        yield f"{name} = tensor.extract {name}_given[] : {static}"


def _print(name, type):
    """Prints the shape, then the bits of each element, a number a line."""
    dialect, element = type.kind, type.element
    indices = [f"{name}_i{axis}" for axis in range(len(type.shape))]
    for axis, index in enumerate(indices):
        yield f"{index}_axis = arith.constant {axis} : index"
        yield f"{index}_end = {dialect}.dim {name}, {index}_axis : {type}"
        yield f"vector.print {index}_end : index"
    for index in indices:
        yield f"scf.for {index} = %zero to {index}_end step %one {{"
    value, read = name, "tensor.extract" if dialect == "tensor" else "memref.load"
    if type.is_shaped:
        yield f"{(value := name + '_x')} = {read} {name}[{', '.join(indices)}] : {type}"
    if element.kind == "float":
        yield f"{name}_bits = arith.bitcast {value} : {element} to i{element.width}"
        value, element = f"{name}_bits", f"i{element.width}"
    yield f"vector.print {value} : {element}"
    yield "}" * len(indices)


def _read(numbers, type):
    shape, dtype = [next(numbers) for _ in type.shape], dtype_of(type)
    words = [next(numbers) % 2**64 for _ in range(int(np.prod(shape)))]
    bits = np.array(words, np.uint64).reshape(shape)
    if type.element.kind == "float":
        return bits.astype(f"u{dtype.itemsize}").view(dtype)
    return bits.astype(dtype)


def under_mlir_runner(text, calls):
    """For each function that `calls` gives inputs for, its results. Inputs are no memrefs."""
    functions, lines, returned = public_functions(parse(text)), [], {}
    for name, inputs in calls.items():
        given = [value.type for value in functions[name].body.arguments]
        ends = (op for op in functions[name].walk() if op.name == "func.return")
        returned[name] = [value.type for value in next(ends).operands]
        lines.append(f"func.func @print_{name}() {{")
        lines += ["%zero = arith.constant 0 : index", "%one = arith.constant 1 : index"]
        ins, outs = (
            [f"%{s}{i}" for i in range(len(t))] for s, t in (("a", given), ("r", returned[name]))
        )
        for argument in zip(ins, inputs, given, strict=True):
            lines += _constant(*argument)
        signature = " -> ".join(f"({', '.join(map(str, t))})" for t in (given, returned[name]))
        lines.append(f"{', '.join(outs)} = func.call @{name}({', '.join(ins)}) : {signature}")
        for result in zip(outs, returned[name], strict=True):
            lines += _print(*result)
        lines.append("return }")
    lines += ["func.func @print_all() {", *(f"func.call @print_{n}() : () -> ()" for n in calls)]
    lowered = tool("mlir-opt-22", *_LOWERING, text="\n".join([text, *lines, "return }"]))
    libraries = Path(which("mlir-runner-22")).resolve().parent.parent / "lib"
    helpers = max(libraries.glob("libmlir_c_runner_utils.so*"))
    flags = "-e=print_all", "--entry-point-result=void", f"--shared-libs={helpers}", "-O0"
    # These x86 extensions round to bf16 with an instruction that flushes subnormals to zero.
    flags += ("--mattr=-avx512bf16,-avxneconvert",)
    numbers = map(int, re.findall(r"-?\d+", tool("mlir-runner-22", *flags, text=lowered)))
    return {name: [_read(numbers, type) for type in returned[name]] for name in calls}


def assert_same(found, expected, label, ulps=0):
    """Equal bit for bit, the signs of zeros included, except that all NaNs are one."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), label
    if found.dtype.kind in "iub":
        np.testing.assert_array_equal(found, expected, label)
        return
    with np.errstate(all="ignore"):
        ours, theirs = found.astype(np.float64), expected.astype(np.float64)
        gap = abs(np.nextafter(expected, np.zeros_like(expected)).astype(np.float64) - theirs)
        near = np.isfinite(theirs) & (theirs != 0) & (abs(ours - theirs) <= ulps * gap)
    same = (ours == theirs) & (np.signbit(ours) == np.signbit(theirs))
    wrong = ~(same | near | (np.isnan(ours) & np.isnan(theirs)))
    assert not wrong.any(), (label, np.argwhere(wrong)[:4], ours[wrong][:4], theirs[wrong][:4])
