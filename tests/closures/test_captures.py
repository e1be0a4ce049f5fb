"""What `optimize-closures` does to one closure, and the reasons that it gives."""

import pytest

from lastuse.ir.dialects import flow
from tests.cleanup.running import assert_same_results, derived_rows, op_names, rewritten
from tests.closures.worsening import count_captures, dispatches
from tests.streams import programs as streams
from tests.support import BOTH_ENGINES, parse, solver

T, HALF = "tensor<8xi32>", "tensor<4xi32>"
PASS = ["optimize-closures"]


def binding(access):
    return f"!iree_tensor_ext.dispatch.tensor<{access}:{T}>"


RO, WO, RW = map(binding, ("readonly", "writeonly", "readwrite"))


def load(name, source, type=RW):
    return f"{name} = {flow.LOAD} {source}, offsets = [0], sizes = [8], strides = [1] : {type} -> {T}\n"


def store(value, target, type=RW, tensor=T):
    where = f"offsets = [0], sizes = [{8 if tensor == T else 4}], strides = [1]"
    return f"{flow.STORE} {value}, {target}, {where} : {tensor} -> {type}\n"


def main(body, results="%r"):
    types = ", ".join([T] * results.count("%"))
    return f"""util.func public @main(%a: {T}, %b: {T}, %x: i32, %n: index) -> ({types}) {{
      %c1 = arith.constant 1 : index
      %k = arith.constant 5 : i32
      {body}
      util.return {results} : {types}
    }}"""


def dispatch(captures, results, arguments, body, names="%r", workload="%c1"):
    types = ", ".join("i32" if name in ("%x", "%k") else T for name in captures.split(", "))
    return f"""{names} = flow.dispatch.workgroups[{workload}]({captures}) : ({types}) -> ({results}) =
      ({arguments}) {{ {body} flow.return }}\n"""


def region(body):
    return f"%r = flow.dispatch.region -> ({T}) {{ {body}\nflow.return %v : {T} }}"


def optimize(text, **options):
    """Also checks the assertions of the rules, and the results."""
    derived_rows(text, "closures", **options)
    module = rewritten(text, PASS, **options)
    assert_same_results(text, module)
    return module


def verdicts(text, **options):
    """For each captured value, "inlined" or the cause for which it stays."""
    solution = solver(**options).solve(parse(text), ["inlinable_capture", "kept_capture"])
    inlined = {value.name: "inlined" for _, value in solution.rows("inlinable_capture")}
    return inlined | {value.name: cause for _, value, cause in solution.rows("kept_capture")}


def border(module):
    """The access or type of each argument of the one dispatch."""
    (op,) = dispatches(module)
    return [flow.access(v) if v.type.kind == "binding" else v.type.text for v in op.body.arguments]


SPLAT = f"%s = tensor.splat %scalar : {T}\n"
#: By name: the program, the arguments that are left, and the verdicts.
DISPATCHES = {
    "scalar_constant": (
        main(dispatch("%k", T, f"%scalar: i32, %out: {WO}", SPLAT + store("%s", "%out", WO))),
        ["writeonly"],
        {"%k": "inlined"},
    ),
    "tensor_constant": (
        main(
            f"%w = arith.constant dense<3> : {T}\n"
            + dispatch("%w", T, f"%in: {RW}, %out: {RW}", load("%v", "%in") + store("%v", "%out"))
        ),
        ["readonly", "writeonly"],
        {"%w": "cannot_contain"},
    ),
    "duplicate_and_unused_before_a_tie": (
        main(
            dispatch(
                "%x, %a, %a, %b",
                "%b",
                f"%unused: i32, %one: {RO}, %two: {RW}, %out: {RW}",
                load("%u", "%one", RO)
                + load("%v", "%two")
                + load("%w", "%out")
                + f"%m = arith.muli %u, %v : {T} %s = arith.subi %m, %w : {T}\n"
                + store("%s", "%out"),
            )
        ),
        ["readonly", "readwrite"],
        {"%a": "not_constant", "%b": "tied"},
    ),
    "unused_result_and_its_capture": (
        main(
            dispatch(
                "%a, %b",
                f"{T}, {T}",
                f"%one: {RW}, %two: {RW}, %lost: {RW}, %out: {RW}",
                load("%u", "%one")
                + load("%v", "%two")
                + store("%u", "%lost")
                + store("%v", "%out"),
                names="%unused, %r",
            )
        ),
        ["readonly", "writeonly"],
        {"%b": "not_constant"},
    ),
    "unused_result_that_is_scratch_space": (
        main(
            dispatch(
                "%a",
                f"{T}, {T}",
                f"%in: {RW}, %scratch: {RW}, %out: {RW}",
                load("%u", "%in")
                + store("%u", "%scratch")
                + load("%v", "%scratch")
                + store("%v", "%out"),
                names="%unused, %r",
            )
        ),
        ["readonly", "readwrite", "writeonly"],
        {"%a": "not_constant"},
    ),
    "tie_wholly_overwritten": (
        main(dispatch("%x, %a", "%a", f"%scalar: i32, %out: {RW}", SPLAT + store("%s", "%out"))),
        ["i32", "writeonly"],
        {"%x": "not_constant", "%a": "tied"},
    ),
    "tie_partly_overwritten": (
        main(
            dispatch(
                "%x, %a",
                "%a",
                f"%scalar: i32, %out: {RW}",
                f"%s = tensor.splat %scalar : {HALF}\n" + store("%s", "%out", tensor=HALF),
            )
        ),
        ["i32", "readwrite"],
        {"%x": "not_constant", "%a": "tied"},
    ),
    "tie_of_a_dispatch_that_may_not_run": (
        main(
            dispatch(
                "%x, %a",
                "%a",
                f"%scalar: i32, %out: {RW}",
                SPLAT + store("%s", "%out"),
                workload="%n",
            )
        ),
        ["i32", "readwrite"],
        {"%x": "not_constant", "%a": "tied"},
    ),
    "one_value_read_and_tied": (
        main(
            dispatch(
                "%a, %a, %x",
                "%a",
                f"%out: {RW}, %in: {RW}, %scalar: i32",
                SPLAT
                + store("%s", "%out")
                + load("%old", "%in")
                + f"%v = arith.addi %old, %s : {T}\n"
                + store("%v", "%out"),
            )
        ),
        ["writeonly", "readonly", "i32"],
        None,
    ),
}


@pytest.mark.sampled(2)
@pytest.mark.parametrize("engine", BOTH_ENGINES)
@pytest.mark.parametrize("name", DISPATCHES)
def test_dispatch(name, engine):
    text, arguments, expected = DISPATCHES[name]
    assert border(optimize(text, engine=engine)) == arguments
    assert expected is None or verdicts(text, engine=engine) == expected


def test_an_unknown_user_reads_and_writes():
    body = f'"some.op"(%in, %out) : ({RW}, {RW}) -> ()\n'
    text = main(dispatch("%a", T, f"%in: {RW}, %out: {RW}", body))
    assert border(rewritten(text, PASS)) == ["readwrite", "readwrite"]
    assert verdicts(text) == {"%a": "written"}


def test_binding_access_gives_what_is_declared_and_what_is_needed():
    rows = solver().solve(parse(DISPATCHES["tensor_constant"][0]), ["binding_access"])
    assert [(value.name, *accesses) for _, value, *accesses in rows.rows("binding_access")] == [
        ("%in", "readwrite", "readonly"),
        ("%out", "readwrite", "writeonly"),
    ]


def test_the_original_inlines_nothing_into_a_formed_dispatch():
    text = DISPATCHES["scalar_constant"][0]
    assert border(optimize(text, variant="original")) == ["i32", "writeonly"]
    assert verdicts(text, variant="original") == {"%k": "inlining_off"}


def test_the_original_makes_a_partly_overwritten_tie_writeonly():
    module = rewritten(DISPATCHES["tie_partly_overwritten"][0], PASS, variant="original")
    assert border(module) == ["i32", "writeonly"]


def test_the_original_lets_a_read_see_the_write_to_an_equal_capture():
    text = DISPATCHES["one_value_read_and_tied"][0]
    module = rewritten(text, PASS, variant="original")
    assert border(module) == ["readwrite", "i32"]
    with pytest.raises(AssertionError):
        assert_same_results(text, module)


CONSTANTS = main(
    f"""%splat = arith.constant dense<7> : {T}
    %dense = arith.constant dense<{list(range(8))}> : {T}
    %large = arith.constant dense<{list(range(65))}> : tensor<65xi32>"""
    + region(
        f"""%part = tensor.extract_slice %large[9] [8] [1] : tensor<65xi32> to {T}
        %s = tensor.splat %k : {T}
        %u = arith.muli %splat, %dense : {T}
        %w = arith.subi %u, %part : {T}
        %v = arith.addi %w, %s : {T}"""
    )
)


@pytest.mark.parametrize(
    ("limit", "kept"),
    [
        (0, dict.fromkeys(["%k", "%splat", "%dense", "%large"], "inlining_off")),
        (31, {"%dense": "too_large", "%large": "too_large"}),
        (32, {"%large": "too_large"}),
        (256, {"%large": "too_large"}),
        (260, {}),
        (2**40, {}),
        (None, {}),
    ],
)
def test_limit_on_inlined_constants(limit, kept):
    everything = dict.fromkeys(["%k", "%splat", "%dense", "%large"], "inlined")
    assert verdicts(CONSTANTS, max_inlined_constant_bytes=limit) == everything | kept
    assert count_captures(optimize(CONSTANTS, max_inlined_constant_bytes=limit)) == len(kept)


def test_cloning_follows_what_a_nested_region_captures():
    text = main(
        f"""%twice = arith.addi %x, %k : i32
        %half = tensor.extract_slice %a[1] [4] [1] : {T} to {HALF}
        %padded = tensor.pad %half low[2] high[2] {{ ^bb0(%i: index): tensor.yield %twice : i32 }} : {HALF} to {T}
        %costly = arith.muli %a, %b : {T}"""
        + region(f"%v = arith.addi %padded, %costly : {T}")
    )
    assert verdicts(text) == {
        **dict.fromkeys(["%padded", "%half", "%twice", "%k"], "inlined"),
        **dict.fromkeys(["%a", "%x", "%costly"], "not_cheap"),
    }
    assert op_names(optimize(text))[:2] == ["muli", "region"]


def test_a_constant_that_the_region_overwrites_stays_outside():
    text = main(
        f"%w = arith.constant dense<3> : {T}\n"
        + region(f"%v = tensor.insert %x into %w[%c1] : {T}")
    )
    assert verdicts(text) == {"%w": "written", "%x": "not_cheap", "%c1": "inlined"}
    optimize(text)


def test_a_long_chain_is_not_cloned():
    chain = "".join(f"%y{i + 1} = arith.muli %y{i}, %x : i32\n" for i in range(20))
    text = main(f"%y0 = arith.addi %x, %x : i32\n{chain}" + region(f"%v = tensor.splat %y20 : {T}"))
    assert verdicts(text) == {"%y20": "long_chain"}


def test_a_size_that_the_host_computes_is_not_computed_twice():
    text = main(
        f"""%m = arith.addi %n, %c1 : index
        %d = flow.dispatch.region -> (tensor<?xi32>{{%m}}) {{
          %v = tensor.splat %x[%m] : tensor<?xi32>
          flow.return %v : tensor<?xi32>
        }}
        %r = tensor.cast %d : tensor<?xi32> to {T}"""
    )
    assert verdicts(text) == {"%m": "host_shape", "%x": "not_cheap"}


def _execute(before):
    """A region that is given `%a` twice, an unused `%b` and a tied `%t`, and has an unused result."""
    sized = "R{%c8}"
    return streams.main(
        f"""{before}
        %b = splat %i2
        %t = splat %i3
        %unused, %made, %done = stream.async.execute with(%b as %in0: {sized}, %a as %in1: {sized}, %a as %in2: {sized}, %t as %in3: {sized}) -> ({sized}, %t{{%c8}}) {{
          %lost = clone %in0
          %low = stream.async.copy %in1[%c0 to %c4], %in3[%c0 to %c4], %c4 : {sized} -> %in3 as {sized}
          %high = stream.async.copy %in2[%c0 to %c4], %low[%c4 to %c8], %c4 : {sized} -> %low as {sized}
          stream.yield %lost, %high : {sized}, {sized}
        }} => !stream.timepoint
        %ready = stream.timepoint.await %done => %made : {sized}
        %x = read %ready
        """,
        "%x",
    )


@pytest.mark.parametrize(
    ("before", "verdict"),
    [
        ("%a = splat %i1", "inlined"),
        ("%z = splat %i1\n%a = clone %z", "not_constant"),
        ("%a = splat %i1 on other", "cannot_contain"),
        ("%a = splat %i1\n%poked = fill %a, %i5", "overwritten"),
    ],
)
def test_execution_region(before, verdict):
    text = _execute(before)
    assert verdicts(text) == {"%a": verdict, "%t": "tied"}
    module = optimize(text)
    assert_same_results(text, module, in_place=True)
    (op,) = streams.regions(module)
    assert (len(op.body.arguments), len(op.results)) == (1 if verdict == "inlined" else 2, 2)
