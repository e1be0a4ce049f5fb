"""Gives ops, values and blocks the ids that facts use."""

from functools import cached_property

from lastuse.ir.attributes import symbols_in
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects.func import CALLS, EXECUTABLES, FUNCTIONS
from lastuse.ir.dialects.tensor import has_memref
from lastuse.ir.module import Module
from lastuse.ir.symbols import SymbolTables

_DIRECT_USERS = CALLS | FUNCTIONS | {"memref.get_global", "util.global.load", "util.global.store"}


class Numbering:
    """The program as it stands, without the insides of executables. An id indexes its list.

    Ops are numbered in the order of the text, each before the ops that it holds. So ids order the
    ops of a block, and the ops inside another are a range of ids.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self.symbols = SymbolTables()
        self.ops: list[Operation] = list(module.root.walk(EXECUTABLES))
        self.values: list[Value] = []
        self.blocks: list[Block] = []
        values = self.values
        for number, op in enumerate(self.ops):
            op.id = number
            values += op.results
            if op.regions and op.name not in EXECUTABLES:
                for region in op.regions:
                    self.blocks += region.blocks
                    for block in region.blocks:
                        values += block.arguments
        #: The values that the program defines. `values` has the result slots after them.
        self.defined = values.copy()
        self._slots = {op: _slots(op) for op in self.ops if op.name in FUNCTIONS}
        values += [slot for slots in self._slots.values() for slot in slots]
        for number, value in enumerate(values):
            value.id = number
        for number, block in enumerate(self.blocks):
            block.id = number

    def result_slots(self, function: Operation) -> list[Value]:
        """A value for each buffer that `function` returns, where all its returns meet."""
        return self._slots[function]

    @cached_property
    def callees(self) -> set[Operation | None]:
        return {self.symbols.lookup(op, op.attr("callee")) for op in self.ops if op.name in CALLS}

    @cached_property
    def exposed(self) -> dict[Operation, list[Operation]]:
        """For each symbol, the ops that name it other than to call, load or store it."""
        found: dict[Operation, list[Operation]] = {}
        for op in self.ops:
            if ("@" in op.properties or "@" in op.attributes) and op.name not in _DIRECT_USERS:
                for symbol in symbols_in(f"{op.properties}, {op.attributes}"):
                    target = self.symbols.lookup(op, symbol)
                    if target is not None and target.id >= 0:
                        found.setdefault(target, []).append(op)
        return found


def _slots(function: Operation) -> list[Value]:
    signature = function.attr("function_type")
    return [
        Value(type, function, index, f"result {index}")
        for index, type in enumerate(signature.results if signature else ())
        if type.kind == "resource" or has_memref(type)
    ]
