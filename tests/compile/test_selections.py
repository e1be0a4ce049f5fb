"""`select(p, update(x), x)` becomes an update of the chosen elements, with NumPy's values."""

import itertools
import warnings

import numpy as np
import pytest

import lastuse
from tests.compile.running import GENERIC_CPU, VMVX, Instance, mostly_thorough
from tests.compile.schedule import copies_in, kept_schedule

WHOLE = "tensor<4x6x8xi32>"
SCATTER = f"""\
  %RESULT = "stablehlo.scatter"(%SOURCE, %at, %rows) <{{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}}> ({{
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    %sum = stablehlo.add %old, %new : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }}) : ({WHOLE}, tensor<3x2xi32>, tensor<3x8xi32>) -> {WHOLE}
"""
PASTE = f"""\
  %RESULT.part = stablehlo.reshape %rows : (tensor<3x8xi32>) -> tensor<3x1x8xi32>
  %RESULT = stablehlo.dynamic_update_slice %SOURCE, %RESULT.part, %one, %row, %zero : ({WHOLE}, tensor<3x1x8xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> {WHOLE}
"""
#: One place comes twice.
AT = np.array([[3, 5], [0, 2], [3, 5]], np.int32)
#: The axes along which the condition varies.
CONDITIONS = {"scalar": (), "batch": (0,), "rows": (0, 1), "elements": (0, 1, 2)}


def scatter(x, rows, row):
    np.add.at(x, tuple(AT.T), rows)


def paste(x, rows, row):
    x[1:, row] = rows


UPDATES = {"scatter": (SCATTER, scatter), "paste": (PASTE, paste)}


def model(updates, axes, when, returns_update):
    shape = "".join(f"{(4, 6, 8)[axis]}x" for axis in axes)
    body = "".join(
        UPDATES[name][0].replace("RESULT", f"x{at + 1}").replace("SOURCE", f"x{at}")
        for at, name in enumerate(updates)
    )
    sides = [f"%x{len(updates)}", "%x0"][:: 1 if when else -1]
    results = ["%r", "%x1"][: 1 + returns_update]
    types = ", ".join([WHOLE] * len(results))
    return f"""\
func.func @main(%x0: {WHOLE} {{tf.aliasing_output = 0 : i32}}, %p: tensor<{shape}i32>, %at: tensor<3x2xi32>, %rows: tensor<3x8xi32>, %row: tensor<i32>) -> ({types}) {{
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
{body}
  %wide = stablehlo.broadcast_in_dim %p, dims = {list(axes)} : (tensor<{shape}i32>) -> {WHOLE}
  %zeros = stablehlo.constant dense<0> : {WHOLE}
  %mask = stablehlo.compare GT, %wide, %zeros : ({WHOLE}, {WHOLE}) -> tensor<4x6x8xi1>
  %r = stablehlo.select %mask, {", ".join(sides)} : tensor<4x6x8xi1>, {WHOLE}
  return {", ".join(results)} : {types}
}}
"""


def whole_copies_if_right(folder, updates, axes, when=True, returns_update=False, flags=VMVX):
    text = model(updates, axes, when, returns_update).encode()
    instance = Instance(lastuse.compile(text, flags=flags, keep=folder).vmfb)
    rng = np.random.default_rng(0)
    for turn in range(4):
        x, rows = (rng.integers(1, 99, shape, np.int32) for shape in ((4, 6, 8), (3, 8)))
        p = (rng.integers(0, 2, x.shape[: len(axes)]) if axes else np.array(turn % 2)).astype("i")
        steps = [x]
        for name in updates:
            steps.append(steps[-1].copy())
            UPDATES[name][1](steps[-1], rows, turn)
        mask = p.reshape(p.shape + (1,) * (3 - len(axes))) > 0
        expected = [np.where(mask == when, steps[-1], x), steps[1]][: 1 + returns_update]
        np.testing.assert_equal(
            instance.run([x, p, AT, rows, np.array(turn, "i")]).results, expected
        )
    return sum(copy.bytes == x.nbytes for copy in copies_in(kept_schedule(folder)))


KINDS = [f"{update} {condition}" for update, condition in itertools.product(UPDATES, CONDITIONS)]
KINDS.remove("scatter elements")


@pytest.mark.parametrize("kind", mostly_thorough(KINDS, ["paste elements"]))
def test_only_the_chosen_elements_are_written(kind, tmp_path):
    update, condition = kind.split()
    assert whole_copies_if_right(tmp_path, [update], CONDITIONS[condition]) == 0


@pytest.mark.parametrize("flags", [VMVX, pytest.param(GENERIC_CPU, marks=pytest.mark.thorough)])
def test_several_updates_on_the_false_side(flags, tmp_path):
    updates = ["scatter", "paste", "scatter"]
    assert whole_copies_if_right(tmp_path, updates, (0, 1), when=False, flags=flags) == 0


def test_a_scatter_keeps_its_copy_if_the_condition_varies_within_an_update(tmp_path):
    assert whole_copies_if_right(tmp_path, ["scatter"], (0, 1, 2)) >= 1


def test_an_update_that_is_seen_elsewhere_is_not_guarded(tmp_path):
    assert whole_copies_if_right(tmp_path, ["paste", "scatter"], (0,), returns_update=True) >= 1


def test_an_update_that_is_its_own_condition_is_not_guarded():
    whole, row = "tensor<4x8xi1>", "tensor<1x8xi1>"
    text = f"""\
func.func @main(%x: {whole}, %row: {row}, %at: tensor<i32>) -> {whole} {{
  %new = stablehlo.dynamic_update_slice %x, %row, %at, %at : ({whole}, {row}, tensor<i32>, tensor<i32>) -> {whole}
  %r = stablehlo.select %new, %new, %x : {whole}, {whole}
  return %r : {whole}
}}
"""
    x, row = np.arange(32).reshape(4, 8) % 3 == 0, np.arange(8).reshape(1, 8) % 2 == 0
    expected = x.copy()
    expected[:1] |= row
    with warnings.catch_warnings(action="error"):
        instance = Instance(lastuse.compile(text.encode(), flags=VMVX).vmfb)
    np.testing.assert_equal(instance.run([x, row, np.array(0, "i")]).results, [expected])
