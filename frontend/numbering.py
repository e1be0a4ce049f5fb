"""Gives ops, values and blocks the ids that facts use."""

from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.module import Module
from lastuse.ir.symbols import SymbolTables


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
        for number, value in enumerate(values):
            value.id = number
        for number, block in enumerate(self.blocks):
            block.id = number
