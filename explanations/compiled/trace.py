"""Walks through a call of a scheduled module, and notes when each piece of memory is in use.

It knows sizes and offsets, and no contents. So it takes each loop twice, and every branch.
"""

import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lastuse.compiler.traffic import ALLOCATIONS, COPY
from lastuse.explanations.findings.memory import BufferKind
from lastuse.ir.core import Block, Operation, Region, Value
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.module import Module
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.types import shaped_type

#: Deeper loops are taken once, which bounds the length of a trace.
_DEEPEST_REPEATED = 4
_ARITHMETIC: dict[str, Callable[..., int | None]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divsi": lambda a, b: a // b if a >= 0 < b else None,
    "arith.ceildivsi": lambda a, b: -(-a // b) if b > 0 else None,
    "arith.maxsi": max,
    "arith.minsi": min,
    "arith.index_cast": int,
    "arith.index_castui": int,
    "util.align": lambda value, unit: -(-value // unit) * unit,
}
# Sizes and offsets are not negative.
_ARITHMETIC |= {f"{name[:-2]}ui": it for name, it in _ARITHMETIC.items() if name.endswith("si")}
_HANDING_ON = frozenset({stream.AWAIT, "util.assume.int", "util.optimization_barrier"})
_ORDINAL = "dispatch.workload.ordinal"
_STORE = "dispatch.tensor.store"
_LOADED_WEIGHTS = ("stream.resource.try_map", "stream.cmd.parameter.load", "stream.parameter.load")


@dataclass(eq=False)
class Span:
    """Bytes that are needed from the step `first` to the step `last`."""

    size: int | None
    first: int
    last: int
    #: Whether the call ends with the caller or a global holding it.
    fate: BufferKind = "scratch"
    #: The position of the argument, or those of the results or the names of the globals in it.
    labels: tuple[int | str, ...] = ()


@dataclass(eq=False)
class Piece(Span):
    """An array within an allocation."""

    offset: int = 0


@dataclass(eq=False)
class Storage(Span):
    """An allocation."""

    #: What makes it during the call. None if it is there before.
    op: Operation | None = None
    pieces: list[Piece] = field(default_factory=list)
    #: Disjoint ranges, each with the piece that wrote it last.
    contents: list[tuple[int, int, Piece]] = field(default_factory=list)

    def write(self, start: int, end: int, step: int) -> None:
        self.pieces.append(piece := Piece(end - start, step, step, offset=start))
        before = [(low, min(high, start), it) for low, high, it in self.contents if low < start]
        after = [(max(low, end), high, it) for low, high, it in self.contents if high > end]
        self.contents = [*before, (start, end, piece), *after]

    def read(self, start: int, end: int, step: int) -> list[Piece]:
        found = {it: None for low, high, it in self.contents if low < end and start < high}
        whole = next((it for it in found if (it.offset, it.size) == (start, end - start)), None)
        if whole and len(found) > 1:
            # The others were updates of this one.
            self.pieces = [it for it in self.pieces if it is whole or it not in found]
            self.contents = [it for it in self.contents if it[2] not in found]
            self.contents.append((start, end, whole))
            found = {whole: None}
        for piece in found:
            piece.last = step
        return list(found)


class View(NamedTuple):
    storage: Storage
    offset: int | None = 0
    length: int | None = None


class Handle(NamedTuple):
    """An argument of the entry function."""

    position: int
    shape: Sequence[int] | None


class Trace:
    """A call of `function`, on arguments that have `shapes` if those are known.

    `unread` gives the bindings of a dispatch that it may read, but that hold nothing yet. The
    globals in `varying` hold numbers that differ from call to call.
    """

    def __init__(
        self,
        module: Module,
        function: Operation,
        shapes: Sequence[Sequence[int]] | None,
        unread: Callable[[Operation], Collection[int]],
        varying: Collection[str] = (),
    ) -> None:
        #: The commands, between a None for the start of the call and one for its end.
        self.steps: list[Operation | None] = [None]
        self.storages: list[Storage] = []
        #: Of each copy and allocation. None if it is not known, or not always the same.
        self.sizes: dict[Operation, int | None] = {}
        #: The numbers that each dispatch is given, as far as they are known and always the same.
        self.uniforms: dict[Operation, list[int | None]] = {}
        #: The ops that it could not follow.
        self.lost: list[Operation] = []
        self._unread, self._symbols = unread, SymbolTables()
        self._known: dict[Value, Any] = {}
        self._globals: dict[str, Any] = {}
        self._imported: dict[int, Storage] = {}
        self._calls: list[Operation] = []
        self._depth = 0
        self._start_up(module)
        self._globals |= dict.fromkeys(varying)
        numbers = {name: it for name, it in self._globals.items() if isinstance(it, int)}
        count = len(function.body.arguments)
        given = [*(shapes or ()), *[None] * count]
        self._end(self._region(function.regions[0], [Handle(at, given[at]) for at in range(count)]))
        #: The globals whose numbers the call has changed.
        self.changed = {name for name, it in numbers.items() if self._globals[name] != it}

    def _start_up(self, module: Module) -> None:
        for op in module.root.body:
            if op.name == func.INITIALIZER:
                self._region(op.regions[0], [])
        held: dict[Storage, Storage] = {}
        for name, view in self._globals.items():
            if isinstance(view, View):
                kept = held.setdefault(view.storage, Storage(view.storage.size, 0, 0))
                kept.labels += (name,)
                kept.fate = "constant" if view.storage.fate == "constant" else "state"
                self._globals[name] = view._replace(storage=kept)
        self.steps, self.storages = [None], list(held.values())

    def _end(self, results: Sequence[Any]) -> None:
        self.steps.append(None)
        for storage in self._imported.values():
            storage.last = self._now
        kept: list[tuple[Any, BufferKind, int | str]]
        kept = [(view, "state", name) for name, view in self._globals.items()]
        kept += [(view, "result", at) for at, view in enumerate(results)]
        for view, fate, label in kept:
            if isinstance(view, View):
                pieces = self._access(view, 0, view.length)
                for span in (view.storage, *pieces) if view.storage.op else ():
                    span.labels = (*(span.labels if span.fate == fate else ()), label)
                    span.fate = fate

    @property
    def _now(self) -> int:
        return len(self.steps) - 1

    def _region(self, region: Region, arguments: Sequence[Any]) -> list[Any]:
        """Returns what it yields. Its blocks are taken once each, in the order of the text."""
        self._known.update(zip(region.blocks[0].arguments, arguments, strict=False))
        for block in region.blocks:
            self._block(block)
        ends = (it.last for it in reversed(region.blocks) if it.last and not it.last.successors)
        return next((self._operands(op) for op in ends), [])

    def _block(self, block: Block) -> None:
        for op in block:
            self._known.update(zip(op.results, self._run(op, self._operands(op)), strict=False))

    def _operands(self, op: Operation) -> list[Any]:
        return [self._known.get(value) for value in op.operands]

    def _run(self, op: Operation, given: list[Any]) -> Sequence[Any]:
        name = op.name
        if (numbers := _computed(op, given)) is not None:
            return numbers
        if name.startswith("stream."):
            return self._run_stream(op, given)
        if name in control.CHOICES:
            ways = [self._region(region, []) for region in op.regions if region.blocks]
            return [_costliest(each) for each in zip(*ways, strict=False)]
        if name in control.SEQUENTIAL_LOOPS:
            return self._loop(op, given)
        if name in func.CALLS:
            return self._call(op, given)
        if name == "arith.select":
            return [_costliest(given[1:])]
        if name == "util.global.load":
            return [self._globals.get(str(op.attr_text("global")))]
        if name == "util.global.store":
            self._store(op, given[0])
        elif name == "hal.buffer_view.dim" and isinstance(given[0], Handle) and given[0].shape:
            return given[0].shape[op.attr("index") :]
        elif name in control.BRANCHES:
            self.lost.append(op)
            for _, (start, targets) in control.branch_transfers(op):
                self._known.update(zip(targets, given[start:], strict=False))
        return []

    def _store(self, op: Operation, view: Any) -> None:
        name = str(op.attr_text("global"))
        if isinstance(replaced := self._globals.get(name), View):
            replaced.storage.last = max(replaced.storage.last, self._now)
        self._globals[name] = view

    def _loop(self, op: Operation, given: list[Any]) -> list[Any]:
        self._depth += 1
        rounds = 2 if self._depth <= _DEEPEST_REPEATED else 1
        carried = given if op.name == "scf.while" else given[len(given) - len(op.results) :]
        for _ in range(rounds):
            passed = [None, *carried]
            if op.name == "scf.while":
                passed = self._region(op.regions[0], carried)[1:]
            # A number that changes from one iteration to the next is not known in later ones.
            carried = list(map(_steady, carried, self._region(op.regions[-1], passed)))
        self._depth -= 1
        return self._region(op.regions[0], carried)[1:] if op.name == "scf.while" else carried

    def _call(self, op: Operation, given: list[Any]) -> list[Any]:
        callee = self._symbols.lookup(op, op.attr("callee"))
        if callee is None or not func.has_body(callee) or op in self._calls:
            self.lost.append(op)
            return []
        self._calls.append(op)
        results = self._region(callee.regions[0], given)
        self._calls.pop()
        return results

    def _run_stream(self, op: Operation, given: list[Any]) -> Sequence[Any]:
        name, first = op.name, given[0] if given else None
        if name in ALLOCATIONS:
            return [self._allocate(op, op.result, first)]
        if name in _LOADED_WEIGHTS:
            made = [it for it in op.results if it.type.kind == "resource"]
            views = map(self._allocate, [op] * len(made), made, _weight_sizes(op, given))
            return [None] * (op.results[0] not in made) + list(views)
        if name == stream.IMPORT and isinstance(first, Handle):
            if first.position not in self._imported:
                self.storages.append(Storage(given[-1], 0, 0, "argument", (first.position,)))
                self._imported[first.position] = self.storages[-1]
            return [View(self._imported[first.position], 0, given[-1])]
        if op.regions:
            self._region(op.regions[0], given)
        elif name.startswith("stream.cmd.") and (accesses := self._accesses(op, given)):
            self.steps.append(op)
            for access in sorted(accesses, key=lambda access: access[-1]):
                self._access(*access)
        elif isinstance(first, View):
            return self._use_on_host(op, first, given)
        return []

    def _use_on_host(self, op: Operation, view: View, given: list[Any]) -> list[Any]:
        if op.name == stream.SUBVIEW:
            return [View(view.storage, _sum(view.offset, given[2]), given[3])]
        if op.name in (stream.IMPORT, stream.EXPORT):
            return [view._replace(length=given[-1])]
        if op.name == "stream.resource.size":
            return [view.length]
        view.storage.last = max(view.storage.last, self._now)
        return []

    def _allocate(self, op: Operation, made: Value, size: Any) -> View:
        self._note_size(op, size)
        self.storages.append(storage := Storage(size, self._now + 1, self._now + 1, op=op))
        if stream.lifetime(made) == "constant":
            storage.fate = "constant"
        return View(storage, 0, size)

    def _note_size(self, op: Operation, size: int | None) -> None:
        self.sizes[op] = size if self.sizes.get(op, size) == size else None

    def _accesses(self, op: Operation, given: list[Any]) -> list[tuple[Any, Any, Any, bool]]:
        """Each resource of a command, with an offset, a length, and whether it is replaced."""
        if op.name == COPY:
            self._note_size(op, given[6])
            return [(given[0], given[2], given[6], False), (given[3], given[5], given[6], True)]
        if op.name == "stream.cmd.fill":
            return [(given[0], given[2], given[3], True)]
        if op.name == "stream.cmd.dispatch":
            _, numbers, views, _, offsets, lengths = (
                [self._known.get(value) for value in group] for group in op.segments()
            )
            self.uniforms[op] = list(map(_steady, self.uniforms.get(op, numbers), numbers))
            unread, modes = self._unread(op), op.attr("resource_accesses")
            replaced = (mode == _WRITE or at in unread for at, mode in enumerate(modes))
            return list(zip(views, offsets, lengths, replaced, strict=True))
        if op.name in ("stream.cmd.call", "stream.cmd.collective"):
            return [(view, None, None, False) for view in given if isinstance(view, View)]
        return []

    def _access(self, view: Any, offset: Any, length: Any, replaces: bool = False) -> list[Piece]:
        if not isinstance(view, View):
            return []
        storage, start = view.storage, _sum(view.offset, offset)
        storage.last = self._now
        if storage.op is None or storage.size is None:
            return []
        if start is None or length is None:
            start, length, replaces = 0, storage.size, False
        if replaces or not (found := storage.read(start, start + length, self._now)):
            storage.write(start, start + length, self._now)
            return storage.pieces[-1:]
        return found


#: `ResourceAccessBitfield` of a binding that is only written.
_WRITE = 2


def _computed(op: Operation, given: list[Any]) -> Sequence[Any] | None:
    """The results of an op that only works out numbers or hands its operands on."""
    if op.name == "arith.constant":
        return [constant_integer(op.result)]
    if op.name in _ARITHMETIC:
        return [_ARITHMETIC[op.name](*given) if all(type(it) is int for it in given) else None]
    return given if op.name in _HANDING_ON or op.name.endswith(_ORDINAL) else None


def stored_bytes(kernel: Operation, uniforms: Sequence[int | None]) -> int | None:
    """What the function of a kernel stores when it is given these numbers."""
    numbers = (it for it in kernel.body.arguments if it.type.text != "!stream.binding")
    known: dict[Value, Any] = dict(zip(numbers, uniforms, strict=False))
    sizes = []
    for op in kernel.walk():
        given = [known.get(value) for value in op.operands]
        known.update(zip(op.results, _computed(op, given) or (), strict=False))
        if op.name.endswith(_STORE):
            type, extents = op.operands[0].type, map(known.get, op.segments()[4])
            shape = [next(extents, None) if size is None else size for size in type.shape]
            sizes.append(shaped_type("tensor", shape, type.element).byte_size)
    return sum(filter(None, sizes)) if sizes and None not in sizes else None


def _weight_sizes(op: Operation, given: list[Any]) -> list[Any]:
    if op.name == _LOADED_WEIGHTS[0]:
        return given[-1:]
    sizes = [it for it, value in zip(given, op.operands, strict=True) if value.type.text == "index"]
    return sizes[-(len(op.results) - 1) :]


def _sum(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first + second


def _steady(before: Any, after: Any) -> Any:
    return after if not isinstance(after, int) or after == before else None


def _costliest(ways: Sequence[Any]) -> Any:
    """Of what the branches may give, the storage that was allocated last."""
    views = [way for way in ways if isinstance(way, View)]
    if views:
        return max(views, key=lambda view: view.storage.first)
    return ways[0] if len(set(ways)) == 1 else None
