"""Runs a bufferized program with MLIR's own compiler and runner."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

from tests.support import parse

_LOWERING = """
    convert-linalg-to-loops convert-vector-to-scf expand-strided-metadata lower-affine
    convert-scf-to-cf convert-vector-to-llvm convert-math-to-llvm convert-math-to-libm
    finalize-memref-to-llvm convert-to-llvm reconcile-unrealized-casts
"""
_PRINTERS = {"f32": "printMemrefF32", "i32": "printMemrefI32"}


def _tool(name, text, *flags):
    done = subprocess.run([name, *flags], input=text, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _printing(name, type):
    if type.kind != "memref":
        boxed = f"{name}_box = memref.alloca() : memref<{type}>"
        stored = f"memref.store {name}, {name}_box[] : memref<{type}>"
        name, before, type_text = f"{name}_box", [boxed, stored], f"memref<{type}>"
    else:
        before, type_text = [], type.text
    unranked = f"memref<*x{type.element}>"
    return [
        *before,
        f"{name}_any = memref.cast {name} : {type_text} to {unranked}",
        f"func.call @{_PRINTERS[type.element.text]}({name}_any) : ({unranked}) -> ()",
    ]


def _driver(signature, inputs):
    """Calls `@main`, prints its results and then its inputs, and frees the results."""
    top = [f"func.func private @{name}(memref<*x{kind}>)" for kind, name in _PRINTERS.items()]
    body = []
    for n, (type, array) in enumerate(zip(signature.inputs, inputs, strict=True)):
        data = f'dense<"0x{np.asarray(array).tobytes().hex()}">'
        top.append(f'memref.global "private" @input{n} : {type} = {data}')
        body.append(f"%in{n} = memref.get_global @input{n} : {type}")
    results = [f"%out{n}" for n in range(len(signature.results))]
    arguments = [f"%in{n}" for n in range(len(inputs))]
    body.append(f"{', '.join(results)} = func.call @main({', '.join(arguments)}) : {signature}")
    for name, type in zip(results + arguments, signature.results + signature.inputs, strict=True):
        body += _printing(name, type)
        if name in results and type.kind == "memref":
            body.append(f"memref.dealloc {name} : {type}")
    return "\n".join([*top, "func.func @driver() {", *body, "return", "}"])


def run_natively(text, inputs=()):
    """The flattened results of `@main`, followed by what its inputs hold afterwards."""
    main = next(op for op in parse(text).root.body if op.attr("sym_name") == "main")
    end = text.rindex("\n}")
    whole = f"{text[:end]}\n{_driver(main.attr('function_type'), inputs)}{text[end:]}"
    serial = _tool("mlir-opt-22", whole, "--scf-forall-to-for")
    lowered = _tool("mlir-opt-22", serial, *(f"--{name}" for name in _LOWERING.split()))
    folder = Path(shutil.which("mlir-runner-22")).resolve().parent.parent / "lib"
    libraries = [next(folder.glob(f"libmlir_{name}_utils.so*")) for name in ("runner", "c_runner")]
    flags = (
        "-e",
        "driver",
        "--entry-point-result=void",
        *(f"--shared-libs={p}" for p in libraries),
    )
    blocks = _tool("mlir-runner-22", lowered, *flags).split("Unranked Memref")[1:]
    return [
        np.array(re.findall(r"[^\s\[\],]+", block.partition("data =")[2]), float)
        for block in blocks
    ]
