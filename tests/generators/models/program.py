"""A function on arrays, in neither dialect. `oracle.py` defines what each kind of op means."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Type(NamedTuple):
    shape: tuple
    element: str = "i32"


class Value(NamedTuple):
    number: int
    type: Type

    @property
    def shape(self):
        return self.type.shape

    def __str__(self):
        return f"%v{self.number}"


@dataclass(frozen=True)
class Op:
    kind: str
    results: tuple
    operands: tuple
    attributes: dict = field(default_factory=dict)
    blocks: tuple = ()


@dataclass(frozen=True)
class Block:
    arguments: tuple
    ops: tuple
    yields: tuple

    def walk(self):
        for op in self.ops:
            yield op
            for block in op.blocks:
                yield from block.walk()

    def used(self):
        inner = (block.yields for op in self.walk() for block in op.blocks)
        return set(self.yields).union(*inner, *(op.operands for op in self.walk()))


@dataclass(frozen=True)
class Program:
    name: str
    dialect: str
    body: Block
    #: The first contents of each mutable global, as a `constant` op, by number.
    globals: dict
    #: Arguments with `jax.buffer_donor`.
    donors: frozenset
    #: Arguments that the option `donate` gives away. A module has one such program at most.
    donated: frozenset
    #: For an argument with `tf.aliasing_output`, the position of the result that it must hold.
    aliases: dict
    #: For an argument that PyTorch mutates, the value that it must hold.
    mutations: dict

    def gives_away(self, argument):
        return argument in self.donors or argument in self.donated or argument in self.aliases
