"""Gives each way through a branch a block of its own, where a copy or a free can go."""

from collections.abc import Iterator

from lastuse.ir.builder import Builder
from lastuse.ir.core import Block, Operation, Region
from lastuse.ir.dialects import control
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.dialects.tensor import has_memref
from lastuse.ir.types import BOOL
from lastuse.rewrite.edges import merge_edges, split_edges

_YIELDS = {"scf.if": "scf.yield", "affine.if": "affine.yield"}
#: What the branches of a select may be given, and can run before it just as well.
_HARMLESS = frozenset({"arith.constant", "memref.cast", "scf.yield"})


def blocks_in_order(region: Region) -> list[Block]:
    """The blocks that control can reach, each after those that it must pass to get there."""
    if len(region.blocks) < 2:
        return region.blocks
    order, seen = [], {region.blocks[0]}
    path = [(region.blocks[0], _successors(region.blocks[0]))]
    while path:
        block = next((each for each in path[-1][1] if each not in seen), None)
        if block is None:
            order.append(path.pop()[0])
        else:
            seen.add(block)
            path.append((block, _successors(block)))
    return order[::-1]


def _successors(block: Block) -> Iterator[Block]:
    return reversed(block.terminator.successors)


class OpenedBranches:
    """Opens the branches inside `root`. `close` takes back the blocks in which nothing was put."""

    def __init__(self, root: Operation) -> None:
        self._branches: list[Operation] = []
        self._elses: list[Region] = []
        self._selects: list[Operation] = []
        for op in root.walk(EXECUTABLES):
            for region in op.regions:
                _order_blocks(region)
            if op.name == "arith.select" and op.operands[0].type is BOOL:
                if has_memref(op.result.type):
                    self._selects.append(_as_if(op))
            elif op.name in _YIELDS and not op.regions[1].blocks:
                Builder.at_end(op.regions[1].add_block()).create(_YIELDS[op.name])
                self._elses.append(op.regions[1])
            elif op.name in control.BRANCHES:
                if len(op.successors) > 1:
                    split_edges(op, range(len(op.successors)))
                    self._branches.append(op)
            elif op.successors:
                op.successors = [_forwarder(block, op) for block in op.successors]

    def close(self) -> None:
        merge_edges(self._branches)
        for region in self._elses:
            if region.blocks[0].first is region.blocks[0].last:
                region.blocks = []
        for choice in self._selects:
            _as_selects(choice)


def _order_blocks(region: Region) -> None:
    """Put definitions before their uses. An unreachable block has no such order, and goes."""
    if len(region.blocks) > 1:
        reached = dict.fromkeys(blocks_in_order(region))
        for block in region.blocks:
            if block not in reached:
                for inner in [inner for op in block for inner in op.walk()]:
                    inner.set_operands(())
                    inner.successors = ()
        region.blocks = list(reached)


def _forwarder(target: Block, branch: Operation) -> Block:
    block = target.region.add_block(argument.type for argument in target.arguments)
    Builder.at_end(block, branch).create("cf.br", block.arguments).successors = [target]
    return block


def _as_if(select: Operation) -> Operation:
    condition, *sides = select.operands
    select.name, select.properties = "scf.if", ""
    select.set_operands([condition])
    for side in sides:
        Builder.at_end(select.add_region().add_block()).create("scf.yield", [side])
    return select


def _as_selects(choice: Operation) -> None:
    first, second = (region.blocks[0] for region in choice.regions)
    inside = [*first, *second]
    if any(op.name not in _HARMLESS for op in inside):
        return
    for op in inside:
        if op.results:
            op.move_before(choice)
    sides = zip(choice.results, first.terminator.operands, second.terminator.operands, strict=True)
    for result, *values in sides:
        operands = [choice.operands[0], *values]
        result.replace_uses(
            Builder.before(choice).create("arith.select", operands, [result.type]).result
        )
    choice.erase()
