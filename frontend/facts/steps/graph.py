"""Writes the checker's graph of stretches, steps and names."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import NamedTuple

from lastuse.frontend.facts.provider import Facts
from lastuse.ir.core import Operation, Value

ALL, SOME = "all", "some"
_RELATIONS = """
    allocates argument awaits axis defines delivers derives form group in_step joins jump launches
    moves op parameter passes promises replaces result timepoint undefined uses waits
"""
RELATIONS = tuple(f"step_{name}" for name in _RELATIONS.split())

#: Pairs of a name and the name that it becomes.
Moves = Iterable[tuple[int, int]]


class Step(NamedTuple):
    op: Operation
    #: Empty if the step is what `op` itself does. Otherwise a word for the part that it plays.
    role: str = ""


class Graph:
    """Steps go to the end of the open stretch. A variable is a name that jumps assign."""

    def __init__(self) -> None:
        self.rows: Facts = {name: [] for name in RELATIONS}
        #: By number. No step has the number 0.
        self.steps: dict[int, Step] = {}
        #: The value that a name was made for, if any.
        self.values: dict[int, Value] = {}
        self.stretch = self.step = 0
        self._name_numbers, stretch_numbers = count(), count()
        self._names: dict[Hashable, int] = {}
        self._stretches: dict[Hashable, int] = defaultdict(lambda: next(stretch_numbers))
        self._assigned: dict[int, int] = {}
        self._jumps: set[tuple[int, int]] = set()

    def state(self, relation: str, *row: int | str) -> None:
        self.rows[f"step_{relation}"].append(row)

    def name(self, key: Hashable) -> int:
        """The name that is known by `key`, wherever it is defined."""
        name = self._names.get(key)
        if name is None:
            name = self._names[key] = next(self._name_numbers)
            value = key[0] if type(key) is tuple else key
            if isinstance(value, Value):
                self.values[name] = value
        return name

    def stretch_of(self, key: Hashable) -> int:
        return self._stretches[key]

    def open(self, key: Hashable) -> None:
        self.stretch, self._assigned = self._stretches[key], {}

    def jump(self, key: Hashable, moves: Moves = ()) -> None:
        """The open stretch may be followed by that of `key`."""
        source, target = self.stretch, self._stretches[key]
        passes = [(name, variable) for variable, name in self._assigned.items()]
        moves = list(moves)
        if (source, target) in self._jumps:
            # Two jumps between the same stretches would mix up their names.
            between = self._stretches[object()]
            self._jump(source, between, passes)
            self._jump(between, target, moves)
        else:
            received = {name for _, name in moves}
            self._jump(source, target, [*(p for p in passes if p[1] not in received), *moves])

    def _jump(self, source: int, target: int, moves: Moves) -> None:
        self._jumps.add((source, target))
        self.state("jump", source, target)
        self.rows["step_passes"] += [(source, target, *move) for move in moves]

    def split(self) -> None:
        """Go on in a new stretch."""
        key = object()
        self.jump(key)
        self.open(key)

    def get(self, variable: int) -> int:
        return self._assigned.get(variable, variable)

    def assign(self, variable: int, name: int) -> None:
        self._assigned[variable] = name

    def begin(self, op: Operation, role: str = "") -> int:
        """Start a step, to which the following rows belong."""
        self.step = len(self.steps) + 1
        self.steps[self.step] = Step(op, role)
        self.rows["step_op"].append((self.step, op.id))
        return self.step

    def define(self, name: int | None = None) -> int:
        name = next(self._name_numbers) if name is None else name
        self.rows["step_defines"].append((self.stretch, self.step, name))
        return name

    def derive(self, source: int, name: int, area: str = ALL) -> None:
        self.rows["step_derives"].append((self.stretch, self.step, source, name, area))

    def use(self, name: int, deed: str, area: str = ALL, index: int = -1) -> None:
        self.rows["step_uses"].append((self.stretch, self.step, index, name, deed, area))

    def lend(self, op: Operation, name: int, role: str, deed: str = "keep") -> None:
        """From now on, someone else has the storage of `name`."""
        self.begin(op, role)
        self.use(name, deed)
