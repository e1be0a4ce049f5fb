"""What `cleanup` folds, merges and removes, and what it must leave."""

import pytest

from tests.cleanup.running import assert_same_results, op_names, rewritten
from tests.streams.programs import main as stream_main
from tests.support import BOTH_ENGINES, count_ops, optimized, printed

T, D = "tensor<4xi32>", "tensor<?xi32>"
CONSTANTS = {
    **{f"%c{n}": f"{n} : index" for n in (0, 1, 2, 4)},
    **{f"%i{n}": f"{n} : i32" for n in (0, 1, 2)},
    **{"%true": "true", "%false": "false"},
}


def main(body, type="i32"):
    """`%r` is the result. `%n` is 0 to 3, and `%t` a tensor."""
    lines = [f"{name} = arith.constant {text}" for name, text in CONSTANTS.items()]
    lines += ["%c3 = arith.constant 3 : index", "%n = arith.andi %any, %c3 : index"]
    head = f"func.func @main(%x: i32, %y: i32, %f: f32, %p: i1, %any: index, %t: {T}) -> {type} {{"
    return "\n".join([head, *lines, body, f"return %r : {type}", "}"])


def fill(name, value="%x", into=None):
    empty = "" if into else f"{name}_e = tensor.empty() : {T}\n"
    return (
        f"{empty}{name} = linalg.fill ins({value} : i32) outs({into or name + '_e'} : {T}) -> {T}\n"
    )


def loop(results, carried, body):
    types = ", ".join(["i32"] * carried.count("="))
    return f"{results} = scf.for %i = %c0 to %n step %c1 iter_args({carried}) -> ({types}) {{ {body} : {types} }}\n"


def forall(name, value):
    return f"""{name} = scf.forall (%i) in (2) shared_outs(%out = %t) -> {T} {{
      %one = tensor.splat {value} : tensor<1xi32>
      scf.forall.in_parallel {{
        tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xi32> into {T}
      }} }}\n"""


FORALL = "forall splat in_parallel parallel_insert_slice"
#: By name: the program, and the ops that are left besides constants and the one that gives `%n`.
PROGRAMS = {
    "chain_of_constants": (
        main("%a = arith.addi %i1, %i2 : i32 %r = arith.muli %a, %a : i32"),
        "",
    ),
    "overflow_wraps": (
        main("%a = arith.constant 127 : i8 %r = arith.addi %a, %a : i8", "i8"),
        "",
    ),
    "float_keeps_its_bits": (
        main(
            "%a = arith.constant 0.1 : f32 %b = math.sqrt %a : f32 %r = arith.divf %a, %b : f32",
            "f32",
        ),
        "",
    ),
    "element_of_a_constant": (
        main(f"%k = arith.constant dense<[5, 6, 7, 8]> : {T} %r = tensor.extract %k[%c2] : {T}"),
        "",
    ),
    "units": (
        main(
            "%z = arith.subi %i1, %i1 : i32 %a = arith.addi %z, %x : i32 %r = arith.muli %a, %i1 : i32"
        ),
        "",
    ),
    "adding_zero_changes_a_negative_zero": (
        main("%z = arith.constant 0.0 : f32 %r = arith.addf %f, %z : f32", "f32"),
        "addf",
    ),
    "zero_minus_a_value": (main("%r = arith.subi %i0, %x : i32"), "subi"),
    "select_on_a_constant": (main("%r = arith.select %false, %x, %y : i32"), ""),
    "extents": (
        main(
            f"""%e = tensor.empty(%n) : {D}
            %a = tensor.dim %e, %c0 : {D}
            %b = tensor.dim %t, %c0 : {T}
            %r = arith.addi %a, %b : index""",
            "index",
        ),
        "addi",
    ),
    "branch_on_a_constant": (
        main(
            """%q = arith.cmpi slt, %i1, %i2 : i32
            %r = scf.if %q -> i32 { %a = arith.muli %x, %y : i32 scf.yield %a : i32 }
                 else { %b = arith.subi %x, %y : i32 scf.yield %b : i32 }"""
        ),
        "muli",
    ),
    "loop_that_never_runs": (
        main(
            """%r = scf.for %i = %c2 to %c2 step %c1 iter_args(%a = %x) -> i32 {
              %b = arith.muli %a, %y : i32 scf.yield %b : i32 }"""
        ),
        "",
    ),
    "equal_chains": (
        main(
            """%a = arith.muli %x, %y : i32 %b = arith.muli %y, %x : i32
            %c = arith.xori %a, %x : i32 %d = arith.xori %b, %x : i32
            %r = arith.addi %c, %d : i32"""
        ),
        "muli xori addi",
    ),
    "swapped_subtraction_differs": (
        main(
            "%a = arith.subi %x, %y : i32 %b = arith.subi %y, %x : i32 %r = arith.muli %a, %b : i32"
        ),
        "subi subi muli",
    ),
    "a_branch_does_not_dominate": (
        main(
            """%a = scf.if %p -> i32 { %b = arith.muli %x, %y : i32 scf.yield %b : i32 }
                 else { scf.yield %x : i32 }
            %c = arith.muli %x, %y : i32
            %r = arith.addi %a, %c : i32"""
        ),
        "if muli muli addi",
    ),
    "only_the_entry_block_dominates": (
        main(
            """%a = arith.muli %x, %y : i32
            cf.cond_br %p, ^left, ^join(%a : i32)
            ^left:
            %b = arith.subi %x, %y : i32
            cf.br ^join(%b : i32)
            ^join(%c: i32):
            %d = arith.subi %x, %y : i32
            %e = arith.muli %x, %y : i32
            %g = arith.xori %d, %e : i32
            %r = arith.addi %c, %g : i32"""
        ),
        "muli cond_br subi br subi xori addi",
    ),
    "loads_around_a_store": (
        main(
            """%m = memref.alloca() : memref<i32>
            memref.store %x, %m[] : memref<i32>
            %a = memref.load %m[] : memref<i32>
            memref.store %y, %m[] : memref<i32>
            %b = memref.load %m[] : memref<i32>
            %r = arith.subi %a, %b : i32"""
        ),
        "alloca store load store load subi",
    ),
    "equal_fills_that_are_only_read": (
        main(fill("%a") + fill("%b") + f"%r = arith.muli %a, %b : {T}", T),
        "empty fill muli",
    ),
    "empty_tensors_stay_apart": (
        main(fill("%a") + fill("%b", "%y") + f"%r = arith.muli %a, %b : {T}", T),
        "empty fill empty fill muli",
    ),
    "equal_fills_that_are_overwritten": (
        main(
            f"""{fill("%a")}{fill("%b")}
            %c = tensor.insert %y into %a[%c0] : {T}
            %d = tensor.insert %y into %b[%c1] : {T}
            %r = arith.muli %c, %d : {T}""",
            T,
        ),
        "empty fill empty fill insert insert muli",
    ),
    "equal_fill_that_is_overwritten_through_a_view": (
        main(
            f"""{fill("%a")}{fill("%b")}
            %v = tensor.extract_slice %b[1] [2] [1] : {T} to tensor<2xi32>
            %w = tensor.insert %y into %v[%c0] : tensor<2xi32>
            %c = tensor.extract %w[%c1] : tensor<2xi32>
            %d = tensor.extract %a[%c1] : {T}
            %r = arith.addi %c, %d : i32"""
        ),
        "empty fill empty fill extract_slice insert extract extract addi",
    ),
    "overwritten_splat_does_not_become_a_constant": (
        main(f"%s = tensor.splat %i1 : {T} %r = tensor.insert %y into %s[%c0] : {T}", T),
        "splat insert",
    ),
    "overwritten_sum_does_not_become_its_operand": (
        main(
            f"""%z = arith.constant dense<0> : {T}
            %s = arith.addi %t, %z : {T}
            %r = tensor.insert %y into %s[%c0] : {T}""",
            T,
        ),
        "addi insert",
    ),
    "dead_reads_and_writes_of_any_shape": (
        main(
            f"""%r = tensor.insert %x into %t[%n] : {T}
            %old = tensor.extract %t[%n] : {T}
            %ones = arith.constant dense<1> : {T}
            %part = tensor.extract_slice %ones[0] [%n] [1] : {T} to {D}
            %ratio = linalg.map {{ arith.divsi }} ins(%part, %part : {D}, {D}) outs(%part : {D})""",
            T,
        ),
        "insert",
    ),
    "dead_parallel_loop": (main(forall("%dead", "%y") + forall("%r", "%x"), T), FORALL),
    "dead_cycle_through_a_loop": (
        main(
            loop(
                "%r, %dead",
                "%a = %x, %b = %y",
                "%c = arith.addi %a, %y : i32 %d = arith.muli %b, %a : i32 scf.yield %c, %d",
            )
        ),
        "for addi",
    ),
    "unused_result_that_the_next_iteration_reads": (
        main(
            loop(
                "%r, %unused",
                "%a = %x, %b = %y",
                "%c = arith.addi %a, %b : i32 %d = arith.muli %b, %y : i32 scf.yield %c, %d",
            )
        ),
        "for addi muli",
    ),
}


@pytest.mark.sampled(2)
@pytest.mark.parametrize("engine", BOTH_ENGINES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_ops_that_are_left(name, engine):
    text, expected = PROGRAMS[name]
    module = rewritten(text, ["cleanup"], engine=engine)
    assert [
        word for word in op_names(module) if word not in ("constant", "andi")
    ] == expected.split()
    assert_same_results(text, module, range(4))


@pytest.mark.parametrize(
    ("body", "stays"),
    [
        ("%a = arith.divsi %i1, %i0 : i32", "arith.divsi"),
        ("%a = arith.divsi %x, %y : i32", "arith.divsi"),
        ('cf.assert %p, "no"', "cf.assert"),
        ('%a = "some.op"(%x) : (i32) -> i32', "some.op"),
        ("scf.while : () -> () { scf.condition(%p) } do { scf.yield }", "scf.while"),
        (
            f"%a = scf.while (%b = %t) : ({T}) -> {T} {{ scf.condition(%p) %b : {T} }}"
            f" do {{ ^bb0(%c: {T}): scf.yield %c : {T} }}",
            "scf.while",
        ),
        ("scf.if %p { vector.print %x : i32 }", "vector.print"),
    ],
)
def test_unused_op_stays_for_its_effect_or_trap(body, stays):
    module = optimized(main(f"{body}\n%r = arith.addi %x, %y : i32"), ["cleanup"])
    assert count_ops(module, stays) == 1


def test_an_index_out_of_bounds_is_not_folded():
    body = f"%k = arith.constant dense<[5, 6, 7, 8]> : {T} %r = tensor.extract %k[%c4] : {T}"
    assert "extract" in op_names(rewritten(main(body), ["cleanup"]))


def test_no_weight_is_made():
    type = "tensor<4096xi32>"
    body = (
        f"%k = arith.constant dense<{list(range(4096))}> : {type} %r = arith.addi %k, %k : {type}"
    )
    assert op_names(rewritten(main(body, type), ["cleanup"])) == ["constant", "addi"]


def test_a_folded_value_keeps_its_name():
    text = printed(optimized(main("%r = arith.addi %i1, %i2 : i32"), ["cleanup"]))
    assert "%r = arith.constant 3 : i32" in text


@pytest.mark.parametrize(
    "body",
    [
        "%a = splat %i1\n%b = splat %i1\n%c = fill %a, %i5\n%x = read %b\n%y = read %c",
        "%a = splat %i1\n%x = read %a\n%unused = fill %a, %i5\n%y = read %a",
    ],
    ids=["equal_splats", "unused_write"],
)
def test_writes_that_are_in_place_already_keep_their_effect(body):
    text = stream_main(body, "%x, %y")
    assert_same_results(text, rewritten(text, ["cleanup"]), in_place=True)
