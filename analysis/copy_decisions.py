"""Turns the rows about kept and elided copies into journal entries, with the way to the blame."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, Literal

from lastuse.analysis.journal import Decision, Step
from lastuse.analysis.repetition import Repetition
from lastuse.analysis.sizes import byte_size
from lastuse.analysis.solver import Solution
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream

#: What `copy_decisions` needs to have been solved.
RELATIONS = (
    "alias",
    "any_cause",
    "best_local",
    "claimed_as",
    "copy_cause",
    "elidable_copy",
    "elision_cause",
    "handed_copy",
    "hands_over",
    "held",
    "in_place",
    "inserted_copy",
    "kept_copy",
    "loads",
    "passes",
    "relaid",
    "returns_to",
    "root_of",
    "saving_cause",
    "serving_copy",
    "slices",
    "stores",
    "stranded",
    "upstream_edge",
    "wanting_claim",
    "writes",
)
# No search goes further, which keeps the cost of a trail constant.
_LONGEST_TRAIL = 64
_BLANKS = ("tensor.empty", "bufferization.alloc_tensor")

#: An op, and the index of one of its operands.
Site = tuple[Operation, int]
Trail = tuple[Step, ...]


def copy_decisions(solution: Solution) -> list[Decision]:
    """One entry for each copy that stays or goes. Call it before rewriting the program.

    A trail starts with the role `write`, `edge`, `result`, `store`, `load` or `copy`. After `edge`
    comes the op that the edge serves, as `later_write`, `later_result` or `later_store`. Then come
    `view`, `passes` and `alias`. The last role is the cause, with the op to blame.
    """
    trails, repetition = _Trails(solution), Repetition(solution.program)

    def decision(
        kind: Literal["kept_copy", "elided_copy"],
        op: Operation,
        value: Value,
        cause: str,
        trail: Trail = (),
        further: Trail = (),
        site: Site | None = None,
    ) -> Decision:
        size = byte_size(op.result if op.name == stream.SLICE else value)
        function, named = repetition.function(op), trails.named(value)
        return Decision(
            kind, function, op, cause, named, trail, size, *repetition.of(op)[:2], further, site
        )

    causes = dict(solution.rows("elision_cause"))
    found = [
        decision("elided_copy", op, value, causes.get(op, "shared"))
        for op, value in solution.rows("elidable_copy")
    ]
    # A write to a tensor has no copy op before it, and would need one just as much.
    found += [
        decision("elided_copy", op, value, "in_place")
        for op, value in solution.rows("in_place")
        if value.type.kind == "tensor" and not (value.producer and value.producer.name in _BLANKS)
    ]
    return found + [
        decision("kept_copy", op, value, cause, *way)
        for op, value, cause, blamed in solution.rows("kept_copy")
        for way in trails.of(op, value, cause, blamed)
    ]


def saving_decisions(solution: Solution) -> list[Decision]:
    """The copies that keep the old contents of named storage."""
    repetition = Repetition(solution.program)
    found = []
    for origin, write, cause, user in solution.rows("saving_cause"):
        trail = Step("delivery", write, origin), Step(cause, user, origin)
        # The copy is made where the contents are first ready.
        awaits = [it.results[at] for it, at in origin.uses if it.name == stream.AWAIT]
        for op in (value.producer for value in (origin, *awaits)):
            function, size, repeats = repetition.function(op), byte_size(origin), repetition.of(op)
            found.append(
                Decision("kept_copy", function, op, cause, origin, trail, size, *repeats[:2])
            )
    return found


def update_decisions(solution: Solution, *relations: str) -> list[Decision]:
    """Why data still moves into or out of a part of a buffer. An op's last entry counts."""
    return [
        Decision("kept_update", "", update, cause, source, (Step(cause, blamed, source),))
        for relation in relations
        for update, source, cause, blamed in solution.rows(relation)
    ]


def _grouped(pairs: Iterable[tuple[Hashable, Any]]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for key, member in pairs:
        groups[key].append(member)
    return groups


class _Trails:
    def __init__(self, solution: Solution) -> None:
        rows = solution.rows
        self.source: dict[Value, Value] = {result: source for source, result in rows("alias")}
        self.root: dict[Value, Value] = dict(rows("root_of"))
        self.served = {copy: (op, index) for copy, op, index in rows("serving_copy")}
        inserted = set(rows("inserted_copy"))
        causes = {(op, index): (cause, at) for op, index, cause, at in rows("copy_cause")}
        self.sites = _grouped(
            ((op, value, causes.get((op, index))), (op, index))
            for value, op, index in rows("claimed_as")
            if (op, index) in inserted
        )
        self.causes = _grouped(((op, index), rest) for op, index, *rest in rows("any_cause"))
        # No write asks for these copies, so the ownership rules have no cause for them.
        self.unasked = _grouped(
            ((op, op.operands[index], cause), (op, index))
            for cause, relation in (("outlives_owner", "handed_copy"), ("layout", "relaid"))
            for op, index, *_ in rows(relation)
        )
        self.owner = {(op, index): owner for op, index, owner in reversed(rows("stranded"))}
        self.loads = set(solution.members("loads"))
        self.roles = {(op, 0): "store" for op, _, _ in rows("stores")}
        self.roles |= {(op, index): "result" for op, index, _ in rows("hands_over")}
        self.roles |= {(op, index): "write" for op, index, _ in rows("writes")}
        self.local = {(op, index): (cause, at) for op, index, cause, at in rows("best_local")}
        self.upstream = {value: (op, index) for value, op, index in rows("upstream_edge")}
        self.slot = {result: slot for _, slot, result in rows("returns_to")}
        self.results = _grouped((slot, result) for result, slot in self.slot.items())
        self.targets = _grouped(((op, index), target) for op, index, _, target in rows("passes"))
        self.wanting = _grouped((root, (op, index)) for root, op, index in rows("wanting_claim"))
        self.holders = _grouped(((op, index), holder) for op, index, holder in rows("held"))

    def of(
        self, op: Operation, value: Value, cause: str, blamed: Operation
    ) -> list[tuple[Trail, Trail, Site | None]]:
        """The trail, the further causes and the site of each of the copies of a row."""
        if sites := self.unasked[op, value, cause]:
            owners = (self.named(self.owner.get(site, value)) for site in sites)
            firsts = (self._step(self.roles.get(site, "copy"), site) for site in sites)
            return [
                ((first, Step(cause, blamed, owner)), (), site)
                for first, owner, site in zip(firsts, owners, sites, strict=True)
            ]
        sites = [self.served[op]] if op in self.served else self.sites[op, value, (cause, blamed)]
        if sites:
            return [
                (
                    tuple(self._from_claim(site, cause, blamed)),
                    self._further(site, cause),
                    None if op in self.served else site,
                )
                for site in sites
            ]
        first = Step("load" if op in self.loads else "copy", op, self.named(value))
        suspect = op.result if cause == "slice_needed_whole" else value
        return [((first, self._blame(cause, blamed, [self.root.get(suspect, suspect)])), (), None)]

    def named(self, value: Value) -> Value:
        """The user's own name for `value`, which an earlier pass may have made."""
        while not value.name and value in self.source:
            value = self.source[value]
        return value

    def _from_claim(self, site: Site, cause: str, blamed: Operation) -> Iterator[Step]:
        yield self._step(self.roles.get(site, "edge"), site)
        if site not in self.roles and (served := self._purpose(site)):
            yield self._step(f"later_{self.roles[served]}", served)
        seen = {site}
        while True:
            value = site[0].operands[site[1]]
            root = self.root.get(value, value)
            earlier = self.upstream.get(self.slot.get(root, root))
            is_there = self.local.get(site) == (cause, blamed)
            if is_there or earlier is None or earlier in seen or len(seen) > _LONGEST_TRAIL:
                break
            yield from islice(self._views(value), _LONGEST_TRAIL)
            if root in self.slot and root.producer:
                yield Step("receives", root.producer, root)
            site = earlier
            seen.add(site)
            yield self._step("passes", site)
        holders = self.holders[site] if cause == "live_alias" else []
        last = self._blame(cause, blamed, [*holders, root])
        yield from islice(self._views(value, until=last.value), _LONGEST_TRAIL)
        if holders and last.value and (maker := self.root.get(last.value, root).producer):
            yield Step("alias", maker, self.root[last.value])
        yield last

    def _further(self, site: Site, given: str) -> Trail:
        others = {cause: blamed for cause, blamed in reversed(self.causes[site]) if cause != given}
        return tuple(list(self._from_claim(site, *each))[-1] for each in sorted(others.items()))

    def _step(self, role: str, site: Site) -> Step:
        return Step(role, site[0], self.named(site[0].operands[site[1]]))

    def _blame(self, cause: str, blamed: Operation, roots: list[Value]) -> Step:
        used = (value for value in blamed.operands if self.root.get(value) in roots)
        return Step(cause, blamed, self.named(next(used, roots[-1])))

    def _purpose(self, edge: Site) -> Site | None:
        """The nearest op that needs the storage which `edge` hands on."""
        pending = [edge]
        for site in islice(pending, _LONGEST_TRAIL):
            if site in self.roles:
                return site
            for target in self.targets[site]:
                for root in (target, *self.results[target][:_LONGEST_TRAIL]):
                    claims = self.wanting[root][:_LONGEST_TRAIL]
                    pending += [claim for claim in claims if claim not in pending[:_LONGEST_TRAIL]]
        return None

    def _views(self, value: Value, until: Value | None = None) -> Iterator[Step]:
        while value in self.source and value is not until:
            if value.name and value.producer:
                yield Step("view", value.producer, self.named(self.source[value]))
            value = self.source[value]
