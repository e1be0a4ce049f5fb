"""The one description of an op, from which the facts of every pass derive."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag

from lastuse.ir.core import Operation, Value

#: Indices, of which -1 is the last, or a function that gives them.
Operands = Sequence[int] | Callable[[Operation], Sequence[int]]
#: A constant, or a function that errs on the safe side.
Test = bool | Callable[[Operation], bool]

#: These have the meaning of values: a write gives a result, and the operand keeps its contents.
VALUE_KINDS = ("tensor", "resource")
#: These refer to memory that ops may change.
MEMORY_KINDS = ("memref", "resource", "binding")
STORAGE_KINDS = frozenset({*VALUE_KINDS, *MEMORY_KINDS})


class Effect(IntFlag):
    """Memory is what a memref, a stream resource or a dispatch binding refers to."""

    NONE = 0
    CONSTANT = 1 << 0
    TERMINATOR = 1 << 1
    #: It may stop the program, have undefined behaviour, or never finish.
    TRAPS = 1 << 2
    #: It runs its regions before it ends, so it also has the effects of the ops in them.
    REGIONS = 1 << 3
    ALLOCATES = 1 << 4
    READS = 1 << 5
    WRITES = 1 << 6
    FREES = 1 << 7
    READS_GLOBAL = 1 << 8
    WRITES_GLOBAL = 1 << 9
    #: It has the effects of its callee.
    CALLS = 1 << 10
    #: It prints, checks, waits or hands something to the world outside.
    OBSERVABLE = 1 << 11
    #: It defines a symbol, and is not run where it stands.
    DECLARES = 1 << 12
    UNMODELLED = 1 << 13


@dataclass(frozen=True, slots=True)
class Record:
    """`Record()` is a pure op that cannot trap, reads its operands and gives new results."""

    #: TRAPS, READS, WRITES and FREES follow from the other fields.
    effects: Effect = Effect.NONE
    traps: Test = False
    #: It orders accesses to memory with those of other threads.
    synchronises: bool = False

    # Storage.
    #: By default, all that it does not view, measure, free, replace or pass.
    reads: Operands | None = None
    #: A memref is written in place. Each tensor or resource gives a result, in the same order.
    writes: Operands = ()
    #: In place of `writes`, where the op itself says which operand gives which result.
    ties: Callable[[Operation], dict[int, int]] | None = None
    #: Of the written operands, those of which it writes every element and reads none.
    replaces: Operands = ()
    #: Whether it reads each element of one operand only to write the same element of another.
    in_step: Callable[[Operation, int, int], bool] | None = None
    #: Each gives a result that is its storage under another name, after the results of writes.
    views: Operands = ()
    #: Such a view is all of its source, with the same indices.
    keeps_indices: bool = False
    #: It takes only their shape or size.
    measures: Operands = ()
    #: Of a buffer view or a like handle it reads the shape or type, and never the storage.
    inspects: bool = False
    frees: Operands = ()
    #: The results in new storage, if they stand before those of writes or views.
    allocates: Sequence[int] = ()
    #: It hands its operands on to a region, a block, a callee, a global or its results.
    passes: bool = False
    #: It may read, write and keep all that it is given.
    keeps: bool = False
    #: Its result is a copy of all or part of operand 0.
    copies: bool = False
    #: Its result holds the contents of the operands that it reads.
    inserts: bool = False
    #: It is there to give storage of its own, so two such ops are never merged.
    scratch: bool = False
    #: Its result has one value throughout, or none. Running it again is cheaper than a copy.
    fills: bool = False

    # Shapes.
    #: The operand that has the shape of the result, unless a write says so.
    shaped_like: int | None = None
    #: Where the operands start that give the dynamic extents of the result.
    sized_from: int | None = None

    # Bufferization.
    #: True if it takes memrefs as well, or if `rewrite/bufferize` spells it. Else its name there.
    on_memrefs: bool | str = False
    #: The operands that must then be whole buffers with the identity layout.
    dense: Operands = ()
    #: Operand 0 must then be contiguous.
    contiguous: Test = False
    #: On memrefs it allocates its new results itself, and we free them.
    delivers: bool = False

    # Arithmetic.
    #: It maps scalars to scalars, and tensors or vectors element by element.
    elementwise: bool = False
    #: The backend can evaluate it on constants.
    folds: bool = False
    commutes: bool = False
    #: The constant that leaves the other operand as it is, on either side or only on the right.
    unit: float | None = None
    right_unit: float | None = None
    #: The constant that is also the result.
    absorbing: int | None = None
    #: A dispatch may compute it anew in place of capturing its result.
    cheap: bool = False

    # Streams.
    #: A device runs it, so an execution region can hold it.
    device_work: bool = False
    #: Its results depend on nothing but its operands and their contents.
    repeatable: bool = False
    #: The operand that gives the size of its result.
    size_at: int | None = None
    #: Each operand of which it touches only a range, with the operand where that starts.
    ranges: Sequence[tuple[int, int]] = ()
    #: It replaces the range that it writes, and does not read it.
    blind: bool = False
    #: It can read a range of a resource of any lifetime on its device.
    reads_ranges: bool = False
    #: How the host's op bears on device work: "check", "import", "read" or "signal".
    host_role: str = ""

    def read(self, op: Operation) -> list[int]:
        if self.keeps:
            return stored(op, everything)
        if self.reads is not None or self.passes:
            return stored(op, self.reads or ())
        found = stored(op, everything)
        for field in (self.views, self.measures, self.frees, self.replaces):
            if field and (others := set(stored(op, field))):
                found = [index for index in found if index not in others]
        return found

    def written(self, op: Operation) -> list[int]:
        if self.keeps:
            return stored(op, everything)
        return list(self.ties(op).values()) if self.ties else stored(op, self.writes)

    def claimed(self, op: Operation) -> list[int]:
        """The operands that `op` may overwrite, keep or hand on. The others are only read."""
        return stored(op, everything) if self.passes else self.written(op)

    def tied(self, op: Operation) -> dict[int, int]:
        """For each result that is made by overwriting an operand, that operand's index."""
        if self.ties:
            return self.ties(op)
        updated = self._updated(op) if self.writes and op.results else ()
        return dict(zip(self._reused(op), updated, strict=False)) if updated else {}

    def viewed(self, op: Operation) -> dict[int, int]:
        """For each result that is a view, the index of its source."""
        if not self.views:
            return {}
        results = self._reused(op)[len(self._updated(op)) if self.writes else 0 :]
        return dict(zip(results, stored(op, self.views), strict=False))

    def made(self, op: Operation) -> list[Value]:
        """The results that are neither written nor viewed operands."""
        old = self.tied(op) | self.viewed(op)
        return [v for v in op.results if v.type.kind in STORAGE_KINDS and v.index not in old]

    def _updated(self, op: Operation) -> list[int]:
        return [at for at in stored(op, self.writes) if op.operands[at].type.kind in VALUE_KINDS]

    def _reused(self, op: Operation) -> list[int]:
        new = self.allocates
        return [v.index for v in op.results if v.type.kind in STORAGE_KINDS and v.index not in new]


def stored(op: Operation, chosen: Operands) -> list[int]:
    """The indices, from 0, of those of the `chosen` operands that have storage."""
    if not chosen:
        return []
    operands, count, found = op.operands, len(op.operands), []
    # A comprehension would cost a frame, and few functions run more often than this.
    for index in chosen(op) if callable(chosen) else chosen:
        if -count <= index < count and operands[index].type.kind in STORAGE_KINDS:
            found.append(index % count)
    return found


def holds(test: Test, op: Operation) -> bool:
    return test(op) if callable(test) else test


def everything(op: Operation) -> range:
    return range(len(op.operands))


def dialect(prefix: str, table: Mapping[str, Record]) -> dict[str, Record]:
    """Each key of `table` lists the ops, without their prefix, that share its record."""
    return {f"{prefix}.{name}": record for names, record in table.items() for name in names.split()}


UNKNOWN = Record(Effect.UNMODELLED, keeps=True)
#: It does something outside, with whatever it is given.
OPAQUE = Record(Effect.OBSERVABLE, traps=True, keeps=True)
TERMINATOR = Record(Effect.TERMINATOR, passes=True)
DECLARATION = Record(Effect.DECLARES)
