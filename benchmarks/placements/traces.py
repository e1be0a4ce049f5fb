"""Walks every path of a program that was written in shorthand, and notes what buffers undergo."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.module import Module

#: A place where a copy could stand: an operand of a write or an edge, or the result of a load.
Site = tuple[Operation, int]
#: The place in its trace of the event that gave a buffer this name.
Name = int

# A loop or a recursion goes on at most this often in a row.
_REPEATS = 3


class Event(NamedTuple):
    #: new, borrow, read, write, copy or pass. The last three make the next name from `source`.
    kind: str
    source: Name = -1
    site: Site | None = None


class Trace(NamedTuple):
    #: The argument of @main that takes this path, and its chance if each choice is a fair one.
    path: int
    chance: float
    events: list[Event]


def entries(module: Module) -> list[Iterator[Trace]]:
    """For each program of the module, a trace of each of its paths."""
    functions: dict[str, Operation] = {}
    found, initializers = [], []
    for op in module.root.body:
        if op.name == func.INITIALIZER:
            initializers.append(op)
        elif op.name in func.FUNCTIONS:
            functions[func.function_name(op)] = op
            if func.is_public(op):
                # What one call leaves in a global, the next may overwrite.
                found.append(_traces([*initializers, op, op] if initializers else [op], functions))
                initializers = []
    return found


def _traces(starts: list[Operation], functions: dict[str, Operation]) -> Iterator[Trace]:
    pending: list[tuple[int, ...]] = [()]
    while pending:
        walk = _Walk(functions, pending.pop())
        for start in starts:
            walk.region(start.body, [], {})
        path, scale, chance = 0, 1, 1.0
        for place, (choice, options, open_options) in enumerate(walk.made):
            path, scale, chance = path + scale * choice, scale * options, chance / open_options
            if place >= len(walk.given):
                earlier = tuple(made[0] for made in walk.made[:place])
                pending += [(*earlier, other) for other in range(1, open_options)]
        yield Trace(path, chance, walk.events)


class _Walk:
    """One run, which makes the choices that it is given and then the first of each."""

    def __init__(self, functions: dict[str, Operation], given: tuple[int, ...]) -> None:
        self.functions, self.given = functions, given
        self.made: list[tuple[int, int, int]] = []
        self.events: list[Event] = []
        self.variables: dict[str | None, Name] = {}
        self.streaks: Counter[Operation] = Counter()

    def choose(self, op: Operation, options: int) -> int:
        place = len(self.made)
        choice = self.given[place] if place < len(self.given) else 0
        self.made.append((choice, options, 1 if self.streaks[op] >= _REPEATS else options))
        self.streaks[op] = self.streaks[op] + 1 if choice and options == 2 else 0
        return choice

    def note(self, kind: str, source: Name = -1, site: Site | None = None) -> Name:
        self.events.append(Event(kind, source, site))
        return len(self.events) - 1

    def passed(self, op: Operation, names: dict[Value, int], indices: range) -> list[Name]:
        buffers = (index for index in indices if op.operands[index].type.kind == "resource")
        return [self.note("pass", names[op.operands[index]], (op, index)) for index in buffers]

    def region(
        self, block: Block, arguments: Sequence[Name], names: dict[Value, int]
    ) -> tuple[Operation, list[Name]]:
        """Returns the terminator by which the region is left, and the buffers that it passes."""
        while True:
            names.update(zip(_buffers(block.arguments), arguments, strict=True))
            *ops, last = block
            for op in ops:
                names.update(zip(op.results, self.step(op, names), strict=False))
            if not last.successors:
                return last, self.passed(last, names, range(len(last.operands)))
            lane = 0 if last.name == "cf.br" else 1 - names[last.operands[0]]
            block, (start, targets) = list(control.branch_transfers(last))[lane]
            arguments = self.passed(last, names, range(start, start + len(targets)))

    def step(self, op: Operation, names: dict[Value, int]) -> Sequence[int]:
        source = names.get(op.operands[0], -1) if op.operands else -1
        everything = range(len(op.operands))
        match op.name:
            case "stream.async.splat":
                return [self.note("new")]
            case "stream.async.constant" | "stream.tensor.import":
                return [self.note("borrow")]
            case "stream.async.fill" | "stream.async.dispatch":
                return [self.note("write", source, (op, 0))]
            case stream.CLONE:
                return [self.note("copy", source)]
            case stream.CAST:
                return [source]
            case stream.TRANSFER:
                self.note("read", source)
            case "util.global.load" if _buffers(op.results):
                return [self.note("pass", self.variables[op.attr_text("global")], (op, -1))]
            case "util.global.store" if _buffers(op.operands):
                self.variables[op.attr_text("global")] = self.note("pass", source, (op, 0))
            case "arith.select":
                return [self.passed(op, names, everything)[1 - source]]
            case "scf.if" if blocks := op.regions[1 - source].blocks:
                return self.region(blocks[0], [], names)[1]
            case "scf.for":
                carried = self.passed(op, names, everything)
                for _ in range(names[op.operands[1]]):
                    carried = self.region(op.body, carried, names)[1]
                return carried
            case "scf.while":
                carried = self.passed(op, names, everything)
                while True:
                    condition, carried = self.region(op.regions[0].blocks[0], carried, names)
                    if not names[condition.operands[0]]:
                        return carried
                    carried = self.region(op.regions[1].blocks[0], carried, names)[1]
            case "util.call":
                callee = op.attr("callee").path[-1]
                if callee in ("flip", "trips"):
                    return [self.choose(op, 2 if callee == "flip" else 4)]
                if callee not in ("pin", "digest"):
                    arguments = self.passed(op, names, everything)
                    return self.region(self.functions[callee].body, arguments, {})[1]
        return []


def _buffers(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if value.type.kind == "resource"]
