"""Where a function lets go of each buffer, so that live bytes can be measured and are returned.

This only drops references. Whether a write is in place never depends on it.
"""

from collections import defaultdict

from lastuse.ir.core import Block, Operation, Region, Value


def holds_storage(value: Value) -> bool:
    type = value.type
    kinds = "tensor", "memref", "resource", "binding"
    return type.kind in kinds or type.text.startswith("!hal.buffer")


class Liveness:
    def __init__(self, function: Operation) -> None:
        #: The values that are dead after each op, and at the start of each block.
        self.dying: dict[Operation | Block, list[Value]] = defaultdict(list)
        #: (op, value) if a region of the op uses a value of the region around the op.
        self.captured: set[tuple[Operation, Value]] = set()
        self._last: dict[Block, dict[Value, Operation | Block]] = defaultdict(dict)
        self._predecessors: dict[Block, list[Block]] = defaultdict(list)
        self._find_last_uses(function)
        self._find_deaths()

    def _find_last_uses(self, function: Operation) -> None:
        current: dict[Region, Operation] = {}
        for op in function.walk():
            if op is not function:
                current[op.block.region] = op
            for value in filter(holds_storage, op.operands):
                anchor = current.get(value.block.region, op)
                self._last[anchor.block][value] = anchor
                if anchor is not op:
                    self.captured.add((anchor, value))
            for value in filter(holds_storage, op.results):
                self._last[op.block][value] = op
            for successor in op.successors:
                self._predecessors[successor].append(op.block)
            for region in op.regions:
                for block in region.blocks:
                    self._last[block] = dict.fromkeys(filter(holds_storage, block.arguments), block)

    def _find_deaths(self) -> None:
        live_in: dict[Block, set[Value]] = defaultdict(set)
        live_out: dict[Block, set[Value]] = defaultdict(set)
        pending = [(b, v) for b, last in self._last.items() for v in last if v.block is not b]
        while pending:
            block, value = pending.pop()
            if value.block is not block and value not in live_in[block]:
                live_in[block].add(value)
                for predecessor in self._predecessors[block]:
                    live_out[predecessor].add(value)
                    pending.append((predecessor, value))
        for block, last in self._last.items():
            leaving = live_out.get(block, ())
            for value, place in last.items():
                if value not in leaving:
                    self.dying[place].append(value)
            arriving = {
                v for earlier in self._predecessors.get(block, ()) for v in live_out[earlier]
            }
            self.dying[block] += [v for v in arriving - live_in[block] if v.block is not block]
