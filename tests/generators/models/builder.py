"""Writes ops into nested blocks, and finds or makes operands of a wanted type."""

from itertools import count
from math import prod

from tests.generators.models.program import Block, Op, Type, Value

SCALAR = Type(())


def resized(shape, axis, size):
    return (*shape[:axis], size, *shape[axis + 1 :])


class Builder:
    def __init__(self, rng, dialect, scale):
        self.rng, self.dialect = rng, dialect
        n, m = (scale * size for size in rng.sample((2, 3, 4, 5), 2))
        #: Few shapes, and most of them square, so that values meet their own transposes.
        self.shapes = [(n, n), (n, n), (n, m), (n * 2,), (2, n, n)]
        #: IREE cannot import a mutated argument of PyTorch that holds integers.
        self.element = "f32" if dialect == "torch" else "i32"
        self.arguments, self.globals, self.ops = [], {}, []
        #: The values on offer as operands, oldest first.
        self.visible = []
        self.depth = 0
        self._numbers = count()

    def chance(self, probability):
        return self.rng.random() < probability

    def value(self, type):
        return Value(next(self._numbers), type)

    def emit(self, kind, type, *operands, **attributes):
        result = self.value(type)
        self.ops.append(Op(kind, (result,), operands, attributes))
        return result

    def like(self, model, kind, *operands, shape=None, **attributes):
        """An op whose result has the elements of `model`, and its shape unless one is given."""
        type = Type(model.shape if shape is None else tuple(shape), model.type.element)
        return self.emit(kind, type, *operands, **attributes)

    def block(self, types, write):
        """The block that `write` fills, given its arguments. It returns what the block yields."""
        outer = self.ops, self.visible
        arguments = tuple(map(self.value, types))
        self.ops, self.visible = [], [*self.visible, *arguments]
        self.depth += 1
        yields = tuple(write(*arguments))
        block = Block(arguments, tuple(self.ops), yields)
        self.depth -= 1
        self.ops, self.visible = outer
        return block

    def offer(self, value):
        self.visible.append(value)
        return value

    def argument(self, type):
        self.arguments.append(self.value(type))
        self.visible.insert(0, self.arguments[-1])
        return self.arguments[-1]

    def constant(self, type, *elements):
        """The elements repeat to fill the shape."""
        return self.emit("constant", type, elements=elements or self.elements())

    def elements(self):
        return tuple(self.rng.sample(range(-9, 10), self.rng.choice((1, 1, 7))))

    def load(self, type):
        fitting = [number for number, op in self.globals.items() if op.results[0].type == type]
        if not fitting or self.chance(0.3):
            fitting = [len(self.globals)]
            first = Op("constant", (self.value(type),), (), {"elements": self.elements()})
            self.globals[fitting[0]] = first
        return self.emit("load", type, number=self.rng.choice(fitting))

    def store(self, number, value):
        self.ops.append(Op("store", (), (value,), {"number": number}))

    def array(self):
        """A visible value with a shape, and more often than not a recent one."""
        arrays = [value for value in self.visible if value.shape]
        return self.rng.choice(arrays[-2:] if self.chance(0.6) else arrays)

    def of_type(self, type):
        fitting = [value for value in self.visible if value.type == type]
        if fitting and self.chance(0.7):
            return self.rng.choice(fitting)
        if self.chance(0.6):
            return self.fitted(self.array(), type)
        return self.argument(type) if self.chance(0.7) else self.constant(type)

    def fitted(self, x, type):
        """A value of `type` that depends on `x`."""
        if len(x.shape) >= len(type.shape) and self.chance(0.8):
            shape = (1,) * (len(x.shape) - len(type.shape)) + type.shape
            if all(part <= whole for part, whole in zip(shape, x.shape, strict=True)):
                x = self.cut(x, shape, self.starts(x, shape))
        if prod(x.shape) == prod(type.shape):
            x = self.reshaped(x, type.shape)
        else:
            kept = len(x.shape) > 1 and x.shape[-1:] == type.shape[-1:]
            axes = tuple(range(len(x.shape) - kept))
            x = self.like(x, "sum", x, shape=x.shape[len(axes) :], axes=axes)
            if new_axes := tuple(range(len(type.shape) - kept)):
                x = self.like(x, "broadcast", x, shape=type.shape, new_axes=new_axes)
        return self.converted(x, type.element)

    def converted(self, x, element):
        return x if x.type.element == element else self.emit("convert", Type(x.shape, element), x)

    def reshaped(self, x, shape):
        return x if x.shape == shape else self.like(x, "reshape", x, shape=shape)

    def scalar(self):
        """A number that is known only at run time: an argument, a counter or an element."""
        scalars = [value for value in self.visible if value.type == SCALAR]
        if self.chance(0.25):
            x = self.array()
            one = (1,) * len(x.shape)
            x = self.reshaped(self.cut(x, one, [self.rng.randrange(n) for n in x.shape]), ())
            return self.converted(x, "i32")
        return self.rng.choice(scalars[-2:]) if scalars else self.argument(SCALAR)

    def below(self, x, limit):
        """The elements of `x`, brought into the range from 0 up to `limit`."""
        x = self.like(x, "and", x, self.constant(x.type, 1023))
        return self.like(x, "remainder", x, self.constant(x.type, limit))

    def truth(self):
        x = self.below(self.scalar(), 3)
        return self.emit("less", Type((), "i1"), x, self.constant(SCALAR, self.rng.choice((1, 2))))

    def part_shape(self, x):
        """Mostly whole rows, which lie in one range of bytes."""
        shape = x.shape
        axes = range(len(shape))
        for axis in [0] if self.chance(0.6) else self.rng.sample(axes, self.rng.choice(axes) + 1):
            shape = resized(shape, axis, self.rng.randint(1, max(shape[axis] - 1, 1)))
        return shape

    def starts(self, x, shape):
        """Where a part of `x` begins. PyTorch's exports have no slices at computed places."""
        dynamic = self.dialect == "stablehlo" and self.chance(0.35)
        choices = [whole - part + 1 for whole, part in zip(x.shape, shape, strict=True)]
        return [
            self.below(self.scalar(), n) if dynamic and n > 1 else self.rng.randrange(n)
            for n in choices
        ]

    def cut(self, x, shape, starts):
        dynamic, static = _split(starts)
        return self.like(x, "slice", x, *dynamic, shape=shape, starts=static)

    def paste(self, x, part, starts):
        dynamic, static = _split(starts)
        return self.like(x, "update", x, part, *dynamic, starts=static)


def _split(starts):
    dynamic = [start for start in starts if isinstance(start, Value)]
    return dynamic, tuple(None if isinstance(start, Value) else start for start in starts)
