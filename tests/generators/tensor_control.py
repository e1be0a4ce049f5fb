"""Statements of random tensor programs that contain other statements, and the choice among all."""

from functools import partial
from typing import NamedTuple

from tests.generators import tensor_sources as sources
from tests.generators import tensor_writes as writes
from tests.generators.stream_control import MAX_NESTING, MAX_TRIPS, alternatives
from tests.generators.tensor_sources import choose_op, pick, pick_like
from tests.generators.tensor_writer import Tensor, TensorFunction, Window, listed


class Callee(NamedTuple):
    """Takes fuel, a digest and `parameters`; returns a digest and `results`."""

    name: str
    parameters: list
    results: list


def statements(f, most):
    for _ in range(f.below(most + 1)):
        statement(f)


def statement(f):
    if f.program.budget > 0:
        f.program.budget -= 1
        choose_op(f, STATEMENTS)(f)


def read(f, tensor=None):
    tensor = tensor or f.use_up(pick(f))
    f.absorb(writes.checksum(f, tensor) if f.sometimes("reductions", 2) else f.element(tensor))


def derive(f):
    source = pick(f)
    derived = choose_op(f, [(lambda f, same: same, 1, None), *sources.DERIVERS])(f, source)
    if derived != source:
        f.use_up(source)
        f.keep(derived)


def overwrite(f):
    f.keep(choose_op(f, writes.OVERWRITERS)(f, sources.blank(f, f.some_type(pick(f).shape))))


def update(f, target=None):
    """A new value for `target`, by one op or by a construct that carries it."""
    target = f.use_up(target or pick(f))
    nests = f.nesting < MAX_NESTING and f.program.budget > 0
    make = choose_op(f, writes.UPDATERS + writes.OVERWRITERS + (CONSTRUCTS if nests else []))
    f.program.budget -= any(make is construct for construct, _, _ in CONSTRUCTS)
    result = make(f, target)
    return result if result in f.resources else f.keep(result)


def update_slice(f, target):
    """Extract, compute, insert. Sometimes the place or the tensor differs, or others interfere."""
    window = f.window(target)
    f.nesting += 1
    part = f.keep(f.extract_slice(target, window))
    for _ in range(f.choose([1, 1, 2, 0])):
        part = update(f, part)
    if f.one_in(4):
        f.choose([statement, partial(read, tensor=target)])(f)
    if f.one_in(8):
        target = update(f, target) if f.one_in(2) else pick_like(f, target)
    if part.rank == target.rank and f.one_in(8):
        window = f.window(target, part.shape)
    f.nesting -= 1
    return f.insert_slice(f.use_up(part), target, window)


def update_reshaped(f, target):
    if target.rank < 2:
        return writes.insert(f, target)
    flat = update(f, f.keep(sources.collapse(f, target)))
    return f.cast(sources.expand(f, f.use_up(flat), target.shape), target)


def update_ragged(f, target):
    """Update a part whose length depends on the data, and may be zero."""
    if target.rank != 1:
        return writes.insert(f, target)
    length = f.number_below(target.shape[0] + 1)
    window = Window(f"[0] [{length}] [1]", Tensor("", target.shape, frozenset([0])))
    part = output = f.extract_slice(target, window)
    if f.one_in(2):
        extent = f.emit("n", f"tensor.dim {part.name}, {f.index(0)} : {part.type}")
        output = f.define(part, f"tensor.empty({extent}) : {part.type}")
    (new,) = writes.generic(
        f, [(part, ["d0"])], [(output, ["d0"])], ["d0"], lambda words, old: [f.mix(words)]
    )
    if f.one_in(3):
        f.absorb(writes.checksum(f, part))
    return f.insert_slice(new, target, window)


def grow(f, target):
    """A loop whose tensor is longer in each iteration, so that no one buffer can hold it."""
    if target.rank != 1:
        return writes.insert(f, target)
    like = Tensor("", target.shape, frozenset([0]))
    start, carried = f.cast(target, like), like.named(f.name("t"))
    head = f"{f.name('n')} = {f.index(0)} to {f.number_below(MAX_TRIPS)} step {f.index(1)}"
    head += f" iter_args({carried.name} = {start.name}) -> ({like.type})"
    result = f.define(like, f"scf.for {head} {{")
    with f.scope(region=True, loop=True):
        parts = f"{writes.insert(f, carried).name}, {carried.name} : ({like.type}, {like.type})"
        longer = f.define(like, f"tensor.concat dim(0) {parts} -> {like.type}")
        f.line(f"scf.yield {longer.name} : {like.type}")
    f.line("}")
    f.absorb(writes.checksum(f, result))
    return f.cast(f.extract_slice(result, writes.rows(result, 0, target.shape[0])), target)


class Bundle:
    """The digest and some tensors, as they cross an edge."""

    def __init__(self, digest, tensors):
        self.digest, self.tensors = digest, list(tensors)
        self._names = [digest, *(tensor.name for tensor in self.tensors)]
        self._types = ["i32", *(tensor.type for tensor in self.tensors)]
        self.names, self.types = listed(self._names), listed(self._types)
        self.typed = f"{self.names} : {self.types}"
        self.declared = listed(map("{}: {}".format, self._names, self._types))

    def bound_to(self, other):
        return listed(map("{} = {}".format, self._names, other._names))


def fresh(f, likes):
    return Bundle(f.name("h"), [like.named(f.name("t")) for like in likes])


def receive(f, bundle):
    """Go on with what arrives. Returns its first tensor."""
    f.digest = bundle.digest
    f.resources += bundle.tensors
    return bundle.tensors[0]


def with_others(f, target):
    """`target` and up to two more, which may be the same tensor again."""
    others = [pick(f) if f.one_in(3) else pick_like(f, target) for _ in range(f.below(3))]
    return [target, *map(f.use_up, others)]


def work_on(f, tensors):
    """Write a body. It hands on `tensors` updated, unchanged, replaced, doubled or rotated."""
    statements(f, 1)
    results = []
    for tensor in tensors:
        fate = f.below(8)
        results.append(
            update(f, tensor) if fate < 5 else pick_like(f, tensor) if fate < 7 else tensor
        )
    statements(f, 1)
    alike = [i for i, tensor in enumerate(results) if tensor.named("") == results[0].named("")]
    if f.one_in(3):
        moved = [results[i] for i in alike[1:] + alike[:1]]
        for place, tensor in zip(alike, moved, strict=True):
            results[place] = tensor
    if f.one_in(8):
        results[alike[-1]] = results[0]
    return Bundle(f.digest, map(f.use_up, results))


def _arm(f, tensors, then, blocks=False):
    with f.scope(region=True, blocks=blocks):
        f.line(f"scf.yield {work_on(f, tensors).typed}")
    f.line(then)


def scf_if(f, target):
    tensors, condition = with_others(f, target), f.condition()
    results = fresh(f, tensors)
    f.line(f"{results.names} = scf.if {condition} -> ({results.types}) {{")
    alternatives(f, [partial(_arm, f, tensors, then) for then in ("} else {", "}")])
    return receive(f, results)


def index_switch(f, target):
    tensors, flag = with_others(f, target), f.number_below(3)
    results = fresh(f, tensors)
    f.line(f"{results.names} = scf.index_switch {flag} -> {results.types} case 0 {{")
    alternatives(
        f, [partial(_arm, f, tensors, then) for then in ("} case 2 {", "} default {", "}")]
    )
    return receive(f, results)


def execute_region(f, target):
    tensors = with_others(f, target)
    results = fresh(f, tensors)
    f.line(f"{results.names} = scf.execute_region -> ({results.types}) {{")
    _arm(f, tensors, "}", blocks=True)
    return receive(f, results)


def _trips(f):
    """A trip count, which may be zero, and the most that it can be."""
    if f.one_in(3):
        return f.number_below(MAX_TRIPS + 1), MAX_TRIPS
    count = f.choose([2, 2, MAX_TRIPS, 1, 0])
    return f.index(count), count


def scf_for(f, target):
    tensors, (end, most), counter = with_others(f, target), _trips(f), f.name("n")
    inside, results = fresh(f, tensors), fresh(f, tensors)
    head = f"{counter} = {f.index(0)} to {end} step {f.index(1)}"
    carried = f"iter_args({inside.bound_to(Bundle(f.digest, tensors))}) -> ({results.types})"
    f.line(f"{results.names} = scf.for {head} {carried} {{")
    with f.scope(region=True, loop=True):
        receive(f, inside)
        f.counters.append((counter, most))
        f.line(f"scf.yield {work_on(f, inside.tensors).typed}")
    f.line("}")
    return receive(f, results)


def _is_below(f, left, right):
    return f.emit("if", f"arith.cmpi slt, {left}, {right} : index")


def _successor(f, counter):
    return f.emit("n", f"arith.addi {counter}, {f.index(1)} : index")


def scf_while(f, target):
    """What the condition passes on may be more than, or in another order than, what comes in."""
    tensors, (end, most) = with_others(f, target), _trips(f)
    order = list(range(len(tensors)))[:: f.choose([1, -1])] + [0] * f.one_in(5)
    before = fresh(f, tensors)
    after, results = (fresh(f, [tensors[place] for place in order]) for _ in range(2))
    first, second, last = (f.name("n") for _ in range(3))
    start = f"{first} = {f.index(0)}, {before.bound_to(Bundle(f.digest, tensors))}"
    signature = f"(index, {before.types}) -> (index, {results.types})"
    f.line(f"{last}, {results.names} = scf.while ({start}) : {signature} {{")
    with f.scope(region=True, loop=True):
        receive(f, before)
        passed = work_on(f, before.tensors) if f.one_in(3) else before
        passed = Bundle(passed.digest, [passed.tensors[place] for place in order])
        operands = f"{first}, {passed.names} : index, {passed.types}"
        f.line(f"scf.condition({_is_below(f, first, end)}) {operands}")
    f.line("} do {")
    with f.scope(region=True, loop=True):
        f.line(f"^bb0({second}: index, {after.declared}):")
        receive(f, after)
        f.counters.append((second, most))
        back = work_on(f, [after.tensors[order.index(place)] for place in range(len(tensors))])
        f.line(f"scf.yield {_successor(f, second)}, {back.names} : index, {back.types}")
    f.line("}")
    receive(f, results)
    return results.tensors[order.index(0)]


def forall(f, target):
    """Each iteration touches only its own row of each shared output, so that none races."""
    if not target.rank:
        return writes.insert(f, target)
    tensors = [target] + [pick_like(f, target) for _ in range(f.one_in(3))]
    count, counter = f.choose([target.shape[0], target.shape[0], 1, 0]), f.name("n")
    shared, results = ([tensor.named(f.name("t")) for tensor in tensors] for _ in range(2))
    outputs = listed(f"{new.name} = {old.name}" for new, old in zip(shared, tensors, strict=True))
    head = f"({counter}) in ({f.opaque(count) if f.one_in(3) else count}) shared_outs({outputs})"
    types = listed(tensor.type for tensor in tensors)
    f.line(f"{listed(result.name for result in results)} = scf.forall {head} -> ({types}) {{")
    with f.scope(region=True, loop=True):
        f.counters.append((counter, count))
        window, insertions = writes.rows(target, counter, 1), []
        for whole in shared:
            own = f.extract_slice(target if f.one_in(6) else whole, window)
            part = pick_like(f, own) if f.one_in(5) else update(f, f.keep(own))
            insertions.append(f.insertion(part, whole, window))
        f.line("scf.forall.in_parallel {")
        for insertion in insertions:
            f.line(f"  tensor.parallel_insert_slice {insertion}")
        f.line("}")
    f.line("}")
    f.resources += results[1:]
    return results[0]


def branches(f, target):
    """Two arms that join. An arm may be a bare edge, use what dominates it, or return."""
    if not f.may_branch:
        return writes.insert(f, target)
    tensors, join = with_others(f, target), f.name("join", "^")
    given, edges, arms = Bundle(f.digest, tensors), [], []

    def arm(label, arguments, may_return):
        with f.scope(region=False):
            f.line(f"{label}({arguments.declared}):" if arguments else f"{label}:")
            if arguments:
                receive(f, arguments)
            passed = work_on(f, (arguments or given).tensors)
            if may_return and f.returns and not f.regions and f.one_in(3):
                early = [pick_like(f, like) for like in f.returns]
                f.line(f"return {Bundle(f.digest, early).typed}")
            else:
                f.line(f"cf.br {join}({passed.typed})")

    for number in range(2):
        if f.one_in(4):
            others = Bundle(f.digest, [pick_like(f, tensor) for tensor in tensors])
            edges.append(f"{join}({others.typed})")
            continue
        label, arguments = f.name("arm", "^"), fresh(f, tensors) if f.one_in(2) else None
        edges.append(f"{label}({given.typed})" if arguments else label)
        arms.append(partial(arm, label, arguments, number))
    if f.one_in(4):
        flag = f.word(f.number_below(2))
        f.line(f"cf.switch {flag} : i32, [default: {edges[0]}, 1: {edges[1]}]")
    else:
        f.line(f"cf.cond_br {f.condition()}, {listed(edges)}")
    alternatives(f, arms or [lambda: None])
    results = fresh(f, tensors)
    f.line(f"{join}({results.declared}):")
    return receive(f, results)


def branch_loop(f, target):
    if not f.may_branch:
        return writes.insert(f, target)
    tensors, (end, most), counter = with_others(f, target), _trips(f), f.name("n")
    head, body, leave = (f.name(stem, "^") for stem in ("head", "body", "exit"))
    given, inside = Bundle(f.digest, tensors), fresh(f, tensors)
    f.line(f"cf.br {head}({f.index(0)}, {given.names} : index, {given.types})")
    f.line(f"{head}({counter}: index, {inside.declared}):")
    receive(f, inside)
    f.line(f"cf.cond_br {_is_below(f, counter, end)}, {body}, {leave}")
    with f.scope(region=False, loop=True):
        f.line(f"{body}:")
        f.counters.append((counter, most))
        back = work_on(f, inside.tensors)
        f.line(f"cf.br {head}({_successor(f, counter)}, {back.names} : index, {back.types})")
    f.line(f"{leave}:")
    f.retired -= set(inside.tensors)
    return inside.tensors[0]


def _new_callee(f, tensors):
    program, likes = f.program, [tensor.named("") for tensor in tensors]
    kept = 1 + f.below(len(likes))
    name = f"@callee{len(program.finished) + len(program.unfinished)}"
    callee = Callee(name, likes, likes[:kept] + likes[:1] * f.one_in(5))
    inner = TensorFunction(program, None, "%fuel")
    inner.nesting, inner.loops, inner.returns = f.nesting + 1, f.loops, callee.results
    parameters = fresh(inner, likes)
    receive(inner, parameters)
    program.unfinished.append(callee)
    if inner.sometimes("recursion", 3):
        first = inner.use_up(parameters.tensors[0])
        first = call(inner, update(inner, first) if inner.one_in(2) else first, program.unfinished)
        tensors = [first, *parameters.tensors[1:]]
    else:
        tensors = parameters.tensors
    done = work_on(inner, tensors)
    results = Bundle(
        done.digest, done.tensors[:kept] + done.tensors[:1] * (len(callee.results) - kept)
    )
    inner.line(f"return {results.typed}")
    head = f"{name}(%fuel: index, {parameters.declared}) -> ({results.types})"
    program.parts.append(inner.text(f"func.func private {head}"))
    program.finished.append(program.unfinished.pop())
    return callee


def _call_line(f, callee, fuel, tensors):
    given, results = Bundle(f.digest, tensors), fresh(f, callee.results)
    signature = f"(index, {given.types}) -> ({results.types})"
    f.line(f"{results.names} = func.call {callee.name}({fuel}, {given.names}) : {signature}")
    return results


def call(f, target, among=None):
    """A call of a function that is still being written burns fuel, so that recursion ends."""
    program = f.program
    known = among or program.finished + program.unfinished * (f.has("recursion") and not f.loops)
    fitting = [callee for callee in known if callee.parameters[0].shape == target.shape]
    if fitting and (among or not f.one_in(3)):
        callee = f.choose(fitting)
        first, *others = callee.parameters
        tensors = [f.cast(target, first), *(pick_like(f, like) for like in others)]
    else:
        tensors = with_others(f, target)
        callee = _new_callee(f, tensors)
    if callee not in program.unfinished:
        results = _call_line(f, callee, f.fuel or f.index(2), tensors)
        return f.cast(receive(f, results), target)
    results, has_fuel = fresh(f, callee.results), _is_below(f, f.index(0), f.fuel)
    f.line(f"{results.names} = scf.if {has_fuel} -> ({results.types}) {{")
    with f.scope(region=True):
        less = f.emit("n", f"arith.subi {f.fuel}, {f.index(1)} : index")
        f.line(f"scf.yield {_call_line(f, callee, less, tensors).typed}")
    f.line("} else {")
    with f.scope(region=True):
        base = [tensors[0], *(pick_like(f, like) for like in callee.results[1:])]
        f.line(f"scf.yield {Bundle(f.digest, base).typed}")
    f.line("}")
    return f.cast(receive(f, results), target)


CONSTRUCTS = [
    (update_slice, 9, "slices"),
    (update_reshaped, 1, "reshapes"),
    (update_ragged, 1, "ragged"),
    (grow, 1, "ragged"),
    (scf_if, 3, "if"),
    (index_switch, 1, "switch"),
    (execute_region, 1, "execute_region"),
    (scf_for, 5, "for"),
    (scf_while, 2, "while"),
    (forall, 2, "forall"),
    (branches, 2, "cf"),
    (branch_loop, 2, "cf"),
    (call, 4, "calls"),
]
STATEMENTS = [(update, 6, None), (read, 2, None), (derive, 3, None), (overwrite, 2, None)]
