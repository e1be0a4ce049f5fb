"""A valid program that nests as deeply as the limit allows goes through every pass, and runs."""

import sys

import pytest

import lastuse
from lastuse.frontend.nesting import NestingLimits
from lastuse.rewrite.pipeline import PASSES

RESOURCE = "!stream.resource<*>"
#: The type that is handed down, how to make it, a write to `%v`, and how to read `%r0`.
LEVELS = {
    "tensor": (
        "tensor<4xi32>",
        "tensor.splat %one : tensor<4xi32>",
        "tensor.insert %nine into %v[%c0] : tensor<4xi32>",
        "%x = tensor.extract %r0[%c0] : tensor<4xi32>",
    ),
    "flow": (
        "tensor<4xi32>",
        "flow.tensor.splat %one : tensor<4xi32>",
        "flow.tensor.store %nine, %v[%c0] : tensor<4xi32>",
        "%x = flow.tensor.load %r0[%c0] : tensor<4xi32>",
    ),
    "stream": (
        RESOURCE,
        f"stream.async.splat %one : i32 -> {RESOURCE}{{%c4}}",
        f"stream.async.fill %nine, %v[%c0 to %c4 for %c4] : i32 -> %v as {RESOURCE}{{%c4}}",
        f"""%s = stream.async.transfer %r0 : {RESOURCE}{{%c4}} -> !stream.resource<staging>{{%c4}}
        %x = stream.async.load %s[%c0] : !stream.resource<staging>{{%c4}} -> i32""",
    ),
}


def nested(level, depth):
    """Loops of one turn and branches, in turns, around one write. It returns 9."""
    type, make, write, read = LEVELS[level]
    heads, tails, held = [], [], "%first"
    for n in range(depth):
        if n % 2:
            heads.append(f"%r{n} = scf.if %yes -> {type} {{")
            tails.append(f"}} else {{ scf.yield {held} : {type} }}")
        else:
            carried = f"iter_args(%v{n} = {held}) -> {type}"
            heads.append(f"%r{n} = scf.for %i{n} = %c0 to %c1 step %c1 {carried} {{")
            tails.append("}")
            held = f"%v{n}"
        tails[-1] = f"scf.yield %r{n + 1} : {type} {tails[-1]}"
    lines = [
        "func.func @main(%yes: i1) -> i32 {",
        *(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 4)),
        *("%one = arith.constant 1 : i32", "%nine = arith.constant 9 : i32"),
        f"%first = {make}",
        *heads,
        f"%r{depth} = {write.replace('%v', held)}",
        *reversed(tails),
        read,
        "return %x : i32 }",
    ]
    return "\n".join(lines).encode()


def assert_every_pass_keeps_the_result(level, depth):
    text = lastuse.optimize(nested(level, depth), passes=PASSES, engine="clingo")
    assert lastuse.run(text.encode(), inputs=[True], as_is=True).results == [9]


@pytest.mark.sampled(2)
@pytest.mark.parametrize("level", LEVELS)
def test_deeper_than_python_recurses(level):
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(250)
    try:
        assert_every_pass_keeps_the_result(level, 260)
    finally:
        sys.setrecursionlimit(before)


@pytest.mark.thorough
@pytest.mark.parametrize("level", LEVELS)
def test_just_under_the_limit(level):
    assert_every_pass_keeps_the_result(level, NestingLimits().regions - 4)
