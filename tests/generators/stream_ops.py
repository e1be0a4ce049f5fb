"""Statements of random stream programs that have no control flow. Each takes a `Function`."""

from tests.generators.stream_kernels import KERNELS
from tests.generators.stream_writer import WORDS, Resource

TENSOR = f"tensor<{WORDS}xi32>"
HERE, THERE = "#hal.device.promise<@here>", "#hal.device.promise<@there>"


def pick(f, lifetime=None):
    """A whole resource on the device, most often a recent one."""
    options = [r for r in reversed(f.live()) if r.words == WORDS and r.lifetime != "staging"]
    if not options:
        options = [create(f)]
    found = f.choose(options if f.one_in(2) else options[:2])
    return found if lifetime is None else with_lifetime(f, found, lifetime)


def pick_target(f):
    target = f.use_up(pick(f))
    return with_lifetime(f, target, "*") if target.lifetime == "constant" else target


def convert(f, op, source, lifetime):
    result = source._replace(name=f.name(op), lifetime=lifetime)
    f.line(
        f"{result.name} = stream.async.{op} {source.name} : {f.sized(source)} -> {f.sized(result)}"
    )
    return result


def with_lifetime(f, source, lifetime):
    """`source`, through one of the ops by which IREE changes a lifetime."""
    if source.lifetime == lifetime:
        return source
    if "*" not in (source.lifetime, lifetime):
        source = with_lifetime(f, source, "*")
    ops = ["clone"] if "constant" in (source.lifetime, lifetime) else ["cast", "clone", "transfer"]
    return convert(f, f.choose(ops), source, lifetime)


def byte_range(f, words, within=WORDS):
    """The offset and the end of `words` words, constant or not."""
    if f.has("dynamic_ranges") and f.one_in(4):
        word = f.number_below(within - words + 1)
        offset = f.emit("at", f"arith.muli {word}, {f.index(4)} : index")
        return offset, f.emit("end", f"arith.addi {offset}, {f.index(4 * words)} : index")
    first = f.below(within - words + 1)
    return f.index(4 * first), f.index(4 * (first + words))


def create(f):
    makers = [splat]
    makers += [constant] * f.has("constants")
    makers += [import_view] * 2 * (f.has("imports") and f.views is not None)
    return f.choose(makers)(f)


def splat(f):
    result = Resource(f.name("splat"))
    f.line(f"{result.name} = stream.async.splat {f.scalar()} : i32 -> {f.sized(result)}")
    return f.keep(result)


def constant(f):
    result = Resource(f.name("constant"), "constant")
    first = 100 * (1 + f.below(9))
    words = list(range(first, first + WORDS))
    f.line(f"{result.name} = stream.async.constant : {f.sized(result)} = dense<{words}> : {TENSOR}")
    if f.one_in(4):
        f.keep(result)
    return f.keep(with_lifetime(f, result, "*"))


def import_view(f):
    borrowed = [view for view, consumed in f.views.items() if not consumed]
    if borrowed and f.one_in(3):
        view = f.choose(borrowed)
    else:
        view = f.name("input")
        f.views[view] = f.has("consume") and not f.loops and f.one_in(3)
    result = Resource(f.name("import"), "external")
    source = f"{'consume ' * f.views[view]}{view} : !hal.buffer_view"
    f.line(f"{result.name} = stream.tensor.import {source} -> {TENSOR} in {f.sized(result)}")
    return f.keep(result if f.one_in(6) else convert(f, "cast", result, "*"))


def export(f, resource=None):
    if f.views is None or f.nesting:
        return read(f, resource)
    source = with_lifetime(f, resource or pick(f), "external")
    shape = f"tensor<{source.words}xi32> in {f.sized(source)}"
    f.exports.append(
        f.emit("out", f"stream.tensor.export {source.name} : {shape} -> !hal.buffer_view")
    )
    return None


def load(f, staged, offset):
    f.absorb(
        f.emit("word", f"stream.async.load {staged.name}[{offset}] : {f.sized(staged)} -> i32")
    )


def stage(f, resource):
    return (
        resource if resource.lifetime == "staging" else convert(f, "transfer", resource, "staging")
    )


def read(f, resource=None):
    """Make the digest depend on every byte of a resource."""
    staged = stage(f, resource or pick(f))
    for word in range(staged.words):
        load(f, staged, f.index(4 * word))


def read_word(f):
    source = take_slice(f, 1) if f.has("slices") and f.one_in(2) else pick(f)
    load(f, stage(f, source), byte_range(f, 1, source.words)[0])


def overwrite(f, op, target, text):
    """Emit a write whose custom syntax ends in its tied result."""
    name = f.emit(op, f"stream.async.{op} {text} -> {target.name} as {f.sized(target)}")
    return f.keep(target._replace(name=name))


def fill(f, target=None):
    target = target or pick_target(f)
    words = 1 + f.below(WORDS)
    offset, end = byte_range(f, words)
    span = f"{target.name}[{offset} to {end} for {f.index(4 * words)}]"
    return overwrite(f, "fill", target, f"{f.scalar()}, {span} : i32")


def take_slice(f, words=None, source=None):
    source, words = source or pick(f), words or 1 + f.below(WORDS)
    offset, end = byte_range(f, words)
    result = source._replace(name=f.name("slice"), words=words)
    span = f"{source.name}[{offset} to {end}]"
    f.line(f"{result.name} = stream.async.slice {span} : {f.sized(source)} -> {f.sized(result)}")
    return f.keep(result)


def fill_slice(f):
    part = f.use_up(take_slice(f, source=pick(f, "*")))
    span = f"{part.name}[{f.index(0)} to {f.index(4)} for {f.index(4)}]"
    overwrite(f, "fill", part, f"{f.scalar()}, {span} : i32")


def update(f, target=None):
    parts = [r for r in reversed(f.live()) if r.words < WORDS and r.lifetime != "staging"]
    if parts and not f.one_in(3):
        source = f.use_up(f.choose(parts))
    else:
        source = f.use_up(take_slice(f)) if f.has("slices") and not f.one_in(3) else pick(f)
    target = target or pick_target(f)
    offset, end = byte_range(f, source.words)
    text = f"{source.name}, {target.name}[{offset} to {end}] : {f.sized(source)}"
    return overwrite(f, "update", target, text)


def copy(f, target=None):
    source = pick(f)
    target = target or pick_target(f)
    words = 1 + f.below(WORDS)
    spans = [f"{r.name}[{' to '.join(byte_range(f, words))}]" for r in (source, target)]
    text = f"{', '.join(spans)}, {f.index(4 * words)} : {f.sized(source)}"
    return overwrite(f, "copy", target, text)


def clone(f):
    source = f.use_up(pick(f))
    f.keep(convert(f, "clone", source, source.lifetime))


def transfer(f):
    f.keep(convert(f, "transfer", f.use_up(pick(f)), "*"))


def store(f):
    """Write a word on the host, and perhaps send the result back."""
    staged = [r for r in reversed(f.live()) if r.lifetime == "staging"]
    target = f.choose(staged) if staged and f.one_in(2) else f.keep(stage(f, pick(f)))
    text = f"{f.scalar()}, {target.name}[{byte_range(f, 1)[0]}] : i32"
    stored = overwrite(f, "store", f.use_up(target), text)
    if not f.one_in(3):
        f.keep(convert(f, "transfer", f.use_up(stored), "*"))


def dispatch(f, target=None, name=None, where=""):
    """Run a kernel. With a `target`, one that overwrites it."""
    names = [n for n, kernel in KERNELS.items() if f.has("two_stores") or len(kernel.steps) == 1]
    name = name or f.choose(names[1:] if target else names)
    f.program.kernels.add(name)
    words, modes, _ = KERNELS[name]
    operands, results = [], []
    for mode in modes:
        if mode == "writeonly":
            results.append((Resource(f.name(name)), None))
        elif mode == "readonly":
            again = operands and f.one_in(4)
            operands.append(operands[-1] if again else target if where else pick(f))
        else:
            tied, target = target or pick_target(f), None
            if tied in operands:
                # The custom syntax can tie a result only to the first operand of that name.
                tied = convert(f, "clone", tied, tied.lifetime)
            operands.append(tied)
            results.append((tied._replace(name=f.name(name)), tied))
    length = f.index(4 * words)
    spans = [f"{r.name}[{' to '.join(byte_range(f, words))} for {length}]" for r in operands]
    inputs = ", ".join([*map(f.sized, operands), "i32"])
    outputs = [f"{tied.name}{{{f.size(tied)}}}" if tied else f.sized(r) for r, tied in results]
    f.line(
        f"{', '.join(r.name for r, _ in results)} = stream.async.dispatch {where}@{name}::@{name}"
        f"({', '.join(spans)}, {f.scalar()}) : ({inputs}) -> ({', '.join(outputs)})"
    )
    for result, _ in results:
        f.keep(result)
    return results[0][0]


def visit_other_device(f):
    def move(source, origin, goal):
        route = f"{f.sized(source)} from({origin}) -> to({goal}) {f.sized(source)}"
        return Resource(f.emit("moved", f"stream.async.transfer {source.name} : {route}"))

    remote = move(f.use_up(pick(f, "*")), HERE, THERE)
    result = dispatch(f, remote, f.choose(["bump", "mix"]), f"on({THERE}) ")
    f.retired.add(result)
    f.keep(move(result, THERE, HERE))


def barrier(f):
    source = f.use_up(pick(f))
    name = f.emit("barrier", f"stream.async.barrier {source.name} : {f.sized(source)}")
    f.keep(source._replace(name=name))


def wait(f):
    source = f.use_up(pick(f))
    pending, time, sized = f.name("pending"), f.name("time"), f.sized(source)
    f.line(
        f"{pending}, {time} = stream.timepoint.barrier {source.name} : {sized} => !stream.timepoint"
    )
    name = f.emit("ready", f"stream.timepoint.await {time} => {pending} : {sized}")
    f.keep(source._replace(name=name))


def select(f):
    first, second = f.use_up(pick(f, "*")), f.use_up(pick(f, "*"))
    text = f"arith.select {f.condition()}, {first.name}, {second.name} : {first.type}"
    f.keep(Resource(f.emit("select", text)))


def write(f, target):
    """Overwrite part of `target` with any op that can."""
    ops = [fill] + [update, copy] * f.has("updates") + [dispatch] * f.has("dispatches")
    if target.lifetime == "constant":
        target = with_lifetime(f, target, "*")
    return f.choose(ops)(f, f.use_up(target))


def load_global(f, symbol=None):
    symbol = symbol or f.choose(f.program.variables + f.program.weights)
    result = Resource(f.name("loaded"), "constant" if symbol in f.program.weights else "variable")
    immutable = "immutable " * (result.lifetime == "constant")
    f.line(f"{result.name} = util.global.load {immutable}{symbol} : {result.type}")
    return f.keep(result if f.one_in(3) else with_lifetime(f, result, "*"))


def store_global(f, symbol=None, resource=None):
    stored = with_lifetime(f, f.use_up(resource or pick(f)), "variable")
    for _ in range(1 + f.one_in(6)):
        f.line(
            f"util.global.store {stored.name}, {symbol or f.choose(f.program.variables)} : {stored.type}"
        )
        symbol = None
