"""The shape of loop nests: depths, how each block is entered, and what each op waits for."""

from collections import Counter, defaultdict

from lastuse.frontend.facts.provider import Facts, Request
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Block, Operation, Region, Value
from lastuse.ir.dialects.control import LOOPS, PARALLEL_LOOPS
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.dialects.loops import TripCounts
from lastuse.ir.linear import Sums
from lastuse.ir.types import INDEX, Type

RELATIONS = (
    "copies_element",
    "loop_argument_use",
    "loop_block",
    "loop_distant_capture",
    "loop_handle_use",
    "loop_may_not_end",
    "loop_need",
    "loop_op",
    "loop_skippable",
    "loop_spine",
    "loop_test",
    "loop_unordered_block",
)

_CONDITIONALS = frozenset({"affine.if", "scf.if", "scf.index_switch"})
_LOADS, _STORES = ("affine.load", "memref.load"), ("affine.store", "memref.store")
#: Two elements of such a type are the same or do not overlap.
_ALIGNED = ("float", "index", "integer")
PLAIN_KINDS = frozenset({"complex", "float", "index", "integer", "tensor", "vector"})


class Nests:
    """The ops and blocks that are inside loops, in the order of the text."""

    def __init__(self, program: Numbering) -> None:
        self.sums = Sums(program.ops)
        self.trips = TripCounts(self.sums)
        #: The number of loops around the ops of each block.
        self.depth: dict[Block, int] = {}
        self.outermost: dict[Block, Operation] = {}
        self.innermost: dict[Block, Operation] = {}
        #: The nearest block, itself included, into which no value can be carried from outside.
        self.scope: dict[Block, Block | None] = {}
        for block in program.blocks:
            owner = block.parent_op
            outer = owner.parent
            if outer in self.depth:
                self.depth[block] = self.depth[outer] + (owner.name in LOOPS)
                self.outermost[block] = self.outermost[outer]
                self.innermost[block] = owner if owner.name in LOOPS else self.innermost[outer]
                self.scope[block] = block if _is_unordered(block) else self.scope[outer]
            elif owner.name in LOOPS:
                self.depth[block] = 1
                self.outermost[block] = self.innermost[block] = owner
                self.scope[block] = block if _is_unordered(block) else None
        self.ops = [op for op in program.ops if op.parent in self.depth]

    def holds(self, value: Value) -> bool:
        return value.block in self.depth


def state(request: Request, nests: Nests) -> None:
    rows = request.rows
    for block, depth in nests.depth.items():
        rows["loop_block"].append((block.id, block.parent_op.id, depth, _entry(block, nests)))
        if block.parent_op.name == "scf.while" and block is block.parent_op.body:
            rows["loop_may_not_end"].append((block.parent_op.id,))
        if nests.scope[block] is block:
            rows["loop_unordered_block"].append((block.id,))
    positions: Counter[Operation] = Counter()
    for op in nests.ops:
        block = op.block
        owner = block.parent_op
        rows["loop_op"].append((op.id, block.id, positions[owner], nests.depth[block]))
        positions[owner] += 1
        source = op.operands[0].producer if op.name in _STORES else None
        if (
            source is not None
            and source.name in _LOADS
            and source.block is block
            and source.result.type.kind in _ALIGNED
        ):
            rows["copies_element"].append((source.id, op.id))
        if _uses_handle(op):
            rows["loop_handle_use"].append((op.id,))
    _state_branches(rows, nests)
    _state_paths(rows, nests)
    _state_needs(rows, nests)
    _state_distant_captures(rows, nests)


def _uses_handle(op: Operation) -> bool:
    kinds = {value.type.kind for value in (*op.operands, *op.results)} - PLAIN_KINDS
    # A variable that holds a memref is not followed.
    return bool(kinds if op.name == "util.global.load" else kinds - {"memref"})


def _is_unordered(block: Block) -> bool:
    name = block.parent_op.name
    is_known = name in LOOPS or name in _CONDITIONALS
    return name in PARALLEL_LOOPS or not is_known or len(block.region.blocks) > 1


def _entry(block: Block, nests: Nests) -> str:
    owner = block.parent_op
    if owner.name in _CONDITIONALS:
        return "conditional"
    if owner.name not in LOOPS:
        return "enclosed"
    if owner.name == "scf.while":
        if block is owner.body:
            return "always"
        return "guardable" if all(map(_is_repeatable, list(owner.body)[:-1])) else "unknown"
    if nests.trips.always_runs(owner):
        return "always"
    # What these two give when they do not run is not among their operands.
    has_no_stand_in = owner.name == "scf.forall" or (
        owner.name == "affine.parallel" and owner.results
    )
    return "unknown" if has_no_stand_in or nests.trips.never_runs(owner) else "guardable"


def _is_repeatable(op: Operation) -> bool:
    """Whether a guard may run `op` once more, at no cost in memory."""
    is_harmless = not effects_of(op) & ~(Effect.CONSTANT | Effect.TRAPS | Effect.READS)
    return is_harmless and all(result.type.kind != "tensor" for result in op.results)


def _state_branches(rows: Facts, nests: Nests) -> None:
    branches = [op for op in nests.ops if op.name in ("affine.if", "scf.if")]
    is_affine = bool(branches) and any(op.name.startswith("affine.") for op in nests.ops)
    for branch in branches:
        tested = dict.fromkeys(filter(nests.holds, branch.operands))
        rows["loop_test"] += [(branch.id, value.id) for value in tested]
        inside = (op for region in branch.regions for block in region.blocks for op in block)
        rows["loop_skippable"] += [(op.id,) for op in inside if _is_skippable(op, is_affine)]


def _is_skippable(op: Operation, is_affine: bool) -> bool:
    types = [result.type for result in op.results]
    # The result of an `if` is no affine dimension or symbol. Neither is what a load gives.
    if is_affine and INDEX in types and not effects_of(op) & Effect.READS:
        return False
    return all(map(has_zero, types))


def has_zero(type: Type) -> bool:
    """Whether `arith.constant` can give a zero of `type`, which then needs no storage."""
    scalar = type.element if type.kind == "vector" else type
    return scalar.kind in ("float", "index", "integer") and scalar.text[0] not in "su"


def _state_paths(rows: Facts, nests: Nests) -> None:
    loops = list(dict.fromkeys(nests.innermost.values()))
    size = dict.fromkeys(loops, 1)
    largest_inner: dict[Operation, Operation] = {}
    for loop in reversed(loops):
        if outer := nests.innermost.get(loop.block):
            size[outer] += size[loop]
            if size[loop] >= size[largest_inner.setdefault(outer, loop)]:
                largest_inner[outer] = loop
    path: dict[Operation, Operation] = {}
    for loop in loops:
        start = path.setdefault(loop, loop)
        if loop in largest_inner:
            path[largest_inner[loop]] = start
        rows["loop_spine"].append((loop.id, start.id, nests.depth[loop.body]))


def _state_needs(rows: Facts, nests: Nests) -> None:
    needs: dict[Operation, dict[Value, None]] = defaultdict(dict)
    # In the order of the text, the latest op of a region around an op is the one that holds it.
    latest: dict[Region, Operation] = {}
    for op in nests.ops:
        latest[op.block.region] = op
        for value in filter(nests.holds, op.operands):
            needs[op][value] = None
            needs[latest[value.block.region]][value] = None
    for op, values in needs.items():
        position = 0
        for value in values:
            if value.producer is None:
                rows["loop_argument_use"].append((op.id, value.id, value.block.id))
            else:
                rows["loop_need"].append((op.id, position, value.producer.id, value.id))
                position += 1


def _state_distant_captures(rows: Facts, nests: Nests) -> None:
    """Uses a bit for each level of nesting, since a list of captures per op would be quadratic."""
    level: dict[Block, int] = {}
    for block in nests.depth:
        level[block] = level.get(block.parent_op.block, 0) + 1
    captured: dict[Operation, int] = defaultdict(int)
    for op in reversed(nests.ops):
        bits = captured.get(op, 0)
        for value in filter(nests.holds, op.operands):
            bits |= 1 << level[value.block]
        if bits := bits & ((1 << level[op.block]) - 1):
            captured[op.block.parent_op] |= bits
    depth_at: dict[int, int] = {}
    for op in nests.ops:
        depth_at[level[op.block]] = nests.depth[op.block]
        if bits := captured.get(op, 0) & ((1 << level[op.block]) - 1):
            rows["loop_distant_capture"].append((op.id, depth_at[bits.bit_length() - 1]))
