"""What the generator of tensor programs knows while it writes one: tensors, slices and scopes."""

from contextlib import contextmanager
from typing import NamedTuple

from tests.generators.stream_writer import Function

SHAPES = [(4,), (4,), (4,), (2, 2), (4, 2), (2, 4), (2,)]


class Tensor(NamedTuple):
    """`shape` is what it has at run time. Its type hides the extents of the `dynamic` axes."""

    name: str
    shape: tuple
    dynamic: frozenset = frozenset()

    @property
    def type(self):
        extents = ("?" if axis in self.dynamic else n for axis, n in enumerate(self.shape))
        return f"tensor<{''.join(f'{n}x' for n in extents)}i32>"

    @property
    def rank(self):
        return len(self.shape)

    def named(self, name):
        return self._replace(name=name)


class Window(NamedTuple):
    """The offsets, sizes and strides of a slice as text, and a nameless tensor of its type."""

    text: str
    part: Tensor


def listed(items):
    return ", ".join(map(str, items))


def names(tensors):
    return listed(tensor.name for tensor in tensors)


def types(tensors):
    return listed(tensor.type for tensor in tensors)


class TensorFunction(Function):
    def __init__(self, program, digest, fuel=None):
        super().__init__(program, digest, fuel)
        #: Results of `tensor.empty`, which may only be overwritten.
        self.blanks = []
        #: Induction variables, each with a number that it stays below.
        self.counters = []
        #: The innermost region may have several blocks.
        self.may_branch = True
        #: For the entry function: its tensor arguments.
        self.arguments = None
        #: For a callee: nameless tensors of the types that it returns.
        self.returns = None

    @contextmanager
    def scope(self, region, loop=False, blocks=False):
        outer = list(self.blanks), list(self.counters), self.may_branch
        self.may_branch = blocks or not region
        with super().scope(region, loop):
            yield
        self.blanks, self.counters, self.may_branch = outer

    def define(self, like, text):
        return like.named(self.emit("t", text))

    def sometimes(self, feature, one_in):
        return self.has(feature) and self.one_in(one_in)

    def some_type(self, shape=None):
        shape = self.choose(SHAPES) if shape is None else tuple(shape)
        axes = [axis for axis in range(len(shape)) if self.sometimes("dynamic_shapes", 5)]
        return Tensor("", shape, frozenset(axes))

    def opaque(self, number):
        """An index that is `number`, usually in a way that no folding sees."""
        if self.one_in(3):
            return self.index(number)
        quotient = self.emit("n", f"arith.divui {self.number_below(2)}, {self.index(2)} : index")
        return self.emit("n", f"arith.addi {quotient}, {self.index(number)} : index")

    def extents(self, like):
        return listed(self.opaque(like.shape[axis]) for axis in sorted(like.dynamic))

    def offset_below(self, limit):
        """A number, or the name of an index that varies."""
        counters = [name for name, end in self.counters if end <= limit]
        if counters and not self.one_in(3):
            return self.choose(counters)
        if limit > 1 and self.sometimes("dynamic_offsets", 4):
            return self.number_below(limit)
        return self.below(limit)

    def position(self, shape):
        offsets = [self.offset_below(extent) for extent in shape]
        return listed(self.index(at) if isinstance(at, int) else at for at in offsets)

    def window(self, whole, sizes=None):
        """A slice of `whole`. If `sizes` are given, it has just that shape."""
        offsets, stated, strides, shape, dynamic = [], [], [], [], set()
        for axis, extent in enumerate(whole.shape):
            size = sizes[axis] if sizes else min(self.choose([2, 2, 1, 3, extent]), extent)
            stride = 2 if 2 * size - 1 <= extent and self.sometimes("strides", 4) else 1
            offsets.append(self.offset_below(extent - (size - 1) * stride))
            strides.append(self.opaque(stride) if self.sometimes("dynamic_offsets", 12) else stride)
            if self.sometimes("dynamic_shapes", 6):
                dynamic.add(len(shape))
                stated.append(self.opaque(size))
            else:
                stated.append(size)
            if sizes or stated[-1] != 1 or not self.sometimes("rank_reduction", 2):
                shape.append(size)
        text = " ".join(f"[{listed(part)}]" for part in (offsets, stated, strides))
        return Window(text, Tensor("", tuple(shape), frozenset(dynamic)))

    def cast(self, tensor, like):
        if tensor.type == like.type:
            return tensor
        return self.define(like, f"tensor.cast {tensor.name} : {tensor.type} to {like.type}")

    def extract_slice(self, whole, window):
        text = f"{whole.name}{window.text} : {whole.type} to {window.part.type}"
        return self.define(window.part, f"tensor.extract_slice {text}")

    def insertion(self, part, whole, window):
        """What follows the name of an op that inserts a slice."""
        part = self.cast(part, window.part)
        return f"{part.name} into {whole.name}{window.text} : {part.type} into {whole.type}"

    def insert_slice(self, part, whole, window):
        return self.define(whole, f"tensor.insert_slice {self.insertion(part, whole, window)}")

    def mix(self, words):
        """An i32 that depends on each of `words` and on their order."""
        total = self.scalar()
        for word in words:
            scaled = self.emit("x", f"arith.muli {total}, {self.i32(3)} : i32")
            total = self.emit("x", f"arith.addi {scaled}, {word} : i32")
        return total

    def word(self, index):
        return self.emit("x", f"arith.index_cast {index} : index to i32")

    def element(self, tensor):
        position = self.position(tensor.shape)
        return self.emit("x", f"tensor.extract {tensor.name}[{position}] : {tensor.type}")
