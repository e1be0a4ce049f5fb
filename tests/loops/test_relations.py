"""The public tables of hoisting, and the variant `original`."""

import pytest

import lastuse
from lastuse.support.errors import LastuseError
from tests.loops.running import hoisted, results
from tests.support import BOTH_ENGINES, CASES, parse, solver

NEST = """func.func @main(%p: memref<?xi32>, %q: memref<?xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to 4 {
    %k = arith.index_cast %i : index to i32
    affine.for %j = 0 to 0 {
      %square = arith.muli %x, %x : i32
      %row = arith.addi %square, %k : i32
      %quotient = arith.divsi %square, %x : i32
      %first = affine.load %p[0] : memref<?xi32>
      affine.store %row, %q[%j] : memref<?xi32>
    }
  }
  return
}"""


def rows(relation, **options):
    """Ops as their lines, and values as their names."""
    found = solver(**options).solve(parse(NEST), [relation]).rows(relation)
    return {tuple(getattr(x, "line", None) or getattr(x, "name", x) for x in row) for row in found}


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_an_invariant_value_names_its_outermost_loop(engine):
    assert rows("loop_invariant", engine=engine) == {(2, "%square"), (4, "%row"), (2, "%quotient")}


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_an_invariant_op_is_hoistable_or_has_an_obstacle(engine):
    assert rows("hoistable", engine=engine) == {(5, 2), (6, 4)}
    obstacles = {(7, 4, "may_not_run", 4), (8, 4, "memory_conflict", 9)}
    assert rows("hoist_obstacle", engine=engine) == obstacles


def test_distinct_arguments_make_the_load_invariant():
    assert (2, "%first") in rows("loop_invariant", distinct_arguments=True)


def test_the_table_shows_names_and_lines(tmp_path):
    path = tmp_path / "nest.mlir"
    path.write_text(NEST)
    table = lastuse.analyze(path, relation="loop_invariant", value="%row")
    assert len(table) == 1
    assert {"%row", "affine.for", 4} <= set(table.iloc[0])


@pytest.mark.parametrize(
    ("case", "wrong"),
    [
        ("arguments_alias", [5, 5]),
        ("callee_writes_global", [3]),
        ("store_through_select", [20]),
        ("store_through_subview", [4]),
        ("zero_trip_store", [9, 9]),
    ],
)
def test_the_original_gives_the_wrong_values_of_mlir(case, wrong):
    assert results(hoisted(CASES / "loops" / f"{case}.mlir", variant="original")) == wrong


def test_the_original_overlooks_a_capture():
    with pytest.raises(LastuseError, match=r"move scf.if above %\w+, which its region uses"):
        hoisted(CASES / "loops" / "region_captures_loop_value.mlir", variant="original")
