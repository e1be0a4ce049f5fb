"""Whether a stream program still is what it was, once its copies are erased.

The checker shows that a program reads in place what it would read by value. By value a copy is the
identity, so the program is right if each op that is left gets the same contents as before.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.linear import Linear, Sums
from lastuse.ir.module import Module
from lastuse.ir.ops import BUILT_IN
from lastuse.ir.ops.record import Effect

_IMPORT, _COPY = "stream.tensor.import", "stream.async.copy"
#: Each result of these holds what the operand at its position holds.
_IDENTITIES = frozenset(
    {stream.CAST, stream.CLONE, stream.TRANSFER, "stream.timepoint.await"}
    | {"stream.async.barrier", "stream.timepoint.barrier"}
)
#: These make their result of no buffer, so that an equal op makes an equal one.
_MAKERS = frozenset({"stream.async.alloca", "stream.async.splat"})
_BLIND = frozenset(name for name, record in BUILT_IN.items() if record.blind)
_ORDER = Effect.CALLS | Effect.READS_GLOBAL | Effect.WRITES_GLOBAL
_ORDERED = frozenset(name for name, record in BUILT_IN.items() if record.effects & _ORDER)
_FOLLOWED = 64
_kind_of = attrgetter("type.kind")

#: From where to where in a buffer. None is all of it.
_Span = tuple[Linear, Linear] | None


class _Use(NamedTuple):
    value: Value
    span: _Span


class _Record(NamedTuple):
    name: str
    operands: Sequence[Value]
    #: The resources that the op takes, in order.
    uses: Sequence[_Use]
    ties: dict[int, int]


class Snapshot:
    """What each op of a stream program takes. The passes edit ops, which keep their identity."""

    def __init__(self, module: Module) -> None:
        self.ops = list(module.root.walk(func.EXECUTABLES))
        self.known, self.sums = set(self.ops), Sums(self.ops)
        self.records = {op: self._record(op) for op in self.ops if _has_resources(op)}
        self._owners = {v: op for op in self.records for v in op.results}
        imports = ((op, stream.named_import(op)) for op in self.records)
        self._named = {op: imported.operands[0] for op, imported in imports if imported}
        self._same: dict[Value, Value] = {}
        #: The calls, loads and stores of each block, in order.
        self.effects: dict[Block, list[Operation]] = {}
        for op in self.ops:
            if op in self.records:
                self._same.update(_identities(op))
            if op.parent and op.name in _ORDERED:
                self.effects.setdefault(op.parent, []).append(op)

    def _record(self, op: Operation) -> _Record:
        spans = _spans(op, self.sums)
        indices = [at for at, value in enumerate(op.operands) if value.type.kind == "resource"]
        uses = [_Use(op.operands[at], spans.get(at)) for at in indices]
        ties = {result: indices.index(at) for result, at in stream.ties(op).items()}
        return _Record(op.name, tuple(op.operands), uses, ties)

    def origin(self, value: Value) -> Value:
        """`value` with its copies erased."""
        if value not in self._same:
            return value
        way: list[Value] = []
        while value in self._same and len(way) <= len(self._same):
            way.append(value)
            value = self._same[value]
        self._same.update(dict.fromkeys(way, value))
        return value

    def match_views(self, before: "Snapshot") -> None:
        """A pass may repeat a subview. Take each new one for the old one of the same range."""

        def key(snapshot: Snapshot, op: Operation) -> Hashable:
            source, *scalars = snapshot.records[op].operands
            source = before.origin(snapshot.origin(source))
            return first.get(source, source), *scalars

        views: dict[Hashable, Value] = {}
        first: dict[Value, Value] = {}
        for op, record in before.records.items():
            if record.name == stream.SUBVIEW:
                first[op.result] = views.setdefault(key(before, op), op.result)
        before._same.update((view, same) for view, same in first.items() if view is not same)
        for op in self.records:
            if op.name == stream.SUBVIEW and op not in before.known and key(self, op) in views:
                self._same[op.result] = views[key(self, op)]

    def sources(self, use: _Use, *, replaced: bool = False) -> Iterator[tuple[Hashable, _Span]]:
        """Ever earlier places with the contents of `use`.

        If the span is `replaced`, it is the rest of the buffer whose contents matter.
        """
        value, span = use
        while True:
            value = self.origin(value)
            op = self._owners.get(value)
            record = self.records[op] if op else None
            yield _identity(value, record), span
            if record is None or not record.uses:
                return
            if record.name == stream.SLICE and not replaced:
                value, span = record.uses[0].value, _within(span, record.uses[0].span)
            elif value.index in record.ties and self._misses(record, span, replaced):
                value = record.uses[record.ties[value.index]].value
            else:
                return

    def _misses(self, write: _Record, span: _Span, replaced: bool) -> bool:
        written = [write.uses[at].span for at in write.ties.values()]
        if span is None or None in written:
            return False
        if replaced:
            return all(e and _at_most(span[0], e[0]) and _at_most(e[1], span[1]) for e in written)
        return all(e and (_at_most(e[1], span[0]) or _at_most(span[1], e[0])) for e in written)

    def named_writes(self) -> Iterator[tuple[Operation, Value, Value]]:
        """Each write to storage that the caller named, with what it writes and the handle."""
        for op, handle in self._named.items():
            yield op, self.origin(self.records[op].uses[1].value), handle


def changed_ops(before: Snapshot, module: Module, *, keeps_order: bool) -> list[Operation]:
    """The ops of `module` that may not do what they did."""
    after = Snapshot(module)
    after.match_views(before)
    changed = [
        op for op in after.records if not _is_plumbing(op) and not _is_kept(op, before, after)
    ]
    for op, record in before.records.items():
        if op.name in control.BRANCHES and op.parent:
            pairs = zip(record.uses, _passed(op, before), strict=False)
            if not all(_have_same_contents(before, a, after, _Use(b, None)) for a, b in pairs):
                changed.append(op)
    for block, ops in before.effects.items() if keeps_order else ():
        now = after.effects.get(block, [])
        if now != ops:
            changed += islice((b for a, b in zip(ops, now, strict=False) if a is not b), 1)
    return changed


def _is_plumbing(op: Operation) -> bool:
    """Ops that the passes add at will. What they give is judged where it is used."""
    if op.name in _IDENTITIES or op.name in _MAKERS or op.name in stream.REGIONS:
        return True
    is_view = op.name in (stream.SUBVIEW, "stream.resource.size", "stream.yield")
    return is_view or op.name in control.BRANCHES


def _passed(branch: Operation, before: Snapshot) -> list[Value]:
    """What `branch` passes on, also by way of the blocks that were put on its edges."""
    found: list[Value] = []
    for block, (start, targets) in control.branch_transfers(branch):
        is_new = block.terminator not in before.known
        found += block.terminator.operands if is_new else branch.operands[start:][: len(targets)]
    return [value for value in found if value.type.kind == "resource"]


def _is_kept(op: Operation, before: Snapshot, after: Snapshot) -> bool:
    old, new = before.records.get(op), after.records[op]
    if old is None or len(old.uses) != len(new.uses):
        return False
    for position, (was, now) in enumerate(zip(old.uses, new.uses, strict=True)):
        is_tied = position in old.ties.values()
        if is_tied and old.name in _BLIND and was.span is None:
            continue
        replaced = is_tied and old.name in _BLIND
        if is_tied and not replaced:
            was, now = _Use(was.value, None), _Use(now.value, None)
        if not _have_same_contents(before, was, after, now, replaced):
            return False
    return True


def _have_same_contents(
    before: Snapshot, was: _Use, after: Snapshot, now: _Use, replaced: bool = False
) -> bool:
    value = after.origin(now.value)
    if before.origin(was.value) is before.origin(value) and was.span == now.span:
        return True
    # A value that was there before is what it was then: its own op is judged by itself.
    earlier = set(islice(before.sources(was, replaced=replaced), _FOLLOWED))
    if value.producer and value.producer not in before.records:
        return not earlier.isdisjoint(islice(after.sources(now, replaced=replaced), 1))
    places = before.sources(_Use(value, now.span), replaced=replaced)
    return not earlier.isdisjoint(islice(places, _FOLLOWED))


def _has_resources(op: Operation) -> bool:
    return "resource" in map(_kind_of, op.operands + op.results)


def _identities(op: Operation) -> Iterator[tuple[Value, Value]]:
    """Values that `op` defines, each with another that holds the same."""
    if op.name in stream.REGIONS:
        yield from zip(op.body.arguments, op.operands, strict=False)
        pairs = zip(op.results, op.body.terminator.operands, strict=False)
        yield from (pair for pair in pairs if pair[0].type.kind == "resource")
    elif op.name in _IDENTITIES or (op.name == stream.SLICE and stream.is_whole_slice(op)):
        pairs = zip(op.results, op.operands, strict=False)
        yield from (pair for pair in pairs if pair[0].type.kind == "resource")
    elif op.name == stream.UPDATE and (stream.replaces_all(op) or stream.named_import(op)):
        yield op.result, op.operands[4]


def _identity(value: Value, record: _Record | None) -> Hashable:
    """Equal for values that are made in the same way of no buffer."""
    if record is None or not (record.name in _MAKERS or record.name == _IMPORT):
        return value
    numbers = (constant_integer(each) for each in record.operands)
    return record.name, *(
        v if n is None else n for v, n in zip(record.operands, numbers, strict=True)
    )


def _spans(op: Operation, sums: Sums) -> dict[int, _Span]:
    if op.name == "stream.async.load" and (size := op.result.type.byte_size):
        return {0: (sums.of(op.operands[2]), sums.of(op.operands[2]).shifted(size))}
    if op.name == "stream.async.store" and (size := op.operands[3].type.byte_size):
        return {0: (sums.of(op.operands[2]), sums.of(op.operands[2]).shifted(size))}
    found: dict[int, _Span] = {
        index: (sums.of(low), sums.of(high)) for index, (low, high) in stream.ranges(op).items()
    }
    if op.name == stream.UPDATE:
        found[4] = Linear(), sums.of(op.operands[5])
        found[0] = None if stream.replaces_all(op) else found[0]
    return found


def _within(span: _Span, outer: _Span) -> _Span:
    if span is None or outer is None:
        return outer or span
    return outer[0].plus(span[0]), outer[0].plus(span[1])


def _at_most(first: Linear, second: Linear) -> bool:
    return first.terms == second.terms and first.constant <= second.constant
