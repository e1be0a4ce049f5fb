"""What the generator of stream programs knows while it writes one: names, scopes and a budget.

Every choice is a `randrange` whose smallest outcome is the simplest, so that Hypothesis shrinks
a failing program to a short one.
"""

from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

#: The i32 words of a whole resource. Only slices are shorter.
WORDS = 4


class Resource(NamedTuple):
    name: str
    lifetime: str = "*"
    words: int = WORDS

    @property
    def type(self):
        return f"!stream.resource<{self.lifetime}>"


class Callee(NamedTuple):
    """Takes fuel, a digest and `parameters` resources; returns a digest and `results` resources."""

    name: str
    parameters: int
    results: int


@dataclass
class Program:
    rng: object
    budget: int
    features: frozenset
    #: The text of finished functions and initializers.
    parts: list = field(default_factory=list)
    kernels: set = field(default_factory=set)
    variables: list = field(default_factory=list)
    weights: list = field(default_factory=list)
    finished: list = field(default_factory=list)
    #: Functions whose body is being written. To call one of them is to recurse.
    unfinished: list = field(default_factory=list)


class Function:
    """The body of one function.

    `digest` is an i32 that sums up all that the host has read so far. It is threaded through
    every region, branch and call to the results, and decides conditions and dynamic ranges.
    """

    def __init__(self, program, digest, fuel=None):
        self.program = program
        self.digest = digest
        self.fuel = fuel
        self.resources = []
        #: Resources that are not chosen again, so that their latest use was the last.
        self.retired = set()
        #: For the entry function: its buffer view arguments, and whether each is consumed.
        self.views = None
        self.exports = []
        self.regions = self.loops = self.nesting = 0
        self._constants = {}
        self._lines = []
        self._names = 0

    def below(self, limit):
        return self.program.rng.randrange(limit) if limit > 1 else 0

    def one_in(self, count):
        return self.below(count) == count - 1

    def choose(self, options):
        return options[self.below(len(options))]

    def has(self, feature):
        return feature in self.program.features

    def name(self, stem, sigil="%"):
        self._names += 1
        return f"{sigil}{stem}{self._names}"

    def line(self, text):
        self._lines.append("  " * (self.regions + (not text.startswith("^"))) + text)

    def emit(self, stem, text):
        name = self.name(stem)
        self.line(f"{name} = {text}")
        return name

    def index(self, value):
        self._constants[f"%c{value}"] = f"{value} : index"
        return f"%c{value}"

    def i32(self, value):
        self._constants[f"%i{value}"] = f"{value} : i32"
        return f"%i{value}"

    def size(self, resource):
        return self.index(4 * resource.words)

    def sized(self, resource):
        return f"{resource.type}{{{self.size(resource)}}}"

    def scalar(self):
        """An i32 to write. Constants differ from each other, so that a misplaced one shows."""
        return self.digest if self.one_in(3) else self.i32(10 + len(self._lines))

    def number_below(self, limit):
        """An index below `limit` that depends on the data."""
        shifted = self.emit("n", f"arith.shrui {self.digest}, {self.i32(self.below(8))} : i32")
        rest = self.emit("n", f"arith.remui {shifted}, {self.i32(limit)} : i32")
        return self.emit("n", f"arith.index_cast {rest} : i32 to index")

    def condition(self):
        return self.emit("if", f"arith.cmpi eq, {self.number_below(2)}, {self.index(0)} : index")

    def absorb(self, word):
        scaled = self.emit("h", f"arith.muli {self.digest}, {self.i32(31)} : i32")
        self.digest = self.emit("h", f"arith.addi {scaled}, {word} : i32")

    def keep(self, resource):
        self.resources.append(resource)
        return resource

    def live(self):
        return [resource for resource in self.resources if resource not in self.retired]

    def use_up(self, resource):
        """Usually make this the last use of `resource`. Otherwise a conflict may follow."""
        if not self.one_in(3):
            self.retired.add(resource)
        return resource

    @contextmanager
    def scope(self, region, loop=False):
        """Forget afterwards what was defined inside: it does not dominate what follows."""
        outer = self.digest, list(self.resources), list(self.exports)
        self.regions += region
        self.loops += loop
        self.nesting += 1
        yield
        self.regions -= region
        self.loops -= loop
        self.nesting -= 1
        self.digest, self.resources, self.exports = outer

    def text(self, head):
        constants = [f"  {name} = arith.constant {text}" for name, text in self._constants.items()]
        return "\n".join([f"{head} {{", *constants, *self._lines, "}"])
