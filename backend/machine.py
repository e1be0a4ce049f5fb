"""The state of one run: its modes, heaps, globals and what is left of its limits."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lastuse.backend.constants import decode
from lastuse.backend.heap import Heap, ScratchHeap
from lastuse.backend.limits import Limits
from lastuse.backend.parameters import Parameters, parameter_value
from lastuse.backend.values import Allocation, Trap
from lastuse.ir.attributes import Symbol
from lastuse.ir.core import Operation
from lastuse.ir.module import Module
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.types import Type

#: Takes the arguments, empties that list, and returns the results.
Function = Callable[[list[Any]], list[Any]]


class Machine:
    def __init__(
        self,
        module: Module,
        limits: Limits,
        *,
        overwrite_resources: bool,
        overwrite_tensors: bool,
        parameters: Parameters | None = None,
    ) -> None:
        self.module = module
        self.limits = limits
        self.parameters = parameters or {}
        self.overwrite_resources = overwrite_resources
        self.overwrite_tensors = overwrite_tensors
        self.heap = Heap(limits.memory_bytes)
        self.scratch = ScratchHeap(limits.memory_bytes)
        self.symbols = SymbolTables()
        #: Each function is translated at its first call, and each global made at its first use.
        self.functions: dict[Operation, Function] = {}
        self.globals: dict[Operation, Any] = {}
        #: What `memref.alloca` made in the calls under way, each with the heap that counts it.
        self.stack: list[tuple[Heap, Allocation]] = []
        self.initializing = False
        self.steps_left = limits.steps
        self.depth = 0
        #: The position and the size of the grid of workgroups, in the dispatch under way.
        self.workgroup_id: tuple[int, ...] = ()
        self.workgroup_count: tuple[int, ...] = ()

    def constant(self, text: str, type: Type) -> Any:
        """The value of an attribute: numbers, a weight, or the name of an external parameter."""
        named = parameter_value(text, self.parameters)
        return decode(text, type, self.module.weights) if named is None else named

    def resolve(self, user: Operation, symbol: Symbol) -> Operation:
        found = self.symbols.lookup(user, symbol)
        if found is None:
            raise Trap(f"{symbol} is not defined")
        return found

    def release_stack(self, mark: int) -> None:
        """End the stack allocations made since the stack had `mark` entries."""
        while len(self.stack) > mark:
            heap, allocation = self.stack.pop()
            heap.free(allocation, "was on the stack of a scope that has ended")
