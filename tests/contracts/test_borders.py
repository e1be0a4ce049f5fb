"""Where tensors meet memrefs, unknown ops and later work, no write is lost and no buffer freed early."""

import io
import re
import subprocess

import numpy as np
import pytest

import lastuse
from tests.bufferize.running import checked, run
from tests.support import ROOT, count_ops, needs_mlir, optimized, printed

CONTRACTS = ROOT / "tests" / "contracts" / "cases"
ALIASES = "!t = tensor<4xi32>\n!h = tensor<2xi32>\n!m = memref<4xi32>\n"
CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(5))


def program(signature, body, others=""):
    return f"{ALIASES}{others}\nfunc.func @main{signature} {{\n{CONSTANTS}\n{body}\n}}"


def bufferized(source):
    return optimized(source, ["bufferize"])


def order(text, *names):
    return re.findall("|".join(map(re.escape, names)), text)


def with_mlir(name):
    return lastuse.optimize(
        CONTRACTS / f"{name}.mlir", passes="bufferize", syntax_tool="mlir-opt-22"
    )


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    "name",
    [
        "tensor_in_scf_reduce",
        "bufferized_twice",
        "memref_through_barrier",
        "to_tensor_before_indirect_call",
    ],
)
def test_case_is_right_and_leaks_nothing_however_often_it_is_bufferized(name):
    path = CONTRACTS / f"{name}.mlir"
    for passes in (["bufferize"], ["bufferize"] * 2):
        assert lastuse.check(path, passes=passes).findings == []
    once = lastuse.optimize(path, passes="bufferize")
    assert lastuse.check(io.StringIO(once), passes="bufferize").findings == []


def test_memref_behind_the_destination_receives_the_data():
    module = bufferized(CONTRACTS / "materialize_in_tensor_destination.mlir")
    outcome = run(module, [np.arange(4, dtype=np.float32), np.zeros(4, np.float32)])
    assert outcome.arguments[1].tolist() == [0, 1, 2, 3]
    assert outcome.allocations == 0


def test_result_is_computed_in_a_restrict_memref():
    module = bufferized(CONTRACTS / "materialize_in_restrict_memref.mlir")
    outcome = run(module, [np.float32(3), np.zeros(4, np.float32)])
    assert (outcome.arguments[1].tolist(), outcome.allocations) == ([3] * 4, 0)


PUT = "bufferization.materialize_in_destination"
DESTINATIONS = {
    "slice": (
        f"""%s = tensor.extract_slice %d[1] [2] [1] : !t to !h
        %r = {PUT} %x in %s : (!h, !h) -> !h""",
        [1, 8, 9, 4],
    ),
    "reshaped slice": (
        f"""%e = tensor.expand_shape %d [[0, 1]] output_shape [2, 2] : !t into tensor<2x2xi32>
        %s = tensor.extract_slice %e[0, 1] [2, 1] [1, 1] : tensor<2x2xi32> to !h
        %r = {PUT} %x in %s : (!h, !h) -> !h""",
        [1, 8, 3, 9],
    ),
    "computed from the old contents": (
        f"""%y = linalg.map {{ arith.addi }} ins(%d, %d : !t, !t) outs(%d : !t)
        %r = {PUT} %y in %d : (!t, !t) -> !t""",
        [2, 4, 6, 8],
    ),
    "shifted within itself": (
        f"""%low = tensor.extract_slice %d[0] [2] [1] : !t to !h
        %s = tensor.extract_slice %d[1] [2] [1] : !t to !h
        %r = {PUT} %low in %s : (!h, !h) -> !h""",
        [1, 1, 2, 4],
    ),
    "carried by a loop": (
        f"""%all = scf.for %i = %c0 to %c4 step %c2 iter_args(%a = %d) -> !t {{
          %s = tensor.extract_slice %a[%i] [2] [1] : !t to !h
          %r = {PUT} %x in %s : (!h, !h) -> !h
          %n = tensor.insert_slice %r into %a[%i] [2] [1] : !h into !t
          scf.yield %n : !t
        }}""",
        [8, 9, 8, 9],
    ),
}
TAKE = "%d = bufferization.to_tensor %out restrict writable : !m to !t\n"


@pytest.mark.parametrize("reads_old", [False, True])
@pytest.mark.parametrize("kind", DESTINATIONS)
def test_destination_is_written_and_its_old_tensor_keeps_its_value(kind, reads_old):
    body, expected = DESTINATIONS[kind]
    last = "tensor.extract %d[%c1] : !t" if reads_old else "arith.constant 2 : i32"
    module = bufferized(
        program("(%x: !h, %out: !m) -> i32", f"{TAKE}{body}\n%v = {last}\nreturn %v : i32")
    )
    printed(module)
    outcome = run(module, [np.int32([8, 9]), np.int32([1, 2, 3, 4])])
    assert (outcome.arguments[1].tolist(), outcome.results[0], outcome.leaks) == (expected, 2, [])


def test_destination_that_a_branch_hides_is_refused():
    body = f"{TAKE}%e = arith.select %c, %d, %x : !t\n%r = {PUT} %x in %e : (!t, !t) -> !t\nreturn"
    with pytest.raises(lastuse.LastuseError, match=r"test.mlir:13:.*a branch or call hides which"):
        bufferized(program("(%x: !t, %out: !m, %c: i1)", body))


@needs_mlir
def test_buffer_lives_until_the_await():
    found = order(with_mlir("buffer_used_in_async_execute"), "async.await", "memref.dealloc")
    assert found == ["async.await", "memref.dealloc"]


LATER = '"some.launch"() ({ %e = tensor.extract %t[%c0] : !t\n"some.end"(%e) : (i32) -> () }) : () -> ()'
NEW = "%t = tensor.splat %v : !t\n"


@pytest.mark.parametrize(
    ("body", "others"),
    [
        (NEW + LATER, ""),
        (NEW + '%token = "some.send"(%t) : (!t) -> !some.token', ""),
        (f"scf.for %i = %c0 to %c4 step %c1 {{\n{NEW}{LATER}\n}}", ""),
        (
            NEW + "func.call @start(%t) : (!t) -> ()",
            f"func.func private @start(%t: !t) {{\n{CONSTANTS}\n{LATER}\nreturn\n}}",
        ),
    ],
    ids=["region", "token", "in a loop", "in a callee"],
)
def test_buffer_that_may_be_used_later_is_neither_freed_nor_reused(body, others):
    after = "\n%u = tensor.splat %v : !t\n%w = tensor.extract %u[%c1] : !t\nreturn %w : i32"
    module = bufferized(program("(%v: i32) -> i32", body + after, others))
    assert (count_ops(module, "memref.alloc"), count_ops(module, "memref.dealloc")) == (2, 1)
    free = next(op for op in module.root.walk() if op.name == "memref.dealloc")
    assert free.previous.name == "memref.load"
    assert ("scf.for" in body) == any(
        op.parent_op.name == "scf.for" for op in module.root.walk() if op.name == "memref.alloc"
    )


def test_caller_gets_another_buffer_than_one_that_may_be_used_later():
    module = bufferized(program("(%v: i32) -> !t", f"{NEW}{LATER}\nreturn %t : !t"))
    assert (count_ops(module, "memref.alloc"), count_ops(module, "memref.dealloc")) == (2, 0)


PEEK = """func.func private @same(%m: !m) -> !m { return %m : !m }
func.func private @peek(%m: !m) { return }"""


@pytest.mark.parametrize(
    "line",
    [
        "%z, %n = util.optimization_barrier %c0, %m : index, !m",
        "%n = memref.assume_alignment %m, 4 : !m",
        "%n = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : !m to !m",
        "%n = scf.execute_region -> !m { scf.yield %m : !m }",
        "%n = scf.for %i = %c0 to %c2 step %c1 iter_args(%k = %m) -> !m { scf.yield %k : !m }",
        "%n = func.call @same(%m) : (!m) -> !m",
        "%f = func.constant @peek : (!m) -> ()\nfunc.call_indirect %f(%m) : (!m) -> ()\n%n = memref.cast %m : !m to !m",
    ],
    ids=lambda line: re.search(r"= (\S+)", line)[1],
)
def test_buffer_is_freed_after_the_last_use_of_any_name(line):
    body = f"""{NEW}%m = bufferization.to_buffer %t read_only : !t to !m
    {line}
    %r = memref.load %n[%c1] : !m
    return %r : i32"""
    assert checked(program("(%v: i32) -> i32", body, PEEK)).copies == 0


@pytest.mark.parametrize(
    ("between", "after", "copies"),
    [
        ('"some.op"() : () -> ()', "", 1),
        ('"some.op"(%c0) : (index) -> ()', "", 1),
        ("memref.store %v, %g[%c0] : !m\n", "memref.store %v, %g[%c1] : !m", 1),
        ("", "memref.store %v, %g[%c0] : !m", 0),
    ],
)
def test_tensor_of_a_global_is_copied_if_it_is_read_after_a_possible_write(between, after, copies):
    body = f"""%g = memref.get_global @g : !m
    %t = bufferization.to_tensor %g restrict : !m to !t
    %s = tensor.extract_slice %t[0] [2] [1] : !t to !h
    {between}
    %r = tensor.extract %s[%c0] : !h
    {after}
    return %r : i32"""
    module = bufferized(program("(%v: i32) -> i32", body, "memref.global @g : !m = dense<1>"))
    assert count_ops(module, "memref.copy") == copies


@needs_mlir
def test_one_shot_takes_what_stays_on_tensors():
    text = lastuse.optimize(CONTRACTS / "to_tensor_without_restrict.mlir", passes="bufferize")
    flag = "--one-shot-bufferize=allow-unknown-ops"
    done = subprocess.run(["mlir-opt-22", flag], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def spaces(text):
    return re.findall(r"memref\.alloc\(\).*: memref<4x\w+(.*)>", text)


@needs_mlir
def test_requested_copy_is_in_the_memory_space_of_its_source():
    assert spaces(with_mlir("memory_space_of_copy")) == [", 1", ", 1"]


@pytest.mark.parametrize(
    "line",
    [
        "%u = tensor.insert %v into %t[%c0] : !t",
        "%u = tensor.cast %t : !t to !t\nmemref.store %v, %m[%c0] : memref<4xi32, 2>",
    ],
    ids=["write", "snapshot"],
)
def test_copy_that_we_make_is_in_the_memory_space_of_its_source(line):
    body = f"""%t = bufferization.to_tensor %m restrict : memref<4xi32, 2> to !t
    {line}
    %r = tensor.extract %u[%i] : !t
    return %r : i32"""
    module = bufferized(program("(%m: memref<4xi32, 2>, %v: i32, %i: index) -> i32", body))
    assert spaces(printed(module)) == [", 2"]
