"""The rows that `bufferize` applies, arranged for looking up. `rules/tensors/` explains them."""

from collections import defaultdict
from typing import Any

from lastuse.analysis.solver import Solution
from lastuse.ir.core import Block, Operation, Value

_RELATIONS = """
    absent convertible copied_cut detached_cut duplicates early_renewal flagged folded_slot
    freed_after freed_before gives_new handed_copy idle_paste lifted moved_ownership
    recycled_input refilled renewed renewed_as reused passes_through stays_on_tensors steady_choice
    recopied strided_port temporary fixed_memory leaves_as_tensor tie
    made_in_output analysis.placement
"""
RELATIONS = tuple(_RELATIONS.split())

#: An op, and the index of one of its operands.
Site = tuple[Operation, int]


class Plan:
    def __init__(self, solution: Solution) -> None:
        rows, members = solution.rows, solution.members
        self.program = solution.program
        self.absent: set[Value] = set(members("absent"))
        self.convertible: set[Operation] = set(members("convertible"))
        self.stays_on_tensors: set[Operation] = set(members("stays_on_tensors"))
        self.tensor_copies: set[Site] = set(_by_site(rows("leaves_as_tensor")))
        #: For each result that is made by overwriting an operand, that operand's index.
        self.destination: dict[Value, int] = {result: index for _, index, result in rows("tie")}
        self.fixed_memory: set[Value] = set(members("fixed_memory"))

        self.renewed: set[Site] = {*rows("renewed"), *rows("handed_copy")}
        self.copied: set[Site] = {*rows("recopied"), *rows("handed_copy")}
        self.temporary: set[Site] = set(rows("temporary"))
        self.refilled: dict[Site, Operation] = _by_site(rows("refilled"))
        self.renewed_as: dict[Site, Value] = _by_site(rows("renewed_as"))
        self.recycled_input: dict[Site, Value] = _by_site(rows("recycled_input"))

        self.detached_cuts: set[Operation] = set(members("detached_cut"))
        self.copied_cuts: set[Operation] = set(members("copied_cut"))
        self.snapshots: set[Operation] = set(members("duplicates"))
        self.idle_pastes: set[Operation] = set(members("idle_paste"))
        self.placement = {cell: (boxer, host) for cell, boxer, host in rows("analysis.placement")}
        self.output_of = {cell: buffer for cell, _, buffer in rows("made_in_output")}
        self.idle_outputs: set[Operation] = {op for _, op, _ in rows("made_in_output")}
        self.renewed_before: dict[Operation, list[Operation]] = _by_second(rows("early_renewal"))
        self.reused: dict[Value, Value] = {cell: value for cell, value, _, _ in rows("reused")}
        self.lifted: dict[Value, Operation] = dict(rows("lifted"))

        self.riders: dict[Operation, dict[int, list[Value]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for op, index, target in rows("passes_through"):
            self.riders[op][index].append(target)
        self.steady_choice: dict[Value, Value] = dict(rows("steady_choice"))
        self.steady: set[Value] = {target for _, _, target in rows("passes_through")}
        self.steady.update(self.steady_choice, members("folded_slot"))
        self.strided: set[Value] = set(members("strided_port"))

        self.flagged: set[Value] = set(members("flagged"))
        self.gives_new: set[Site] = set(rows("gives_new"))
        self.moved_ownership: dict[Site, Value] = _by_site(rows("moved_ownership"))
        self.freed_after: dict[Operation, list[Value]] = _by_second(rows("freed_after"))
        self.freed_before: dict[Block, list[Value]] = _by_second(rows("freed_before"))


def _by_site(rows: list[tuple[Any, ...]]) -> dict[Site, Any]:
    return {(op, index): rest for op, index, rest in rows}


def _by_second(rows: list[tuple[Any, ...]]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for member, key in rows:
        groups[key].append(member)
    return dict(groups)
