"""Where to put ops that must run only when an operand is really passed."""

from lastuse.ir.attributes import array_text
from lastuse.ir.builder import Builder, set_segments
from lastuse.ir.core import Operation, Value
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
        groups, successors = [], list(op.successors)
        for lane, (block, (start, targets)) in enumerate(control.branch_transfers(op)):
            passed = range(start, start + len(targets))
            groups.append([op.operands[index] for index in passed])
            if not indices.isdisjoint(passed):
                successors[lane] = op.block.region.add_block()
                jump = Builder.at_end(successors[lane], op).create("cf.br", groups[-1])
                jump.successors, groups[-1] = [block], []
                moved.update(((op, index), (jump, index - start)) for index in passed)
        op.successors = successors
        _set_edge_operands(op, groups)
    return [moved.get(site, site) for site in sites]


def _set_edge_operands(branch: Operation, groups: list[list[Value]]) -> None:
    first, *others = groups
    if branch.name == "cf.switch":
        branch.set_attr("case_operand_segments", array_text(map(len, others), "i32"))
        others = [[value for group in others for value in group]]
    set_segments(branch, [branch.operands[:1], first, *others])
