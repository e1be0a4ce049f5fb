"""Where `compile` puts results: NumPy says what is right, IREE's allocator what it cost."""

import warnings

import numpy as np
import pytest

from tests.compile.running import Instance, compile_vmvx, on_host, stock_module
from tests.compile.schedule import copied_bytes, kept_schedule

N = 64
MATRIX = np.arange(N * N, dtype=np.int32).reshape(N, N) % 97
TYPES = {
    "$M": f"tensor<{N}x{N}xi32>",
    "$R": f"tensor<1x{N}xi32>",
    "$S": "tensor<i32>",
}


def program(text):
    for short, type in TYPES.items():
        text = text.replace(short, type)
    return text


def looping(step, start="%x"):
    """`step` makes `%next` of `%m` and the counter `%i`, twenty times."""
    return program(f"""
    func.func @main(%x: $M) -> $M {{
      %zero = stablehlo.constant dense<0> : $S
      %one = stablehlo.constant dense<1> : $S
      %limit = stablehlo.constant dense<20> : $S
      %twice = stablehlo.add %x, %x : $M
      %r:2 = stablehlo.while(%i = %zero, %m = {start}) : $S, $M cond {{
        %go = stablehlo.compare LT, %i, %limit : ($S, $S) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      }} do {{
        {step}
        %later = stablehlo.add %i, %one : $S
        stablehlo.return %later, %next : $S, $M
      }}
      return %r#1 : $M
    }}""")


def measured(text, folder):
    """The result for MATRIX, and how many matrices' worth of bytes a call allocates."""
    instance = Instance(compile_vmvx(text, keep=folder).vmfb)
    argument, statistics = instance.to_device(MATRIX), []
    results = []
    for _ in range(2):
        statistics.append(instance.device.allocator.statistics["device_bytes_allocated"])
        results += instance.call("main", argument)
    first, second, kept = on_host([*results, argument])
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(kept, MATRIX)
    return first, (statistics[1] - statistics[0]) // MATRIX.nbytes


TURN = """%turned = stablehlo.transpose %m, dims = [1, 0] : ($M) -> $M
    %next = stablehlo.subtract %turned, %x : $M"""
POKE_AND_TURN = """%row = stablehlo.slice %x [3:4, 0:64] : ($M) -> $R
    %poked = stablehlo.dynamic_update_slice %m, %row, %i, %zero : ($M, $R, $S, $S) -> $M
    %next = stablehlo.transpose %poked, dims = [1, 0] : ($M) -> $M"""


@pytest.mark.sampled(2)
@pytest.mark.parametrize(("start", "factor"), [("%x", 1), ("%twice", 2)])
def test_a_carried_result_takes_turns_in_two_buffers(start, factor, tmp_path):
    expected = factor * MATRIX
    for _ in range(20):
        expected = expected.T - MATRIX
    result, allocated = measured(looping(TURN, start), tmp_path)
    np.testing.assert_array_equal(result, expected)
    assert allocated == 2


def test_so_it_does_if_the_loop_also_writes_its_argument(tmp_path):
    expected = 2 * MATRIX
    for row in range(20):
        expected[row] = MATRIX[3]
        expected = expected.T.copy()
    result, allocated = measured(looping(POKE_AND_TURN, "%twice"), tmp_path)
    np.testing.assert_array_equal(result, expected)
    assert allocated == 2


@pytest.mark.thorough
def test_loops_in_a_row_do_not_hold_their_second_buffers_at_once():
    loop = """%LOOP:2 = stablehlo.while(%i = %zero, %m = START) : $S, $M cond {
        %go = stablehlo.compare LT, %i, %limit : ($S, $S) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        TURN
        %later = stablehlo.add %i, %one : $S
        stablehlo.return %later, %next : $S, $M
      }
      %LOOP.twice = stablehlo.add %LOOP#1, %LOOP#1 : $M
    """.replace("TURN", TURN)
    loops = "".join(
        loop.replace("LOOP", f"r{n + 1}").replace("START", f"%r{n}.twice") for n in range(5)
    )
    text = program(f"""
    func.func @main(%x: $M) -> $M {{
      %zero = stablehlo.constant dense<0> : $S
      %one = stablehlo.constant dense<1> : $S
      %limit = stablehlo.constant dense<3> : $S
      %r0.twice = stablehlo.add %x, %x : $M
      {loops}
      return %r5.twice : $M
    }}""")
    expected = 2 * MATRIX
    for _ in range(5):
        for _ in range(3):
            expected = expected.T - MATRIX
        expected = 2 * expected
    ours, stock = Instance(compile_vmvx(text).vmfb), Instance(stock_module(text.encode()))
    for instance in (ours, stock):
        np.testing.assert_array_equal(instance.run([MATRIX]).results[0], expected)
    # The two buffers of a loop are one allocation, which lives until the next loop starts.
    assert ours.peak_bytes // MATRIX.nbytes <= stock.peak_bytes // MATRIX.nbytes + 1


def test_scratch_is_allocated_before_the_loop(tmp_path):
    step = """%scratch = stablehlo.dot %m, %x : ($M, $M) -> $M
        %next = stablehlo.dot %x, %scratch : ($M, $M) -> $M"""
    expected = 2 * MATRIX
    for _ in range(20):
        expected = MATRIX @ (expected @ MATRIX)
    result, allocated = measured(looping(step, "%twice"), tmp_path)
    np.testing.assert_array_equal(result, expected)
    assert allocated <= 3


def test_to_swap_two_rows_only_a_row_is_saved(tmp_path):
    step = """%other = stablehlo.add %i, %limit : $S
        %a = stablehlo.dynamic_slice %m, %i, %zero, sizes = [1, 64] : ($M, $S, $S) -> $R
        %b = stablehlo.dynamic_slice %m, %other, %zero, sizes = [1, 64] : ($M, $S, $S) -> $R
        %half = stablehlo.dynamic_update_slice %m, %b, %i, %zero : ($M, $R, $S, $S) -> $M
        %next = stablehlo.dynamic_update_slice %half, %a, %other, %zero : ($M, $R, $S, $S) -> $M"""
    result, allocated = measured(looping(step, "%twice"), tmp_path)
    np.testing.assert_array_equal(result, 2 * MATRIX[np.r_[20:40, 0:20, 40:N]])
    assert allocated == 1
    assert copied_bytes(kept_schedule(tmp_path)) < MATRIX.nbytes


def test_the_parts_of_an_inner_concatenation_are_made_in_it(tmp_path):
    text = program("""func.func @main(%x: $M) -> tensor<64x128xi32> {
      %a = stablehlo.add %x, %x : $M
      %b = stablehlo.transpose %x, dims = [1, 0] : ($M) -> $M
      %r = stablehlo.concatenate %a, %b, dim = 1 : ($M, $M) -> tensor<64x128xi32>
      return %r : tensor<64x128xi32>
    }""")
    result, allocated = measured(text, tmp_path)
    np.testing.assert_array_equal(result, np.hstack([2 * MATRIX, MATRIX.T]))
    assert allocated == 2


def test_a_part_that_is_computed_from_its_target_is_made_apart(tmp_path):
    text = program("""func.func @main(%x: $M) -> $M {
      %one = stablehlo.constant dense<1> : $S
      %m = stablehlo.add %x, %x : $M
      %kept = stablehlo.optimization_barrier %m : $M
      %cut = stablehlo.slice %kept [0:63, 0:63] : ($M) -> tensor<63x63xi32>
      %part = stablehlo.negate %cut : tensor<63x63xi32>
      %r = stablehlo.dynamic_update_slice %kept, %part, %one, %one : ($M, tensor<63x63xi32>, $S, $S) -> $M
      return %r : $M
    }""")
    expected = 2 * MATRIX
    expected[1:, 1:] = -2 * MATRIX[:-1, :-1]
    np.testing.assert_array_equal(measured(text, tmp_path)[0], expected)


def test_state_that_is_reset_to_a_constant_starts_from_its_own_value():
    text = """
    util.global private mutable @state = dense<-5> : tensor<4xi32>
    func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
      %old = util.global.load @state : tensor<4xi32>
      %new = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
      util.global.store %new, @state : tensor<4xi32>
      %r = stablehlo.add %old, %x : tensor<4xi32>
      return %r : tensor<4xi32>
    }"""
    instance = Instance(compile_vmvx(text).vmfb)
    calls = [instance.run([np.zeros(4, np.int32)]).results[0].tolist() for _ in range(2)]
    assert calls == [[-5] * 4, [1, 2, 3, 4]]


def test_booleans_are_scattered_in_place(tmp_path):
    whole, row = f"tensor<{N}x{N}xi1>", f"tensor<{N}xi1>"
    text = f"""
    func.func @main(%x: {whole} {{tf.aliasing_output = 0 : i32}}, %at: tensor<1xi32>, %row: {row}) -> {whole} {{
      %r = "stablehlo.scatter"(%x, %at, %row) <{{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}}> ({{
      ^bb0(%old: tensor<i1>, %new: tensor<i1>):
        stablehlo.return %new : tensor<i1>
      }}) : ({whole}, tensor<1xi32>, {row}) -> {whole}
      return %r : {whole}
    }}"""
    x = MATRIX % 3 == 0
    run = Instance(compile_vmvx(text, keep=tmp_path).vmfb).run([x, np.array([5], "i"), ~x[0]])
    x[5] = ~x[0]
    np.testing.assert_equal(run.results, [x])
    assert copied_bytes(kept_schedule(tmp_path)) < x.nbytes


@pytest.mark.thorough
def test_a_result_is_made_in_donated_storage_that_a_branch_has_overwritten(tmp_path):
    text = program("""
    func.func @main(%x: $M {tf.aliasing_output = 0 : i32}, %row: $R, %go: i1) -> $M {
      %zero = stablehlo.constant dense<0> : $S
      %y = scf.if %go -> $M {
        %poked = stablehlo.dynamic_update_slice %x, %row, %zero, %zero : ($M, $R, $S, $S) -> $M
        scf.yield %poked : $M
      } else {
        scf.yield %x : $M
      }
      %square = stablehlo.dot %y, %y : ($M, $M) -> $M
      %fourth = stablehlo.dot %square, %square : ($M, $M) -> $M
      return %fourth : $M
    }""")
    with warnings.catch_warnings(action="error"):
        instance = Instance(compile_vmvx(text, keep=tmp_path).vmfb)
    for go, y in enumerate([MATRIX, np.concatenate([MATRIX[5:6], MATRIX[1:]])]):
        results = instance.run([MATRIX, MATRIX[5:6], go]).results
        np.testing.assert_equal(results, [y @ y @ y @ y])
    assert copied_bytes(kept_schedule(tmp_path)) < MATRIX.nbytes


def test_a_loop_does_not_take_turns_in_an_initial_value_of_another_size():
    text = """
    func.func @main(%a: $V, %b: $V) -> $V {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %steps = tensor.dim %a, %zero : $V
      %length = tensor.dim %b, %zero : $V
      %twice = arith.addi %a, %a : $V
      %r = scf.for %i = %zero to %steps step %one iter_args(%m = %twice) -> $V {
        %empty = tensor.empty(%length) : $V
        %next = linalg.generic {indexing_maps = [affine_map<(d) -> (d)>, affine_map<(d) -> (d)>], iterator_types = ["parallel"]} ins(%b : $V) outs(%empty : $V) {
        ^bb0(%element: i32, %unused: i32):
          %second = tensor.extract %m[%one] : $V
          %sum = arith.addi %element, %second : i32
          linalg.yield %sum : i32
        } -> $V
        scf.yield %next : $V
      }
      return %r : $V
    }""".replace("$V", "tensor<?xi32>")
    instance, b = Instance(compile_vmvx(text).vmfb), np.arange(3000, dtype=np.int32)
    for steps in (2, 3):
        np.testing.assert_equal(instance.run([np.ones(steps, "i"), b]).results, [b + steps + 1])
