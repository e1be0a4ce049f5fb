"""Random stream programs with value semantics, as IREE has them before copy-on-write.

`@main` takes an i32 and some buffer views of four i32 each. It terminates, and returns a digest
of what the host has read followed by buffer views. Old values are observed beside the final ones,
so a write that is wrongly in place changes a result.
"""

from tests.generators import stream_ops as ops
from tests.generators.stream_control import STATEMENTS, statement
from tests.generators.stream_kernels import executable
from tests.generators.stream_writer import Function, Program

#: Splats, fills and reads by the host are always there.
FEATURES = frozenset(feature for _, _, feature in STATEMENTS if feature) | {
    "constants",
    "consume",
    "dynamic_ranges",
    "imports",
    "recursion",
    "two_stores",
}
#: What IREE's own pipeline mostly compiles. It cannot find lifetimes for most programs with the rest.
IN_IREE = FEATURES - {
    "calls",
    "constants",
    "devices",
    "globals",
    "recursion",
    "switch",
    "two_stores",
}


def program(rng, size=20, features=FEATURES):
    """The text of a module of up to `size` statements, drawn from the `random.Random` given."""
    if unknown := set(features) - FEATURES:
        raise ValueError(f"unknown features: {sorted(unknown)}")
    state = Program(rng, size, frozenset(features))
    declarations = _globals(state) if "globals" in features else []
    main = _main(state)
    executables = map(executable, sorted(state.kernels))
    return "\n".join([*executables, *declarations, *state.parts, main]) + "\n"


def _globals(state):
    f = Function(state, None)
    f.digest = f.i32(1)
    state.variables = [f"@state{number}" for number in range(1 + f.below(2))]
    state.weights = [f"@weight{number}" for number in range(f.below(2))]
    declarations = []
    for symbol in state.variables + state.weights:
        mutable = symbol in state.variables
        source = ops.pick(f) if f.one_in(3) else ops.create(f)
        source = ops.fill(f, ops.with_lifetime(f, source, "*")) if f.one_in(3) else source
        stored = ops.with_lifetime(f, source, "variable" if mutable else "constant")
        f.keep(stored)
        f.line(f"util.global.store {stored.name}, {symbol} : {stored.type}")
        declarations.append(f"util.global private {'mutable ' * mutable}{symbol} : {stored.type}")
    f.line("util.return")
    return [*declarations, f.text("util.initializer")]


def _main(state):
    f = Function(state, "%seed")
    f.views = {}
    # A draw before each statement lets Hypothesis delete one without changing the others.
    while state.budget > 0 and f.below(4 * state.budget + 8):
        statement(f)
    for symbol in state.variables + state.weights:
        if not f.one_in(4):
            ops.read(f, ops.load_global(f, symbol))
            f.resources.pop()
    for resource in f.live():
        if f.one_in(5):
            continue
        exported = f.has("exports") and resource.lifetime != "staging" and not f.one_in(3)
        (ops.export if exported else ops.read)(f, resource)
    types = ", ".join(["i32"] + ["!hal.buffer_view"] * len(f.exports))
    f.line(f"util.return {', '.join([f.digest, *f.exports])} : {types}")
    arguments = ", ".join(["%seed: i32", *(f"{view}: !hal.buffer_view" for view in f.views)])
    return f.text(f"util.func public @main({arguments}) -> ({types})")
