"""Reading and writing changes nothing, as judged by the tools whose IR it is."""

import io
import re
import subprocess

import pytest
from iree.compiler import ir

from lastuse.frontend.locations import describe_origin
from lastuse.frontend.reader import read_module
from lastuse.frontend.units import Unit, split_cases
from lastuse.frontend.writer import write_module
from lastuse.support.errors import LastuseError
from tests.support import CASES, CORPUS, MODELS, TOOLS, needs_corpus, needs_mlir, parse, printed

IREE_OPT = str(TOOLS / "iree-opt")
OWN_FILES = [*sorted(CASES.rglob("*.mlir")), *(f for m in MODELS for f in sorted(m.glob("*.mlir")))]
CORPUS_FOLDERS = ["2021", "iree", "mlir", "polybench"]


def opt(tool, data, *flags):
    done = subprocess.run(
        [tool, "--allow-unregistered-dialect", *flags], input=data, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def generic_forms(tool, cases):
    """What `tool` prints for each case, from one process."""
    joined = b"\n// -----\n".join(cases)
    printed = opt(tool, joined, "--split-input-file", "--mlir-print-op-generic")
    return [case.strip() for case in printed.split(b"// -----\n")]


def rewritten(data, tool=None, **flags):
    return b"".join(write_module(read_module(data, "case", tool), tool, **flags))


def bytecode(data):
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        file = io.BytesIO()
        ir.Module.parse(data).operation.write_bytecode(file)
    return file.getvalue()


def assert_round_trips(cases):
    expected = generic_forms(IREE_OPT, cases)
    assert len(expected) == len(cases) > 0
    assert generic_forms(IREE_OPT, [rewritten(case, generic=True) for case in expected]) == expected
    # IREE's own custom form does not keep all: it spells out the default visibility.
    usual = generic_forms(
        IREE_OPT, [opt(IREE_OPT, b"\n// -----\n".join(cases), "--split-input-file")]
    )
    outputs = [rewritten(form) for form in (*cases, *map(bytecode, cases))]
    assert generic_forms(IREE_OPT, outputs) == usual * 2


def corpus_cases(folder):
    """The cases that IREE reads, and those that it refuses, each with our message."""
    accepted, refused = [], []
    for path in sorted((CORPUS / folder).rglob("*.mlir")):
        for case in split_cases(Unit(path.read_bytes())):
            try:
                read_module(case.data, path.name, first_line=case.first_line)
                accepted.append(case.data)
            except LastuseError as error:
                refused.append((case.data, str(error)))
    return accepted, refused


@pytest.mark.thorough
def test_own_cases_and_models():
    assert_round_trips([path.read_bytes() for path in OWN_FILES])


@needs_corpus
@pytest.mark.parametrize("folder", CORPUS_FOLDERS)
@pytest.mark.sampled(4)
def test_corpus(folder):
    accepted, refused = corpus_cases(folder)
    assert_round_trips(accepted)
    unexpected = [error for case, error in refused if b"expected-error" not in case]
    assert len(unexpected) == (9 if folder == "mlir" else 0), unexpected
    assert all("--syntax-tool" in error for error in unexpected)


@pytest.mark.thorough
@needs_corpus
@needs_mlir
def test_cases_of_another_version_through_its_own_tool():
    cases = [case for case, _ in corpus_cases("mlir")[1]]
    expected = generic_forms("mlir-opt-22", cases)
    compact = [opt("mlir-opt-22", case, "--emit-bytecode") for case in cases]
    outputs = [rewritten(case, "mlir-opt-22") for case in (*cases, *expected, *compact)]
    assert generic_forms("mlir-opt-22", outputs) == expected * 3


NAMED = """\
// é
func.func @main(%cache: tensor<4xf32>, %n: index) -> (tensor<4xf32>, index) {
  %zero = arith.constant 0 : index
  %pair:2 = scf.for %step = %zero to %n step %n iter_args(%held = %cache, %sum = %n) -> (tensor<4xf32>, index) {
    scf.yield %held, %step : tensor<4xf32>, index
  }
  cf.br ^next(%pair#1 : index)
^next(%last: index):
  return %pair#0, %last : tensor<4xf32>, index
}
"""


def names(module):
    values = [v for op in module.root.walk() for v in op.results]
    blocks = [b for op in module.root.walk() for r in op.regions for b in r.blocks]
    return {value.name for value in values + [a for b in blocks for a in b.arguments]}


def test_names_and_lines_are_those_of_the_file():
    module = parse(NAMED)
    assert names(module) == {
        *("%cache", "%n", "%zero", "%pair#0", "%pair#1", "%step", "%held", "%sum", "%last")
    }
    places = [(op.name, op.line, op.column) for op in module.root.walk()][1:4]
    assert places == [("func.func", 2, 1), ("arith.constant", 3, 11), ("scf.for", 4, 13)]


def test_names_survive_printing():
    assert {"%cache", "%n", "%zero", "%step", "%held", "%sum", "%last"} <= names(
        parse(printed(parse(NAMED)))
    )


def test_a_case_has_the_lines_of_its_file():
    module = read_module(NAMED.encode(), "a.mlir", first_line=41)
    function = module.root.body.first
    assert function.line == 42
    assert module.source.lines[41].startswith("func.func @main")


LOCATED = """\
#caller = loc("model.py":7:3)
func.func @main(%a: f32 loc("model.py":1:1)) -> f32 {
  %b = arith.addf %a, %a : f32 loc(callsite("layer.py":20:5 at #caller))
  return %b : f32 loc(#late)
}
#late = loc("output")
"""


@pytest.mark.parametrize("form", ["text", "printed", "generic", "bytecode"])
def test_origins_survive(form):
    data = LOCATED.encode()
    if form in ("printed", "generic"):
        data = rewritten(data, locations=True, generic=form == "generic")
    module = read_module(bytecode(data) if form == "bytecode" else data, "a.mlir")
    add, back = module.root.body.first.body
    assert [describe_origin(module, op) for op in (add, back)] == ["layer.py:20:5", "output"]
    assert "arith.addf" in module.source.lines[add.line - 1]


DIGITS = "0123ABCD" * 4096
INLINE = f"""func.func @main() -> tensor<4096xi32> {{
  %w = arith.constant dense<"0x{DIGITS}"> : tensor<4096xi32>
  return %w : tensor<4096xi32>
}}
"""
RESOURCE = INLINE.replace(f'dense<"0x{DIGITS}">', "dense_resource<w>") + (
    f'{{-#\n  dialect_resources: {{\n    builtin: {{\n      w: "0x04000000{DIGITS}"\n    }}\n  }}\n#-}}\n'
)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("text", [INLINE, RESOURCE], ids=["inline", "resource"])
def test_weights_come_back_and_never_enter_the_ir(text):
    module = parse(text)
    assert "0123ABCD" not in module.source.text
    assert not any("0123ABCD" in op.properties for op in module.root.walk())
    data = text.encode()
    outputs = [rewritten(data), rewritten(data, locations=True), rewritten(data, generic=True)]
    outputs.append(rewritten(bytecode(data)))
    expected = opt(IREE_OPT, data)
    assert [opt(IREE_OPT, output) for output in outputs] == [expected] * 4


@pytest.mark.parametrize(
    "text",
    [INLINE, RESOURCE, INLINE.replace(DIGITS, DIGITS[:512]).replace("4096", "64")],
    ids=["inline", "resource", "small"],
)
@pytest.mark.parametrize("damage", ["return", "type", "cut", "attribute"])
def test_weights_reach_no_message(text, damage):
    broken = {
        "return": text.replace("return %w", "return %v"),
        "type": re.sub(r"xi32>\n  return", "xi64>\n  return", text),
        "cut": text[: text.index("0123ABCD") + 400],
        "attribute": re.sub(
            r"arith.constant (.*)", r'"arith.constant"() <{value = [\1]}> : () -> i32', text
        ).replace("return %w : ", "%x = tensor.empty() : "),
    }[damage]
    with pytest.raises(LastuseError) as raised:
        parse(broken)
    assert "0123ABCD0123" not in str(raised.value)


def test_brackets_deeper_than_the_patterns():
    nest = "tuple<" * 40 + "i32" + ">" * 40
    nested = "{a = " * 40 + "1 : i64" + "}" * 40
    text = f'func.func @f() {{\n  %a = "my.op"() {nested} : () -> {nest}\n  return\n}}\n'
    op = parse(text).root.body.first.body.first
    assert (op.result.type.text, f"{{{op.attributes}}}") == (nest, nested)
