"""What each op does with its buffers, gathered from the facts that describe it to every pass."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream

_RELATIONS = """
    borrowed buffer_of_tensor consuming_import copies cuts duplicates escapes
    fixed_global generates hands_over imports loads materializes may_repeat opaque pastes reads
    reads_while_writing replaces_all replaces_binding replaces_range same_elements shifted_view
    stays_on_tensors stores tie undefined unknown_region views writes
"""
DESCRIBING_FACTS = frozenset(_RELATIONS.split())


@dataclass(slots=True)
class Description:
    #: Indices of operands, each with its value.
    reads: dict[int, Value] = field(default_factory=dict)
    writes: tuple[int, ...] = ()
    escapes: tuple[int, ...] = ()
    #: The written operands of whose old contents nothing is left in the part that is written.
    blind: tuple[int, ...] = ()
    #: Those of which that part is all.
    replaced: tuple[int, ...] = ()
    #: For each result that is made by overwriting an operand, the index of that operand.
    ties: dict[Value, int] = field(default_factory=dict)
    #: Pairs of an operand that is read and one that is written, element by element.
    in_step: tuple[tuple[int, int], ...] = ()
    #: The written operands of which it may read other elements than it is writing.
    raced: tuple[int, ...] = ()
    is_unknown: bool = False


class Descriptions:
    def __init__(self, program: Numbering, rows: dict[str, list[Any]]) -> None:
        ops, values = program.ops, program.values
        self.ops: dict[Operation, Description] = defaultdict(Description)
        self._operands(rows, program)

        def column(relation: str, position: int) -> set[Value]:
            return {values[row[position]] for row in rows[relation]}

        #: For each result that is another name of an operand, that operand.
        self.views = {values[view]: values[source] for _, source, view in rows["views"]}
        self.cuts, self.repeating = column("cuts", 2), column("may_repeat", 0)
        #: The views whose offsets are not those of their source.
        self.shifted = column("shifted_view", 0) | self.cuts
        #: The memrefs that are the storage of a tensor.
        self.lent: set[Value] = set()
        for op, _, source, buffer, access in rows["buffer_of_tensor"]:
            if access != "opaque":
                self._lend(ops[op], values[source], values[buffer], access)
        self.copies = {values[copy]: values[source] for _, source, copy in rows["copies"]}
        self.undefined, self.generated = column("undefined", 0), column("generates", 1)
        self.imports = {values[value]: values[handle] for _, handle, value in rows["imports"]}
        self.consuming = {ops[op] for (op,) in rows["consuming_import"]}
        #: The global that each load and store of a buffer names.
        self.accesses = {ops[op]: ops[name] for op, name, _ in rows["loads"] + rows["stores"]}
        self.fixed_globals = {ops[name] for name, _ in rows["fixed_global"]}
        self.unknown_regions = {ops[op] for (op,) in rows["unknown_region"]}
        #: For each result that belongs to someone else from the start, the cause.
        self.borrowed = {
            values[value]: cause
            for value, cause, op in rows["borrowed"]
            if self._is_foreign(values[value], cause, ops[op])
        }

    def _lend(self, op: Operation, source: Value, buffer: Value, access: str) -> None:
        self.lent.add(buffer)
        if access == "write":
            self.ops[op] = Description(writes=(0,), ties={buffer: 0})
        else:
            self.views[buffer] = source
            self.shifted.add(buffer)

    def _operands(self, rows: dict[str, list[Any]], program: Numbering) -> None:
        ops, values, found = program.ops, program.values, self.ops
        for op, index, value in rows["reads"] + rows["escapes"] + rows["hands_over"]:
            if values[value].type.kind != "memref":
                found[ops[op]].reads[index] = values[value]
        for op, source, *_ in rows["copies"] + rows["duplicates"]:
            found[ops[op]].reads[0] = values[source]
        for op, index, _ in rows["escapes"] + rows["hands_over"]:
            found[ops[op]].escapes += (index,)
        for op, index, _ in rows["writes"]:
            found[ops[op]].writes += (index,)
        for op, index in rows["reads_while_writing"]:
            found[ops[op]].raced += (index,)
        for op, index, result in rows["tie"]:
            found[ops[op]].ties[values[result]] = index
        ranges = rows["replaces_binding"] + [(op, 0) for (op,) in rows["replaces_range"]]
        for op, index in rows["replaces_all"] + ranges:
            found[ops[op]].blind += (index,)
        for op, index in rows["replaces_all"]:
            found[ops[op]].replaced += (index,)
        for op, read, written in rows["same_elements"]:
            found[ops[op]].in_step += ((read, written),)
        for op, _, _ in rows["pastes"]:
            found[ops[op]].blind += (1,)
            found[ops[op]].in_step += ((0, 1),)
        for op, _, _ in rows["materializes"]:
            found[ops[op]].in_step += ((0, 1),)
        for op, *_ in rows["opaque"]:
            found[ops[op]].is_unknown = True
        for op, each in found.items():
            if op.name in stream.DISPATCHES:
                each.ties |= {op.results[at]: index for at, index in stream.ties(op).items()}
            elif op.name == "stream.async.store":
                each.blind += (0,)
            elif op.name in stream.WRITES and 0 in each.blind:
                each.in_step += tuple((index, 0) for index in each.reads)

    def _is_foreign(self, value: Value, cause: str, op: Operation) -> bool:
        """Work may fill new storage whose lifetime is `constant`, which is not yet a constant."""
        described = self.ops.get(op)
        if value.type.kind != "resource":
            return value.producer is op
        if cause == "unknown_op":
            return described is not None and described.is_unknown
        # IREE uploads the first contents of a variable into storage of its own.
        if stream.lifetime(value) == "variable":
            return False
        is_work = described is not None or op.name in stream.DISPATCHES or value in self.generated
        return value.producer is op and not is_work and value not in self.views
