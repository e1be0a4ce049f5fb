"""Reads the small programs of `programs/`, which say where each op of interest is to end up.

A program starts with `=== name`, and may go on with these lines:
    distinct   as with --distinct-arguments
    not-run    it holds ops that only stand for unknown code
Functions come first, and what follows `main:`, or else everything, is the body of `@main`. That has
%zero, %three, %z (an i32 of 0), %yes and %no, whose values the pass cannot see. It returns what its
buffers %a, %b and %g (a global, if it is used) hold, and so a program shows a value by storing it.
A line may end in `// depth N`, `// carried` or `// stays CAUSE`.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

INPUTS = (np.int64(0), np.int64(3), np.int32(0), np.True_, np.False_)

_CONSTANTS = " ".join(
    f"%c{k} = arith.constant {k} : index %k{k} = arith.constant {k} : i32" for k in range(5)
)
_GLOBAL = 'memref.global "private" @g : M = dense<[100, 200, 300, 400]>\n'
_FRAME = f"""<functions>
func.func @main(%zero: index, %three: index, %z: i32, %yes: i1, %no: i1) -> (M, M, M) {{
  {_CONSTANTS}
  %t = arith.constant dense<[5, 6, 7, 8]> : T
  %a = memref.alloc() : M  linalg.fill ins(%k1 : i32) outs(%a : M)
  %b = memref.alloc() : M  linalg.fill ins(%k4 : i32) outs(%b : M)
  %g = <third>
<body>
  return %a, %b, %g : M, M, M
}}
"""
_MACROS = {
    # The load is what the line stands for. It must stay if the two buffers may be the same.
    r"bump (%\w+) into (%\w+)": (r"%old = load \1[%c0] %new = add %old, %k1 store %new, \2[%c0]"),
    r"def (@.*\{)": rf"func.func private \1 {_CONSTANTS}",
    r"public (@.*\{)": rf"func.func \1 {_CONSTANTS}",
    r"(?<!\.)for (%\w+) < (%\w+)": r"scf.for \1 = %c0 to \2 step %c1",
    r"(?<![.\w])(load|store %\w+,) (%\w+\[%\w+\])": r"memref.\1 \2 : M",
    r"(?<![.\w])(extract|insert %\w+ into) (%[\w#]+\[%\w+\])": r"tensor.\1 \2 : T",
    r"= add (%[\w#]+, %[\w#]+)": r"= arith.addi \1 : i32",
    r"= div (%\w+, %\w+)": r"= arith.divsi \1 : i32",
    r"= number (%\w+)": r"= arith.index_cast \1 : index to i32",
    r"= global\b": "= memref.get_global @g : M",
    r"(?<![.\w])call @": "func.call @",
    r"\bM\b": "memref<4xi32>",
    r"\bT\b": "tensor<4xi32>",
}


class Program(NamedTuple):
    text: str
    distinct: bool
    runs: bool

    @property
    def marks(self):
        """What is expected of the first op on each line."""
        lines = enumerate(self.text.splitlines(), 1)
        return {n: line.partition("// ")[2] for n, line in lines if "// " in line}


def _program(source):
    def take(pattern):
        nonlocal source
        found = re.search(rf"(?m)^{pattern}\n", source)
        source = source.replace(found[0], "") if found else source
        return found

    distinct, not_run = take("distinct"), take("not-run")
    functions, _, body = re.sub(r"(?m)^# .*\n", "", source).rpartition("main:\n")
    has_global = bool(re.search(r"%g\b", source))
    text = _FRAME.replace("<functions>", _GLOBAL * has_global + functions).replace("<body>", body)
    text = text.replace("<third>", "global" if has_global else "memref.cast %b : M to M")
    for pattern, replacement in _MACROS.items():
        text = re.sub(pattern, replacement, text)
    return Program(text, bool(distinct), not not_run)


PROGRAMS = {
    name: _program(source)
    for path in sorted((Path(__file__).parent / "programs").glob("*.txt"))
    for name, source in re.findall(r"(?ms)^=== (\w+)\n(.*?)(?=^===|\Z)", path.read_text())
}
