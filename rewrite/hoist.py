"""Moves invariant ops out of loops, and lets loops carry the locations that they update."""

from collections import defaultdict

from lastuse.analysis.journal import Decision, Step
from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Block, Operation
from lastuse.ir.dialects import func
from lastuse.ir.dialects.control import LOOPS
from lastuse.ir.module import Module
from lastuse.rewrite.loop_carrying import carry_locations
from lastuse.rewrite.loop_guards import guard_loop, move_with_test
from lastuse.rewrite.loop_swaps import swap_allocations
from lastuse.rewrite.masks import MASK, unwrap_mask

_EDITS = (
    "carried_access",
    "hoist_guard",
    "hoist_loses_value",
    "hoist_may_continue",
    "hoist_move",
    "hoist_new_blank",
    "hoist_tested",
    "hoist_tested_rank",
    "lifted_scratch",
)
_MOVES = ("carried_access", "hoist_move", "hoist_tested", "lifted_scratch")
_REASONS = ("leaves_as", "leaves_loop", "not_carried", "stay_reason", "stay_value")


def run(module: Module, solver: Solver) -> None:
    ops = list(module.root.walk(func.EXECUTABLES))
    if not any(op.name in LOOPS for op in ops):
        return
    for op in ops:
        if op.name == MASK and any(outer.name in LOOPS for outer in op.ancestors()):
            unwrap_mask(op)
    record = None if solver.journal is None else _Record(module)
    # One round takes an op out of any number of loops. Further ones are for what that sets free.
    # They end by themselves: the bound is for rules of the user's that do not.
    for _ in ops:
        solution = solver.solve(module, (*_EDITS, *_REASONS) if record else _EDITS)
        if not any(solution.ids[name] for name in _MOVES):
            break
        if record:
            record.left.update(solution.rows("leaves_loop"))
            record.causes.update((op, cause) for op, _, cause in solution.rows("leaves_as"))
        if solver.review_frees and solution.ids["lifted_scratch"]:
            solver.review_frees()
        _apply(module, solution)
        if not solution.ids["hoist_may_continue"]:
            break
    # Last, since a buffer that a loop carries may overlap more than a new one.
    swapped = swap_allocations(module, solver, "hoist_swap")
    if record and solver.journal is not None:
        record.left.update(swapped)
        if swapped or solution.ids["leaves_loop"]:
            solution = solver.solve(module, _REASONS)
        solver.journal += record.decisions(solution)


def _apply(module: Module, solution: Solution) -> None:
    for op, value in solution.rows("hoist_loses_value")[:1]:
        name = value.name or "a value"
        raise module.error(op, f"these rules move {op.name} above {name}, which its region uses")
    landing: dict[Operation, list[Operation]] = defaultdict(list)
    for op, loop in solution.rows("hoist_move"):
        landing[loop].append(op)
    tested = _tested_groups(solution)
    own_blanks: dict[Operation, list[Operation]] = defaultdict(list)
    for user, blank in solution.rows("hoist_new_blank"):
        own_blanks[user].append(blank)
    guarded = set(solution.members("hoist_guard"))
    finish = _finishing_order(solution.program.ops)
    # Outer loops come first, so a loop that moves is in its place before anything lands at it.
    for loop in sorted({*landing, *tested, *guarded}, key=lambda loop: loop.id):
        if loop in guarded:
            guard_loop(loop)
        for op in sorted(landing[loop], key=finish.__getitem__):
            op.move_before(loop)
            for blank in own_blanks.get(op, ()):
                made = Builder.before(op).insert(clone(blank)).result
                op.set_operands(made if each is blank.result else each for each in op.operands)
        for group in tested.get(loop, {}).values():
            move_with_test(group, loop)
    for op, free, loop in solution.rows("lifted_scratch"):
        op.move_before(loop)
        free.detach()
        Builder.after(loop).insert(free)
    carry_locations(module, solution.rows("carried_access"))


def _tested_groups(solution: Solution) -> dict[Operation, dict[tuple[int, Block], list[Operation]]]:
    """For each loop, the ops that share a new `if` before it, in the order in which they land."""
    ranks = dict(solution.rows("hoist_tested_rank"))
    groups: dict[Operation, dict[tuple[int, Block], list[Operation]]] = defaultdict(dict)
    for op, loop in sorted(solution.rows("hoist_tested"), key=lambda row: ranks[row[0]]):
        groups[loop].setdefault((ranks[op], op.block), []).append(op)
    return groups


def _finishing_order(ops: list[Operation]) -> dict[Operation, tuple[int, int]]:
    """Keys that sort ops as in the text, but each after the ops that it holds."""
    last: dict[Operation | None, int] = {}
    for op in reversed(ops):
        last.setdefault(op.parent_op, last.setdefault(op, op.id))
    return {op: (last[op], -op.id) for op in ops}


class _Record:
    """Collects the decisions on the ops that were there when the pass began."""

    def __init__(self, module: Module) -> None:
        #: For each op that has left a loop, the outermost.
        self.left: dict[Operation, Operation] = {}
        #: Of those that were not simply invariant.
        self.causes: dict[Operation, str] = {}
        #: The function of each op, and the number of loops that were around it.
        self.places: dict[Operation, tuple[str, int]] = {}
        blocks: dict[Block | None, tuple[str, int]] = {None: ("", 0)}
        for op in module.root.walk(func.EXECUTABLES):
            name, depth = self.places[op] = blocks.get(op.parent, ("", 0))
            if op.regions:
                inside = (func.function_name(op), 0) if op.name in func.FUNCTIONS else (name, depth)
                for block in (block for region in op.regions for block in region.blocks):
                    blocks[block] = (inside[0], inside[1] + (op.name in LOOPS))

    def decisions(self, final: Solution) -> list[Decision]:
        values = dict(reversed(final.rows("stay_value")))
        stays = {op: rest for op, *rest in final.rows("stay_reason")}
        for op, other in final.rows("not_carried"):
            stays[op][1:], values[op] = ["carry_conflict", other], None
        stays |= {op: [loop, "round_limit", op] for op, loop in final.rows("leaves_loop")}
        found = []
        for op, (name, depth) in self.places.items():
            if op in self.left:
                left, cause = (Step("loop", self.left[op]),), self.causes.get(op, "invariant")
                found.append(Decision("hoisted", name, op, cause, trail=left, loop_depth=depth))
            if op in stays:
                loop, cause, blamed = stays[op]
                trail = (Step("loop", loop), Step(cause, blamed, values.get(op)))
                found.append(Decision("not_hoisted", name, op, cause, None, trail, None, depth))
        return found
