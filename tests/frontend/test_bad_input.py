"""Each kind of bad input is an error that names the place and the cause."""

import os
import signal

import pytest

from lastuse.frontend.nesting import NestingLimits, check_nesting
from lastuse.frontend.parser import parse_generic
from lastuse.frontend.reader import read_module
from lastuse.frontend.translator import Bindings, Unavailable
from lastuse.support.errors import LastuseError
from lastuse.support.servers import BINDINGS
from tests.support import count_ops, parse, printed


def refusal(text, **options):
    data = text if isinstance(text, bytes) else text.encode()
    with pytest.raises(LastuseError) as raised:
        read_module(data, "a.mlir", **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("func.func @f() {\n  return %x : i32\n}", "a.mlir:2:10: use of undeclared SSA value"),
        ("func.func @f() {\n  %a = arith.const", "a.mlir:2:8: custom op 'arith.const' is unknown"),
        ("Dear reader,\nthis is prose.", "a.mlir:1:1: custom op 'Dear' is unknown"),
        ("func.func @f() {\n  call @g() : () -> ()\n  return\n}", "a.mlir:2:3: 'func.call' op 'g'"),
        ("module {}".encode("utf-16"), "a.mlir:1:4: a NUL byte: this is neither UTF-8"),
        (b"ML\xefR\x0dMLIR", "a.mlir: cannot read this bytecode"),
    ],
)
def test_place_and_cause(text, start):
    assert refusal(text).startswith(start)


def test_errors_in_a_case_have_the_lines_of_the_file():
    assert refusal("\nnonsense", first_line=10).startswith("a.mlir:11:1: ")


def generic(*lines, returns='"func.return"() : () -> ()', foreign=""):
    """A function whose `lines` start on line 3."""
    body = "\n".join([*lines, foreign, returns])
    return f'"func.func"() <{{function_type = (i1) -> (), sym_name = "main"}}> ({{\n^bb0(%c: i1):\n{body}\n}}) : () -> ()\n'


ONE = '%one = "arith.constant"() <{value = 1 : i32}> : () -> i32'
USE = '"my.use"(%one) : (i32) -> ()'
UNKNOWN_OP = '"linalg.from_the_future"() : () -> ()'

INVALID = {
    "use before definition": (generic(USE, ONE), 3, "dominate"),
    "definition on one path": (
        generic(
            '"cf.cond_br"(%c)[^a, ^b] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()',
            "^a:",
            ONE,
            '"cf.br"()[^b] : () -> ()',
            "^b:",
            USE,
        ),
        8,
        "dominate",
    ),
    "no terminator": (generic(ONE, returns=""), None, "terminator"),
    "return in the middle": (generic('"func.return"() : () -> ()'), 3, "last op"),
    "wrong return": (generic(ONE, returns='"func.return"(%one) : (i32) -> ()'), 5, "1 operands"),
    "another type at the use": (generic(ONE, USE.replace("i32", "i64")), 4, "i64"),
    "segments": (
        generic(
            '%m = "memref.alloc"() <{operandSegmentSizes = array<i32: 3, 0>}> : () -> memref<?xf32>'
        ),
        3,
        "operandSegmentSizes",
    ),
    "branch operands": (generic('"cf.br"()[^a] : () -> ()', "^a(%x: i32):"), 3, "has 0"),
    "no region": (generic('"scf.if"(%c) : (i1) -> ()'), 3, "region"),
}


@pytest.mark.parametrize("is_other_version", [False, True])
@pytest.mark.parametrize("kind", INVALID)
def test_invalid_generic_module(kind, is_other_version):
    text, line, cause = INVALID[kind]
    if is_other_version:
        # IREE stops at this attribute, before it has verified anything.
        text = text.replace('"main"}>', '"main", x = #arith.from_the_future<1>}>')
    message = refusal(text)
    assert message.startswith(f"a.mlir:{line}:" if line else "a.mlir:") and cause in message


@pytest.mark.parametrize(
    "line",
    [
        '%x = "arith.addi"(%c) : (i1) -> i1',
        '%x = "arith.constant"() : () -> i1',
        '%x = "stream.async.fill"(%c) : (i1) -> !stream.resource<*>',
    ],
)
@pytest.mark.parametrize("foreign", ["", UNKNOWN_OP])
def test_malformed_known_op_beside_an_unknown_one(line, foreign):
    assert refusal(generic(line, foreign=foreign)).startswith("a.mlir:3:")


def test_generic_text_of_another_version_is_read_and_printed():
    region = '"linalg.future"() ({\n"linalg.yield"() : () -> ()\n}) : () -> ()'
    module = parse(generic(ONE, USE, region, foreign=UNKNOWN_OP))
    assert not module.translatable
    assert count_ops(parse(printed(module)), "linalg.from_the_future", "linalg.future") == 2


def test_a_loop_of_blocks_passes_our_own_verifier():
    branch = '"cf.cond_br"(%c)[^a, ^b] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()'
    text = generic(
        '"cf.br"()[^a] : () -> ()',
        "^b:",
        USE,
        '"cf.br"()[^c] : () -> ()',
        "^a:",
        ONE,
        branch,
        "^c:",
        USE,
        foreign=UNKNOWN_OP,
    )
    assert count_ops(parse(text), "my.use") == 2


def test_generic_text_needs_no_bindings(monkeypatch):
    def missing(*_, **__):
        raise Unavailable("custom syntax needs iree-base-compiler")

    monkeypatch.setattr(Bindings, "to_generic", missing)
    assert count_ops(parse(generic(ONE, USE)), "my.use") == 1
    assert "needs iree-base-compiler" in refusal("func.func @f() { return }")


def test_a_crash_of_native_code_is_an_error_and_the_next_read_works(monkeypatch):
    process = BINDINGS.start()
    os.kill(process.pid, signal.SIGSEGV)
    with monkeypatch.context() as patch:
        patch.setattr(BINDINGS, "start", lambda: process)
        assert "MLIR crashed on this module (Segmentation fault" in refusal(
            "func.func @f() { return }"
        )
    assert count_ops(parse("func.func @f() { return }"), "func.return") == 1


@pytest.mark.parametrize(
    ("tool", "cause"),
    [("no-such-opt", "cannot run"), ("true", "printed no module"), ("false", "status 1")],
)
def test_a_syntax_tool_that_is_none(tool, cause):
    assert cause in refusal("module {}", syntax_tool=tool)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("scf.execute_region {\n", "}\n"), ('"my.op"() ({\n', "}) : () -> ()\n")],
)
def test_deep_regions_are_refused_before_native_code(opening, closing, monkeypatch):
    monkeypatch.setattr(BINDINGS, "ask", None)
    message = refusal(opening * 20_000 + closing * 20_000)
    assert message.startswith("a.mlir:4097:") and "--max-nesting" in message


def test_deep_brackets_are_refused_before_native_code(monkeypatch):
    monkeypatch.setattr(BINDINGS, "ask", None)
    message = refusal(f'\n"my.op"() {{a = {"[" * 20_000}{"]" * 20_000}}} : () -> ()')
    assert message.startswith("a.mlir:2:144:") and "--max-bracket-nesting" in message


def test_nesting_up_to_the_limit_is_read():
    text = (
        '"my.op"() ({\n' * 1000
        + '"my.end"() {s = "{{(("} : () -> () // {{((\n'
        + "}) : () -> ()\n" * 1000
    )
    assert (
        count_ops(read_module(text.encode(), "a", limits=NestingLimits(1001, 1)), "my.op") == 1000
    )
    assert "--max-nesting" in refusal(text, limits=NestingLimits(1000, 1))


def test_aliases_that_double_are_refused():
    doubling = "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
    with pytest.raises(LastuseError, match="expands to too much text"):
        parse_generic(f"#a0 = 1\n{doubling}", "a.mlir")


def test_a_size_at_the_end_of_a_bracket_is_no_region():
    line = "stream.async.dispatch @e::@d(%r[%n to %n for %n]) : (!stream.resource<*>{%n}) -> ()\n"
    check_nesting(line.encode() * 500, "a.mlir", NestingLimits())
    check_nesting(line.encode() * 500, "a.mlir", NestingLimits(regions=1, brackets=2))
    with pytest.raises(LastuseError, match=r"a\.mlir:1:32: brackets nest more than 1 deep"):
        check_nesting(line.encode(), "a.mlir", NestingLimits(brackets=1))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('%1 = "a.b"(%0) : (i32) -> i32', "redefinition of value %1"),
        ('%3 = "a.b"(%2) : (i32) -> i32', "%2 is f32, but is used as i32"),
        ('%3 = "a.b"(%0, %0) : (i32) -> i32', "2 operands but 1 operand types"),
        ('%3 = "a.b"(%9) : (i32) -> i32', "undefined value %9"),
    ],
)
def test_an_op_that_ends_like_an_earlier_one_is_still_checked(line, message):
    before = [
        '%0 = "a.b"() : () -> i32',
        '%1 = "a.b"(%0) : (i32) -> i32',
        '%2 = "a.b"() : () -> f32',
    ]
    text = "".join(f"{each} loc(#loc)\n" for each in [*before, line])
    with pytest.raises(LastuseError, match=f"x:4:1: .*{message}"):
        parse_generic(text, "x")
