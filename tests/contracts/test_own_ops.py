"""A file of descriptions stands in for records, and a wrong one is refused with its place."""

import shutil

import pytest

import lastuse
from lastuse.frontend.op_files import load_descriptions
from lastuse.support.errors import LastuseError
from tests.loops.running import depths
from tests.support import ROOT, count_ops, optimized, printed

EXAMPLE = ROOT / "examples" / "ops"


@pytest.fixture
def described(tmp_path):
    def load(text):
        path = tmp_path / "ops.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_descriptions([path])

    return load


def test_copies_that_unknown_ops_force_go_away():
    assert count_ops(optimized(EXAMPLE / "toy.mlir"), "memref.copy") == 2
    module = optimized(EXAMPLE / "toy.mlir", ops=load_descriptions([EXAMPLE / "toy.toml"]))
    assert (count_ops(module, "memref.copy"), count_ops(module, "memref.alloc")) == (0, 1)
    assert "tensor" not in printed(module)


@pytest.mark.thorough
def test_batch_runs_again_when_a_description_changes(tmp_path):
    ops = shutil.copy(EXAMPLE / "toy.toml", tmp_path)

    def kept_copies():
        options = {"relations": ["kept_copy"], "jobs": 1, "progress": False, "engine": "clingo"}
        results = lastuse.analyze_corpus(EXAMPLE / "toy.mlir", tmp_path / "out", ops=ops, **options)
        return len(results.table("kept_copy"))

    assert kept_copies() == 0
    (tmp_path / "toy.toml").write_text("[toy.other]")
    assert kept_copies() > 0


def test_file_with_a_byte_order_mark_and_crlf_is_the_same(described):
    text = (EXAMPLE / "toy.toml").read_text()
    assert described("\ufeff" + text.replace("\n", "\r\n")) == described(text)
    assert described(text.replace("[toy.log]", '["toy.log"]')) == described(text)


def function(body, result="!t"):
    return f"""!t = tensor<4xi32>
    func.func @main(%x: !t, %v: i32, %i: index) -> {result} {{
      %a = tensor.insert %v into %x[%i] : !t
      {body}
      return %r : {result}
    }}"""


def lowered(body, ops, result="!t"):
    module = optimized(function(body, result), ["bufferize"], ops=ops)
    printed(module)
    return [
        op.name.split(".")[1] for op in module.root.walk() if op.name.startswith(("memref", "toy"))
    ][3:]


@pytest.mark.parametrize(
    ("keys", "operand", "expected"),
    [
        ("writes = [0]", "%a", ["op"]),
        ("writes = [0]", "%x", ["alloc", "copy", "op"]),
        ("writes = [-1]\nreplaces = [-1]", "%x", ["alloc", "op"]),
        ("views = [0]", "%a", ["op"]),
        ("views = [0]", "%x", ["op", "alloc", "copy"]),
        ("reads = [0]\nallocates = [0]", "%a", ["op", "dealloc"]),
    ],
)
def test_borrowed_tensor_is_neither_written_nor_given_away(described, keys, operand, expected):
    ops = described(f"[toy.op]\non_memrefs = true\n{keys}")
    found = lowered(f'%r = "toy.op"({operand}) : (!t) -> !t', ops)
    assert [name for name in found if name != "dealloc" or operand == "%a"] == expected


def test_write_does_not_show_through_a_view(described):
    body = """%w = "toy.op"(%a) : (!t) -> !t
      %b = tensor.insert %v into %a[%i] : !t
      %r = "toy.sum"(%w, %b) : (!t, !t) -> i32"""
    ops = described(
        '[toy.op]\nviews = [0]\non_memrefs = true\n[toy.sum]\nreads = "all"\non_memrefs = true'
    )
    assert lowered(body, ops, "i32")[:5] == ["op", "alloc", "copy", "store", "sum"]


def test_reader_that_stays_on_tensors_costs_no_copy(described):
    body = '"toy.op"(%a) : (!t) -> ()\n%r = tensor.insert %v into %a[%i] : !t'
    assert "copy" in lowered(body, {})
    assert lowered(body, described("[toy.op]\nreads = [0]")) == ["op", "store"]


@pytest.mark.parametrize(
    ("keys", "op_depth", "load_depth"),
    [
        ("reads = [0]\npure = true", 0, 0),
        ("reads = [0]", 1, 0),
        ("writes = [0]\npure = true", 1, 1),
    ],
)
def test_hoisting_follows_the_description(described, keys, op_depth, load_depth):
    text = """func.func @main(%m: memref<4xi32>) {
      affine.for %i = 0 to 4 {
        %x = affine.load %m[0] : memref<4xi32>
        %y = "toy.op"(%m) : (memref<4xi32>) -> i32
      }
      return
    }"""
    module = optimized(text, ["hoist"], ops=described(f"[toy.op]\n{keys}"))
    assert (depths(module, "toy.op"), depths(module, "affine.load")) == ([op_depth], [load_depth])


@pytest.mark.parametrize(("keys", "left"), [("pure = true", 1), ("pure = false", 3)])
def test_only_pure_ops_are_merged_and_removed(described, keys, left):
    body = "".join(f'%{name} = "toy.op"(%x) : (!t) -> i32\n' for name in "pqs")
    text = function(body + "%r = arith.addi %p, %q : i32", "i32")
    module = optimized(text, ["cleanup"], ops=described(f"[toy.op]\nreads = [0]\n{keys}"))
    assert count_ops(module, "toy.op") == left


@pytest.mark.parametrize(("keys", "clones"), [(None, 1), ("reads = [0]", 0)])
def test_reader_of_a_resource_costs_no_clone(described, keys, clones):
    text = """!r = !stream.resource<*>
    util.func public @main(%v: i32) -> !r {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c8 = arith.constant 8 : index
      %s = stream.async.splat %v : i32 -> !r{%c8}
      %a = stream.async.fill %v, %s[%c0 to %c4 for %c4] : i32 -> %s as !r{%c8}
      "toy.op"(%a) : (!r) -> ()
      %b = stream.async.fill %v, %a[%c4 to %c8 for %c4] : i32 -> %a as !r{%c8}
      util.return %b : !r
    }"""
    module = optimized(text, ops=described(f"[toy.op]\n{keys}") if keys else {})
    assert count_ops(module, "stream.async.clone") == clones


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[toy.a]\nreads = [0\npure = true", r"3:1: Unclosed array"),
        (
            "[toy.a]\nreads = [0]\n[toy.b]\n  read = [0]",
            r"4:3: unknown key `read`; the keys are reads,",
        ),
        ("[toy.a]\npure = true\n\n[toy.b]\npure = 1", r"5:1: `pure` must be true or false"),
        ("[toy.a]\nwrites = [true]", r"2:1: `writes` must be a list of different indices"),
        ("[toy.a]\nreplaces = [0]", r"2:1: what is under `replaces` must be under `writes`"),
        ("# first\n[tensor.insert]", r"2:1: lastuse already models tensor.insert"),
        ('[toy.a]\n["toy.a"]', r"toy.a is already described at"),
        ("\nreads = [0]", r"2:1: each op is a table with its full name"),
        ("[scale]\nreads = [0]", r"1:1: each op is a table with its full name"),
        (b"\n\xff", r"2: this is not UTF-8"),
    ],
)
def test_wrong_file_is_refused_with_its_place(described, text, message):
    with pytest.raises(LastuseError, match=rf"ops\.toml:.*{message}"):
        described(text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("allocates = [0]", "no key lists operand 0"),
        ("reads = [0, 1]", "`reads` lists operand 1, which is no tensor"),
        ("reads = [0]", "result 0 is new storage only if `allocates` lists it"),
        ("reads = [0]\nallocates = [0, 1]", "`allocates` lists result 1"),
        ("writes = [0]\nallocates = [0]", "operand 0 is written, so a result must have its type"),
        ("writes = [0]\nviews = [0]", "written or viewed twice"),
    ],
)
def test_description_that_does_not_fit_its_op_is_refused(described, keys, message):
    with pytest.raises(LastuseError, match=rf"test\.mlir:4:.* at .*ops\.toml:1:1: .*{message}"):
        lowered('%r = "toy.op"(%a, %v) : (!t, i32) -> !t', described(f"[toy.op]\n{keys}"))
