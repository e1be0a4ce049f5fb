"""Where to put ops that must run only when an operand is really passed."""

from collections.abc import Collection, Container

from lastuse.ir.attributes import array_text
from lastuse.ir.builder import Builder, set_segments
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import control


def isolate_edges(sites: list[tuple[Operation, int]]) -> list[tuple[Operation, int]]:
    """Return the sites, with each operand of a many-way branch moved to a `cf.br` of its own.

    Whatever is then inserted before a site's op runs on that edge alone.
    """
    moved: dict[tuple[Operation, int], tuple[Operation, int]] = {}
    by_branch: dict[Operation, set[int]] = {}
    for op, index in sites:
        if len(op.successors) > 1:
            by_branch.setdefault(op, set()).add(index)
    for op, indices in by_branch.items():
        spans = [range(t.start, t.start + len(t.targets)) for _, t in control.branch_transfers(op)]
        lanes = {lane for lane, passed in enumerate(spans) if not indices.isdisjoint(passed)}
        for lane, block in split_edges(op, lanes).items():
            jump = block.terminator
            moved.update(((op, index), (jump, at)) for at, index in enumerate(spans[lane]))
    return [moved.get(site, site) for site in sites]


def split_edges(branch: Operation, lanes: Container[int]) -> dict[int, Block]:
    """Lead each of `lanes` through a new block, whose `cf.br` passes the operands instead."""
    groups, successors, added = [], list(branch.successors), {}
    for lane, (block, (start, targets)) in enumerate(control.branch_transfers(branch)):
        groups.append(branch.operands[start : start + len(targets)])
        if lane in lanes:
            added[lane] = successors[lane] = branch.block.region.add_block()
            jump = Builder.at_end(added[lane], branch).create("cf.br", groups[-1])
            jump.successors, groups[-1] = [block], []
    branch.successors = successors
    set_edge_operands(branch, groups)
    return added


def merge_edges(branches: Collection[Operation]) -> None:
    """Undo `split_edges` of all the lanes of `branches`, where a block holds only its `cf.br`."""
    merged: set[Block] = set()
    for branch in branches:
        groups, successors = [], []
        for block in branch.successors:
            jump = block.terminator
            is_bare = block.first is jump
            groups.append(list(jump.operands) if is_bare else [])
            successors.append(jump.successors[0] if is_bare else block)
            if is_bare:
                merged.add(block)
                jump.erase()
        branch.successors = successors
        set_edge_operands(branch, groups)
    for region in {block.region for block in merged}:
        region.blocks = [block for block in region.blocks if block not in merged]


def set_edge_operands(branch: Operation, groups: list[list[Value]]) -> None:
    first, *others = groups
    if branch.name == "cf.switch":
        branch.set_attr("case_operand_segments", array_text(map(len, others), "i32"))
        others = [[value for group in others for value in group]]
    set_segments(branch, [branch.operands[:1], first, *others])
