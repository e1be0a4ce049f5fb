"""The statements of a random model. Each takes the builder and a value, and gives a new value.

They favour what goes wrong in place: a value meets its own elements in another order, a part is
changed and pasted back beside where it came from, and old contents are read after a write.
"""

from math import prod

from tests.generators.models.builder import SCALAR, resized
from tests.generators.models.program import Op, Type

_ARITHMETIC = ("add", "add", "subtract", "multiply", "maximum")
_DEEPEST = 2
_OTHER_ELEMENT = {"i32": "i16", "f32": "i32"}


def _axis(b, x):
    return b.rng.randrange(len(x.shape))


def _combined(b, x, y):
    kinds = _ARITHMETIC + ("xor",) * (x.type.element != "f32")
    return b.like(x, b.rng.choice(kinds), *b.rng.sample([x, y], 2))


def elementwise(b, x):
    return _combined(b, x, b.of_type(x.type))


def _reversed(b, x):
    return b.like(x, "reverse", x, axis=_axis(b, x))


def _rolled(b, x):
    axis = _axis(b, x)
    size, zeros = x.shape[axis], (0,) * len(x.shape)
    if size == 1:
        return x
    at = b.rng.randrange(1, size)
    tail = b.cut(x, resized(x.shape, axis, size - at), resized(zeros, axis, at))
    head = b.cut(x, resized(x.shape, axis, at), zeros)
    return b.like(x, "concatenate", tail, head, axis=axis)


def _shifted(b, x):
    axis = _axis(b, x)
    if x.shape[axis] == 1:
        return x
    low = b.rng.randrange(2)
    shape, rank = resized(x.shape, axis, x.shape[axis] - 1), len(x.shape)
    part = b.cut(x, shape, resized((0,) * rank, axis, 1 - low))
    widths = resized(((0, 0),) * rank, axis, (low, 1 - low))
    return b.like(x, "pad", part, widths=widths, filler=b.rng.choice((0, 3)))


def _transposed(b, x):
    order = (*range(len(x.shape) - 2), *reversed(range(len(x.shape))[-2:]))
    if len(order) == 1:
        return _reversed(b, x)
    turned = b.like(x, "transpose", x, shape=[x.shape[axis] for axis in order], order=order)
    return b.reshaped(turned, x.shape)


def _spread(b, x):
    """One row or column, or the sums along an axis, repeated to the shape of `x`."""
    axis = _axis(b, x)
    shape, thin = x.shape[:axis] + x.shape[axis + 1 :], resized(x.shape, axis, 1)
    if b.chance(0.5):
        line = b.like(x, "sum", x, shape=shape, axes=(axis,))
    else:
        line = b.reshaped(b.cut(x, thin, b.starts(x, thin)), shape)
    return b.like(x, "broadcast", line, new_axes=(axis,))


def _gathered(b, x):
    return b.like(x, "gather", x, _indices(b, x, x.shape[0], unique=False))


def permuted(b, x):
    ways = (_reversed, _reversed, _rolled, _shifted, _transposed, _transposed, _spread, _gathered)
    return b.rng.choice(ways)(b, x)


def mixed_with_itself(b, x):
    return _combined(b, x, permuted(b, x))


def updated(b, x):
    shape = b.part_shape(x)
    part = b.of_type(Type(shape, x.type.element))
    return b.paste(x, elementwise(b, part) if b.chance(0.5) else part, b.starts(x, shape))


def edited(b, x):
    shape = b.part_shape(x)
    starts = b.starts(x, shape)
    old = b.cut(x, shape, starts)
    if b.chance(0.2):
        b.offer(old)
    part = _combined(b, old, b.cut(x, shape, b.starts(x, shape))) if b.chance(0.3) else old
    part = change(b, part)
    if b.chance(0.2):
        b.offer(part)
    target = b.of_type(x.type) if b.chance(0.1) else x
    return b.paste(target, part, starts if b.chance(0.75) else b.starts(x, shape))


def swapped(b, x):
    shape = resized(x.shape, 0, 1)
    here, there = b.starts(x, shape), b.starts(x, shape)
    first, second = b.offer(b.cut(x, shape, here)), b.cut(x, shape, there)
    return b.paste(b.paste(x, first, there), second, here)


def _indices(b, x, count, unique):
    type, rows = Type((count,)), x.shape[0]
    if not unique and b.chance(0.6):
        return b.below(b.of_type(type), rows)
    distinct = b.constant(type, *b.rng.sample(range(rows), count))
    if b.chance(0.3):
        return distinct
    offset = b.emit("broadcast", type, b.below(b.scalar(), rows), new_axes=(0,))
    return b.below(b.emit("add", type, distinct, offset), rows)


def scattered(b, x):
    count, adds = b.rng.randint(1, min(x.shape[0], 3)), b.chance(0.4)
    indices, shape = _indices(b, x, count, unique=not adds), resized(x.shape, 0, count)
    if b.chance(0.3):
        rows = elementwise(b, b.like(x, "gather", x, indices, shape=shape))
    else:
        rows = b.of_type(Type(shape, x.type.element))
    return b.like(x, "scatter", x, indices, rows, adds=adds)


def selected(b, x):
    changed = b.rng.choice((updated, scattered, edited, elementwise))(b, x)
    if b.chance(0.5):
        mask = b.truth()
    elif b.chance(0.5):
        rows = Type(x.shape[:1], b.element)
        mask = b.emit("less", Type(rows.shape, "i1"), b.of_type(rows), b.constant(rows, 0))
        if new_axes := tuple(range(1, len(x.shape))):
            mask = b.emit("broadcast", Type(x.shape, "i1"), mask, new_axes=new_axes)
    else:
        mask = b.emit("less", Type(x.shape, "i1"), x, b.of_type(x.type))
    return b.like(x, "select", mask, *b.rng.sample([changed, x], 2))


def multiplied(b, x):
    if len(x.shape) != 2 or x.type.element == "i16":
        return mixed_with_itself(b, x)
    product = b.like(x, "matmul", x, b.of_type(Type((x.shape[1],) * 2, x.type.element)))
    return _combined(b, product, x) if b.chance(0.5) else product


def through_another_shape(b, x):
    return b.reshaped(change(b, b.reshaped(x, (prod(x.shape),))), x.shape)


def opaque(b, x):
    if b.dialect == "torch":
        return edited(b, x)
    return b.like(x, "sort", x, axis=_axis(b, x)) if b.chance(0.4) else b.like(x, "barrier", x)


def _shuffled(b, values):
    """At times a block hands on its values in another order, one of them twice, or an outer one."""
    values = list(values)
    here, there = b.rng.randrange(len(values)), b.rng.randrange(len(values))
    if values[here].type == values[there].type and b.chance(0.5):
        values[here], values[there] = values[there], values[here if b.chance(0.8) else there]
    elif b.chance(0.1):
        values[here] = b.of_type(values[here].type)
    return values


def _body(b, values, idle):
    if b.chance(0.25):
        statement(b)
    changed = [value if b.chance(idle) else b.offer(change(b, value)) for value in values]
    if b.globals and b.chance(0.1):
        store(b, b.rng.choice(list(b.globals)))
    return _shuffled(b, changed)


def _companions(b, x):
    more = b.rng.choice((0, 0, 1, 1, 2))
    return [x, *(b.of_type(x.type) if b.chance(0.7) else b.array() for _ in range(more))]


def _structured(b, kind, operands, blocks):
    results = tuple(b.value(value.type) for value in blocks[0].yields)
    b.ops.append(Op(kind, results, tuple(operands), {}, tuple(blocks)))
    b.visible.extend(results[1:])
    return results[0]


def looped(b, x):
    if b.depth >= _DEEPEST:
        return updated(b, x)
    carried = _companions(b, x)
    types = [value.type for value in carried]
    limit = b.constant(SCALAR, b.rng.randint(2, 4)) if b.chance(0.5) else b.below(b.scalar(), 4)
    blocks = [b.block([SCALAR, *types], lambda _, *values: _body(b, values, idle=0.15))]
    if b.dialect == "stablehlo" and b.chance(0.15):
        blocks.append(b.block(types, lambda *values: [_unfinished(b, values[0])]))
    return _structured(b, "loop", [limit, *carried], blocks)


def _unfinished(b, x):
    digest = b.below(b.fitted(change(b, x) if b.chance(0.3) else x, SCALAR), 5)
    return b.emit("less", Type((), "i1"), digest, b.constant(SCALAR, 4))


def branched(b, x):
    if b.depth >= _DEEPEST:
        return edited(b, x)
    values, condition = _companions(b, x), b.truth()
    blocks = [b.block([], lambda idle=idle: _body(b, values, idle)) for idle in (0.1, 0.6)]
    return _structured(b, "branch", [condition], b.rng.sample(blocks, 2))


def concatenated(b, x):
    axis = _axis(b, x)
    parts = [x, *(b.of_type(x.type) for _ in range(b.rng.choice((1, 1, 2))))]
    parts = [b.offer(elementwise(b, part)) if b.chance(0.6) else part for part in parts]
    shape = resized(x.shape, axis, x.shape[axis] * len(parts))
    return b.like(x, "concatenate", *b.rng.sample(parts, len(parts)), shape=shape, axis=axis)


def padded(b, x):
    widths = tuple((b.rng.randrange(2), b.rng.randrange(2)) for _ in x.shape)
    shape = [size + sum(width) for size, width in zip(x.shape, widths, strict=True)]
    return b.like(x, "pad", x, shape=shape, widths=widths, filler=b.rng.choice((0, 3)))


def sliced(b, x):
    axis = _axis(b, x)
    if x.shape[axis] > 2 and b.chance(0.25):
        start = b.rng.randrange(2)
        shape = resized(x.shape, axis, len(range(start, x.shape[axis], 2)))
        return b.like(x, "stride", x, shape=shape, axis=axis, start=start)
    shape = b.part_shape(x)
    return b.cut(x, shape, b.starts(x, shape))


def refitted(b, x):
    return b.fitted(x, Type(b.rng.choice([(), *b.shapes]), b.element))


def converted(b, x):
    return b.converted(x, b.element if x.type.element != b.element else _OTHER_ELEMENT[b.element])


def store(b, number):
    """Mostly the latest value that fits, as in a model that updates its state."""
    type = b.globals[number].results[0].type
    fitting = [value for value in b.visible if value.type == type]
    b.store(number, fitting[-1] if fitting and b.chance(0.6) else b.of_type(type))


#: These keep the type. Each has its weight.
CHANGES = {
    elementwise: 8,
    mixed_with_itself: 5,
    permuted: 2,
    updated: 5,
    edited: 4,
    swapped: 1,
    scattered: 3,
    selected: 2,
    multiplied: 1,
    through_another_shape: 1,
    opaque: 1.5,
    looped: 3,
    branched: 2,
}
STATEMENTS = CHANGES | {concatenated: 3, padded: 1, sliced: 2, refitted: 2, converted: 1}


def _drawn(b, table):
    return b.rng.choices(list(table), list(table.values()))[0]


def change(b, x):
    return _drawn(b, CHANGES)(b, x)


def statement(b):
    return b.offer(_drawn(b, STATEMENTS)(b, b.array()))
