"""Turns the rows about kept and elided copies into journal entries, with the way to the blame."""

from collections.abc import Iterator

from lastuse.analysis.journal import Decision, Step
from lastuse.analysis.sizes import byte_size
from lastuse.analysis.solver import Solution
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import control, func

#: What `copy_decisions` needs to have been solved.
RELATIONS = (
    "alias",
    "claimed_as",
    "elidable_copy",
    "inserted_copy",
    "kept_copy",
    "best_local",
    "returns_to",
    "root_of",
    "serving_copy",
    "slices",
    "upstream_edge",
    "writes",
)
_LONGEST_TRAIL = 64


def copy_decisions(solution: Solution) -> list[Decision]:
    """One entry for each copy that stays or goes. Call it before rewriting the program.

    A trail starts with the role `write`, `edge`, `load` or `copy`, goes on with `view` and
    `passes`, and ends with the cause as the role of the op to blame.
    """
    trails = _Trails(solution)
    elided = [
        trails.decision("elided_copy", op, value) for op, value in solution.rows("elidable_copy")
    ]
    return elided + [
        trails.decision("kept_copy", op, value, cause, trails.trail(op, value, cause, blamed))
        for op, value, cause, blamed in solution.rows("kept_copy")
    ]


class _Trails:
    def __init__(self, solution: Solution) -> None:
        self.source = {result: source for source, result in solution.rows("alias")}
        self.root: dict[Value, Value] = dict(solution.rows("root_of"))
        self.served = {copy: (op, index) for copy, op, index in solution.rows("serving_copy")}
        inserted = set(solution.rows("inserted_copy"))
        self.sites = {
            (op, value): (op, index)
            for value, op, index in solution.rows("claimed_as")
            if (op, index) in inserted
        }
        self.writes = {(op, index) for op, index, _ in solution.rows("writes")}
        self.local = {(op, i): (cause, at) for op, i, cause, at in solution.rows("best_local")}
        self.upstream = {value: (op, index) for value, op, index in solution.rows("upstream_edge")}
        self.slot = {result: slot for _, slot, result in solution.rows("returns_to")}
        self.cyclic: dict[Block, bool] = {}

    def decision(
        self, kind: str, op: Operation, value: Value, cause: str = "", trail: tuple[Step, ...] = ()
    ) -> Decision:
        function = func.enclosing_function(op)
        is_slice = op.name == "stream.async.slice"
        return Decision(
            "kept_copy" if kind == "kept_copy" else "elided_copy",
            func.function_name(function) if function else "",
            op,
            cause,
            self._named(value),
            trail,
            byte_size(op.result if is_slice else value),
            self._loop_depth(op),
        )

    def trail(self, op: Operation, value: Value, cause: str, blamed: Operation) -> tuple[Step, ...]:
        site = self.served.get(op) or self.sites.get((op, value))
        if site is None:
            steps = [Step("load" if value.producer is op else "copy", op, self._named(value))]
        else:
            value = site[0].operands[site[1]]
            steps = [Step("write" if site in self.writes else "edge", site[0], self._named(value))]
        while site is not None and len(steps) < _LONGEST_TRAIL:
            steps += self._views(value)
            if self.local.get(site) == (cause, blamed):
                break
            root = self.root.get(value, value)
            if root in self.slot and root.producer:
                steps.append(Step("passes", root.producer, root))
            site = self.upstream.get(self.slot.get(root, root))
            if site is not None:
                value = site[0].operands[site[1]]
                steps.append(Step("passes", site[0], self._named(value)))
        root = self.root.get(value, value)
        culprit = next((v for v in blamed.operands if self.root.get(v) is root), root)
        return (*steps, Step(cause, blamed, self._named(culprit)))

    def _views(self, value: Value) -> Iterator[Step]:
        for _ in range(_LONGEST_TRAIL):
            if value not in self.source:
                return
            if value.name and value.producer:
                yield Step("view", value.producer, self._named(self.source[value]))
            value = self.source[value]

    def _named(self, value: Value) -> Value:
        """The user's own name for `value`, which an earlier pass may have made."""
        while not value.name and value in self.source:
            value = self.source[value]
        return value

    def _loop_depth(self, op: Operation) -> int:
        return sum(
            (outer is not op and outer.name in control.LOOPS) + self._is_cyclic(outer.block)
            for outer in (op, *op.ancestors())
            if outer.parent
        )

    def _is_cyclic(self, block: Block) -> bool:
        if block not in self.cyclic:
            seen: set[Block] = set()
            pending = [block]
            while pending and block not in seen:
                last = pending.pop().last
                new = [target for target in (last.successors if last else ()) if target not in seen]
                seen.update(new)
                pending += new
            self.cyclic[block] = block in seen
        return self.cyclic[block]
