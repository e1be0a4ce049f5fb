"""Ops of random tensor programs that make a tensor or a view of one, and the choice of operands."""

import math

import numpy as np

from tests.generators.tensor_writer import Tensor, listed, names, types

MAX_ELEMENTS = 24


def choose_op(f, table):
    """One function of a table of (function, weight, feature)."""
    return f.choose(
        [make for make, weight, needs in table if not needs or f.has(needs) for _ in range(weight)]
    )


def pick(f, shape=None):
    """A tensor that is at hand, usually a recent one. Failing that, a slice or a new one."""
    fitting = [tensor for tensor in reversed(f.live()) if shape in (None, tensor.shape)]
    if fitting and not f.one_in(10):
        return f.choose(fitting[:2] if f.one_in(2) else fitting)
    larger = [tensor for tensor in f.live() if shape and holds(tensor, shape)]
    if larger and f.sometimes("slices", 2):
        whole = f.choose(larger)
        return f.keep(f.extract_slice(whole, f.window(whole, shape)))
    return f.keep(create(f, f.some_type(shape)))


def pick_like(f, like):
    return f.cast(f.use_up(pick(f, like.shape)), like)


def holds(whole, shape):
    return whole.rank == len(shape) and all(map(int.__le__, shape, whole.shape))


def blank(f, like):
    """An empty tensor, which other ops may have had as their output too."""
    shared = [tensor for tensor in f.blanks if tensor.named("") == like.named("")]
    if shared and not f.one_in(3):
        return f.choose(shared)
    op = "bufferization.alloc_tensor" if f.sometimes("alloc_tensor", 5) else "tensor.empty"
    f.blanks.append(f.define(like, f"{op}({f.extents(like)}) : {like.type}"))
    return f.blanks[-1]


def create(f, like):
    return choose_op(f, CREATORS)(f, like)


def fill(f, target):
    operands = f"ins({f.scalar()} : i32) outs({target.name} : {target.type})"
    return f.define(target, f"linalg.fill {operands} -> {target.type}")


def filled(f, like):
    return fill(f, blank(f, like))


def constant(f, like):
    static = Tensor("", like.shape)
    # Few different constants, so that equal ones meet.
    values = 100 * (1 + f.below(2)) + np.arange(math.prod(like.shape)).reshape(like.shape)
    text = 7 if f.one_in(4) else values.tolist()
    return f.cast(f.define(static, f"arith.constant dense<{text}> : {static.type}"), like)


def argument(f, like):
    if f.arguments is None or len(f.arguments) >= 3:
        return filled(f, like)
    # The backend's random inputs have 4 for each dynamic extent.
    dynamic = frozenset(axis for axis in like.dynamic if like.shape[axis] == 4)
    f.arguments.append(Tensor(f.name("arg"), like.shape, dynamic))
    return f.cast(f.arguments[-1], like)


def from_elements(f, like):
    static, words = Tensor("", like.shape), [f.digest, f.scalar(), f.i32(5)]
    elements = listed(words[place % 3] for place in range(math.prod(like.shape)))
    return f.cast(f.define(static, f"tensor.from_elements {elements} : {static.type}"), like)


def splat(f, like):
    extents = f"[{f.extents(like)}]" if like.dynamic else ""
    return f.define(like, f"tensor.splat {f.scalar()}{extents} : {like.type}")


def _element_body(f, rank, uniform=False):
    indices = [f.name("at") for _ in range(rank)]
    with f.scope(region=True):
        if indices:
            f.line(f"^bb0({listed(f'{index}: index' for index in indices)}):")
        words = [] if uniform else list(map(f.word, indices))
        if not uniform and f.live() and f.one_in(3):
            words.append(f.element(f.choose(f.live())))
        f.line(f"tensor.yield {f.mix(words)} : i32")


def generate(f, like):
    result = f.define(like, f"tensor.generate {f.extents(like)} {{")
    _element_body(f, like.rank)
    f.line(f"}} : {like.type}")
    return result


CREATORS = [
    (filled, 3, None),
    (constant, 3, "constants"),
    (argument, 4, "arguments"),
    (from_elements, 2, "from_elements"),
    (generate, 2, "generate"),
    (splat, 1, "splat"),
]


def slice_of(f, source):
    return f.extract_slice(source, f.window(source))


def cast(f, source):
    return f.cast(source, Tensor("", source.shape, frozenset(range(source.rank)) - source.dynamic))


def select(f, source):
    other = pick_like(f, source)
    operands = names([other, source] if f.one_in(2) else [source, other])
    return f.define(source, f"arith.select {f.condition()}, {operands} : {source.type}")


def collapse(f, source):
    result = Tensor("", (math.prod(source.shape),), frozenset([0] if source.dynamic else []))
    text = f"{source.name} {[list(range(source.rank))]} : {source.type} into {result.type}"
    return f.define(result, f"tensor.collapse_shape {text}")


def expand(f, source, shape):
    """`source` has one axis."""
    result = Tensor("", shape, source.dynamic)
    sizes = [f.opaque(shape[0]) if source.dynamic else shape[0], *shape[1:]]
    text = f"{source.name} {[list(range(len(shape)))]} output_shape [{listed(sizes)}]"
    return f.define(result, f"tensor.expand_shape {text} : {source.type} into {result.type}")


def reshape(f, source):
    count = math.prod(source.shape)
    columns = f.choose([n for n in (2, 4, 1) if count % n == 0])
    shape = (count // columns, columns)
    if source.rank and not f.one_in(4):
        return collapse(f, source) if source.rank > 1 else expand(f, source, shape)
    result = f.some_type(shape)
    extents = f.emit("s", f"arith.constant dense<{list(shape)}> : tensor<2xindex>")
    signature = f"({source.type}, tensor<2xindex>) -> {result.type}"
    return f.define(result, f"tensor.reshape {source.name}({extents}) : {signature}")


def pad(f, source):
    if not source.rank or math.prod(source.shape) > MAX_ELEMENTS // 3:
        return source
    low, high = ([f.below(2) for _ in source.shape] for _ in range(2))
    shape, dynamic = tuple(map(sum, zip(low, source.shape, high, strict=True))), source.dynamic
    if f.sometimes("dynamic_shapes", 4):
        low[0], dynamic = f.opaque(low[0]), dynamic | {0}
    amounts = f"{'nofold ' * f.one_in(4)}low[{listed(low)}] high[{listed(high)}]"
    result = f.define(Tensor("", shape, dynamic), f"tensor.pad {source.name} {amounts} {{")
    _element_body(f, source.rank, uniform=not f.one_in(3))
    f.line(f"}} : {source.type} to {result.type}")
    return result


def concat(f, source):
    if not source.rank or math.prod(source.shape) > MAX_ELEMENTS // 2:
        return source
    parts, axis = [source, pick_like(f, source)], f.below(source.rank)
    shape = tuple(n * (2 if place == axis else 1) for place, n in enumerate(source.shape))
    result = source._replace(shape=shape)
    text = f"dim({axis}) {names(parts)} : ({types(parts)}) -> {result.type}"
    return f.define(result, f"tensor.concat {text}")


def explicit_copy(f, source):
    return f.define(source, f"bufferization.alloc_tensor() copy({source.name}) : {source.type}")


def arithmetic(f, source):
    return f.define(source, f"arith.subi {names([source, pick_like(f, source)])} : {source.type}")


#: Each makes a tensor from another.
DERIVERS = [
    (slice_of, 6, "slices"),
    (cast, 1, "dynamic_shapes"),
    (select, 3, "selects"),
    (reshape, 3, "reshapes"),
    (pad, 1, "pad"),
    (concat, 1, "concat"),
    (explicit_copy, 1, "alloc_tensor"),
    (arithmetic, 1, "tensor_arithmetic"),
]
