"""What the printers of both dialects share. A subclass has a method for each kind of op."""

from itertools import count

import numpy as np

from tests.generators.models.oracle import DTYPES


def listed(items):
    return ", ".join(map(str, items))


def tensor(type):
    return f"tensor<{''.join(f'{size}x' for size in type.shape)}{type.element}>"


def dense(op):
    elements = op.attributes["elements"]
    contents = elements[0] if len(elements) == 1 else np.resize(elements, op.results[0].shape)
    return f"dense<{np.asarray(contents, DTYPES[op.results[0].type.element]).tolist()}>"


class Printer:
    def __init__(self, program):
        self.program, self.lines, self.depth = program, [], 0
        self._numbers = count()

    def text(self):
        for number, op in self.program.globals.items():
            type = tensor(op.results[0].type)
            self.line(f"util.global private mutable {self.symbol(number)} = {dense(op)} : {type}")
        self.function()
        return "\n".join(self.lines) + "\n"

    def symbol(self, number):
        return f"@{self.program.name}_state{number}"

    def line(self, text):
        self.lines.append("  " * self.depth + text)

    def name(self):
        return f"%t{next(self._numbers)}"

    def temporary(self, text):
        name = self.name()
        self.line(f"{name} = {text}")
        return name

    def ops(self, block, finish):
        """Print the ops of a block, and then call `finish` for its terminator."""
        self.depth += 1
        for op in block.ops:
            text = getattr(self, op.kind, self.elementwise)(op, *op.operands, **op.attributes)
            if text:
                self.line(f"{listed(op.results)} = {text}")
        finish(block.yields)
        self.depth -= 1
