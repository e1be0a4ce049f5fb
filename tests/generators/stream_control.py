"""Statements of random stream programs that contain other statements, and the choice among all."""

from functools import partial

from tests.generators import stream_ops as ops
from tests.generators.stream_writer import Callee, Function, Resource

ANY = Resource("").type
MAX_NESTING = 3
MAX_TRIPS = 3


def statements(f, most):
    for _ in range(f.below(most + 1)):
        statement(f)


def statement(f):
    if f.program.budget <= 0:
        return
    f.program.budget -= 1
    options = [
        make
        for make, weight, feature in STATEMENTS
        if (feature is None or f.has(feature)) and _fits(f, feature)
        for _ in range(weight)
    ]
    f.choose(options)(f)


def _fits(f, feature):
    if feature == "cf" and f.regions:
        return False
    return f.nesting < MAX_NESTING or feature not in ("if", "for", "while", "switch", "cf")


def types(count):
    return ", ".join(["i32"] + [ANY] * count)


def hand_over(f, count):
    """The digest and `count` resources, for an edge. One resource may be there twice."""
    chosen = []
    for _ in range(count):
        chosen.append(chosen[-1] if chosen and f.one_in(6) else f.use_up(ops.pick(f, "*")))
    if count > 1 and not f.one_in(3):
        chosen.reverse()
    return [f.digest, *(resource.name for resource in chosen)]


def typed(values):
    return f"{', '.join(values)} : {types(len(values) - 1)}"


def fresh(f, stem, count):
    """Names for what arrives over an edge."""
    return [f.name("h"), *(f.name(stem) for _ in range(count))]


def declared(names):
    return ", ".join(f"{name}: {ANY if place else 'i32'}" for place, name in enumerate(names))


def receive(f, names):
    f.digest = names[0]
    f.resources += map(Resource, names[1:])


def alternatives(f, arms):
    """Write arms of which one runs. Each may be the last to use the same resource."""
    before, after = f.retired, set()
    for arm in arms:
        f.retired = set(before)
        arm()
        after |= f.retired
    f.retired = after


def yielding(f, count, then):
    with f.scope(region=True):
        statements(f, 3)
        f.line(f"scf.yield {typed(hand_over(f, count))}")
    f.line(then)


def scf_if(f):
    count, condition = f.below(3), f.condition()
    results = fresh(f, "chosen", count)
    f.line(f"{', '.join(results)} = scf.if {condition} -> ({types(count)}) {{")
    alternatives(f, [partial(yielding, f, count, then) for then in ("} else {", "}")])
    receive(f, results)


def scf_switch(f):
    count, selector = 1 + f.below(2), f.number_below(3)
    results = fresh(f, "chosen", count)
    f.line(f"{', '.join(results)} = scf.index_switch {selector} -> {types(count)} case 0 {{")
    alternatives(
        f, [partial(yielding, f, count, end) for end in ("} case 1 {", "} default {", "}")]
    )
    receive(f, results)


def trips(f):
    return f.number_below(MAX_TRIPS + 1) if f.one_in(2) else f.index(f.choose([2, 0, 1, MAX_TRIPS]))


def bound(names, values):
    return ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))


def loop_body(f, arguments):
    receive(f, arguments)
    if len(arguments) > 1 and not f.one_in(3):
        ops.write(f, Resource(f.choose(arguments[1:])))
    statements(f, 3)
    return hand_over(f, len(arguments) - 1)


def scf_for(f):
    count, limit = f.choose([1, 2, 0, 3]), trips(f)
    initial = hand_over(f, count)
    arguments, results = fresh(f, "carried", count), fresh(f, "final", count)
    f.line(
        f"{', '.join(results)} = scf.for {f.name('trip')} = {f.index(0)} to {limit} step {f.index(1)}"
        f" iter_args({bound(arguments, initial)}) -> ({types(count)}) {{"
    )
    with f.scope(region=True, loop=True):
        f.line(f"scf.yield {typed(loop_body(f, arguments))}")
    f.line("}")
    receive(f, results)


def scf_while(f):
    count, limit = 1 + f.below(2), trips(f)
    passed = 1 + f.below(2) if f.one_in(4) else count
    initial = hand_over(f, count)
    before, after, results = (
        fresh(f, "tested", count),
        fresh(f, "carried", passed),
        fresh(f, "final", passed),
    )
    trip, same_trip = f.name("trip"), f.name("trip")
    f.line(
        f"{', '.join(results)}, {f.name('trips')} = scf.while ({bound(before, initial)}, {trip} = {f.index(0)})"
        f" : ({types(count)}, index) -> ({types(passed)}, index) {{"
    )
    with f.scope(region=True, loop=True):
        receive(f, before)
        statements(f, 1)
        go_on = f.emit("more", f"arith.cmpi ult, {trip}, {limit} : index")
        values = ", ".join(hand_over(f, passed))
        f.line(f"scf.condition({go_on}) {values}, {trip} : {types(passed)}, index")
    f.line("} do {")
    f.line(f"^body({declared(after)}, {same_trip}: index):")
    with f.scope(region=True, loop=True):
        values = loop_body(f, after)
        values = values if passed == count else hand_over(f, count)
        following = f.emit("trip", f"arith.addi {same_trip}, {f.index(1)} : index")
        f.line(f"scf.yield {', '.join(values)}, {following} : {types(count)}, index")
    f.line("}")
    receive(f, results)


def cf_diamond(f):
    """Two ways to one block. Either may be an edge alone, or a block with arguments of its own."""
    count, join, condition = f.below(3), f.name("join", "^"), f.condition()
    edges, arms = [], []
    retired = set(f.retired)

    def arm(label, arguments):
        f.line(f"{label}({declared(arguments)}):")
        with f.scope(region=False):
            receive(f, arguments)
            statements(f, 3)
            f.line(f"cf.br {join}({typed(hand_over(f, count))})")

    for _ in range(2):
        direct = f.one_in(4)
        label, passed = (join, count) if direct else (f.name("arm", "^"), f.below(2))
        edges.append(f"{label}({typed(hand_over(f, passed))})")
        if not direct:
            arms.append(partial(arm, label, fresh(f, "passed", passed)))
        retired, f.retired = f.retired, retired
    f.line(f"cf.cond_br {condition}, {', '.join(edges)}")
    alternatives(f, arms)
    f.retired |= retired
    results = fresh(f, "joined", count)
    f.line(f"{join}({declared(results)}):")
    receive(f, results)


def cf_loop(f):
    """A loop that tests at its head, or at its end, where the body's values outlive it."""
    count, limit, at_end = f.choose([1, 2, 0]), trips(f), f.one_in(2)
    head, body, done = (f.name(stem, "^") for stem in ("head", "body", "done"))
    arguments, trip = fresh(f, "carried", count), f.name("trip")

    def to_head(values, number):
        return f"{head}({', '.join(values)}, {number} : {types(count)}, index)"

    f.line(f"cf.br {to_head(hand_over(f, count), f.index(0))}")
    f.line(f"{head}({declared(arguments)}, {trip}: index):")
    following = f.emit("trip", f"arith.addi {trip}, {f.index(1)} : index")
    go_on = f.emit("more", f"arith.cmpi ult, {following if at_end else trip}, {limit} : index")
    if at_end:
        with f.scope(region=False, loop=True):
            values = loop_body(f, arguments)
            f.line(f"cf.cond_br {go_on}, {to_head(values, following)}, {done}")
            inside = f.digest, f.resources
        f.digest, f.resources = inside
        f.retired -= set(map(Resource, values))
    else:
        f.line(f"cf.cond_br {go_on}, {body}, {done}")
        f.line(f"{body}:")
        with f.scope(region=False, loop=True):
            f.line(f"cf.br {to_head(loop_body(f, arguments), following)}")
        receive(f, arguments)
        f.retired -= set(map(Resource, arguments))
    f.line(f"{done}:")


def define(caller):
    program = caller.program
    name = f"@callee{len(program.finished) + len(program.unfinished)}"
    callee = Callee(name, caller.choose([1, 2, 0]), caller.choose([1, 2, 0]))
    f = Function(program, None, "%fuel")
    parameters = fresh(f, "parameter", callee.parameters)
    receive(f, parameters)
    program.unfinished.append(callee)
    statements(f, 3)
    if f.has("recursion") and f.one_in(3):
        recurse(f)
        statements(f, 1)
    if f.has("cf") and f.one_in(5):
        f.line(f"cf.cond_br {f.condition()}, ^early, ^late")
        alternatives(f, [partial(returning, f, label, callee) for label in ("^early", "^late")])
    else:
        f.line(f"util.return {typed(hand_over(f, callee.results))}")
    program.finished.append(program.unfinished.pop())
    signature = f"{name}(%fuel: index, {declared(parameters)}) -> ({types(callee.results)})"
    program.parts.append(f.text(f"util.func private {signature}"))
    return callee


def returning(f, label, callee):
    f.line(f"{label}:")
    with f.scope(region=False):
        statements(f, 2)
        f.line(f"util.return {typed(hand_over(f, callee.results))}")


def call(f, callee=None, fuel=None):
    known = f.program.finished
    callee = callee or (f.choose(known) if known and f.one_in(2) else define(f))
    fuel = fuel or f.fuel or f.index(1 + f.below(2))
    values, results = hand_over(f, callee.parameters), fresh(f, "returned", callee.results)
    f.line(
        f"{', '.join(results)} = util.call {callee.name}({fuel}, {', '.join(values)})"
        f" : (index, {types(callee.parameters)}) -> ({types(callee.results)})"
    )
    receive(f, results)
    return results


def recurse(f):
    """Call this function or one that calls it, while there is fuel."""
    callee = f.choose(f.program.unfinished[::-1])
    results = fresh(f, "chosen", callee.results)
    go_on = f.emit("more", f"arith.cmpi ugt, {f.fuel}, {f.index(0)} : index")
    f.line(f"{', '.join(results)} = scf.if {go_on} -> ({types(callee.results)}) {{")

    def deeper():
        with f.scope(region=True):
            less = f.emit("fuel", f"arith.subi {f.fuel}, {f.index(1)} : index")
            f.line(f"scf.yield {typed(call(f, callee, less))}")
        f.line("} else {")

    alternatives(f, [deeper, partial(yielding, f, callee.results, "}")])
    receive(f, results)


def update_global(f):
    """Load, write and store back, with anything in between, and at times without the store."""
    symbol = f.choose(f.program.variables)
    loaded = ops.load_global(f, symbol)
    if f.one_in(4):
        ops.load_global(f, symbol) if f.one_in(2) else statement(f)
    written = ops.write(f, loaded)
    if f.one_in(3):
        call(f) if f.has("calls") and f.program.budget > 0 and f.one_in(2) else statement(f)
    if not f.one_in(5):
        ops.store_global(f, symbol, written)


#: What may come next, simplest first: how often, and the feature that it needs.
STATEMENTS = [
    (ops.fill, 6, None),
    (ops.create, 3, None),
    (ops.read, 1, None),
    (ops.read_word, 2, None),
    (ops.clone, 2, "clones"),
    (ops.transfer, 2, "transfers"),
    (ops.export, 1, "exports"),
    (ops.take_slice, 1, "slices"),
    (ops.fill_slice, 1, "slices"),
    (ops.update, 2, "updates"),
    (ops.copy, 2, "updates"),
    (ops.store, 1, "staging"),
    (ops.barrier, 1, "barriers"),
    (ops.wait, 1, "timepoints"),
    (ops.select, 2, "select"),
    (ops.dispatch, 5, "dispatches"),
    (ops.visit_other_device, 1, "devices"),
    (ops.load_global, 2, "globals"),
    (ops.store_global, 1, "globals"),
    (update_global, 3, "globals"),
    (scf_if, 3, "if"),
    (scf_for, 3, "for"),
    (scf_while, 1, "while"),
    (scf_switch, 1, "switch"),
    (cf_diamond, 2, "cf"),
    (cf_loop, 2, "cf"),
    (call, 4, "calls"),
]
