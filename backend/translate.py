"""Translates a function, once, into closures over a frame: a list with a slot for each value.

Nested regions and calls become plain calls of Python functions, which use no C stack.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any

from lastuse.backend.attributes import check_attributes
from lastuse.backend.constants import decode
from lastuse.backend.heap import Heap
from lastuse.backend.liveness import Liveness
from lastuse.backend.machine import Function, Machine
from lastuse.backend.values import Trap
from lastuse.ir.core import Block, Operation, Region, Value
from lastuse.ir.dialects import func
from lastuse.ir.dialects.control import BRANCHES, branch_transfers
from lastuse.support.errors import LastuseError

Frame = list[Any]
Step = Callable[[Frame], None]
#: Gives the values of some slots.
Fetch = Callable[[Frame], Sequence[Any]]
#: Runs a region on arguments, empties that list, and returns what the region yields.
Body = Callable[[Frame, list[Any]], list[Any]]
#: Computes an op's result from the values of its operands.
Kernel = Callable[..., Any]
Translator = Callable[["Code", Operation], Step | None]
KernelMaker = Callable[["Code", Operation], Kernel]

TRANSLATORS: dict[str, Translator] = {}
TERMINATORS = func.RETURNS | {
    "affine.yield",
    "flow.return",
    "iree_linalg_ext.yield",
    "linalg.yield",
    "memref.alloca_scope.return",
    "memref.atomic_yield",
    "scf.condition",
    "scf.reduce",
    "scf.reduce.return",
    "scf.yield",
    "stream.return",
    "stream.yield",
    "tensor.yield",
    "vector.yield",
}
# Besides our own traps: how NumPy and Python refuse the values of an ill-formed program.
_FAULTS = (
    Trap,
    ArithmeticError,
    AttributeError,
    LookupError,
    MemoryError,
    StopIteration,
    TypeError,
    ValueError,
)


def translates(*names: str) -> Callable[[Translator], Translator]:
    """Register a function that gives the step for these ops, or None if they need no step."""

    def register(translator: Translator) -> Translator:
        TRANSLATORS.update(dict.fromkeys(names, translator))
        return translator

    return register


def computes(*names: str, many: bool = False) -> Callable[[KernelMaker], KernelMaker]:
    """Register a function that gives the kernel for these ops. With `many`, it returns a list."""

    def register(maker: KernelMaker) -> KernelMaker:
        translates(*names)(lambda code, op: code.apply(op, maker(code, op), many=many))
        return maker

    return register


def call(machine: Machine, function: Operation, arguments: list[Any]) -> list[Any]:
    """Run a function, or any op whose first region captures nothing."""
    translated = machine.functions.get(function)
    if translated is None:
        translated = machine.functions[function] = _translate_function(machine, function)
    return translated(arguments)


def _translate_function(machine: Machine, function: Operation) -> Function:
    if not func.has_body(function):
        raise Trap(f"@{func.function_name(function)} is only declared, so it cannot run")
    code = Code(machine, function)
    body, template = code.region(function.regions[0]), code.template
    count, limit = len(function.body.arguments), machine.limits.call_depth

    def run(arguments: list[Any]) -> list[Any]:
        if len(arguments) != count:
            raise Trap(f"the callee takes {count} arguments, but is given {len(arguments)}")
        if machine.depth >= limit:
            raise Trap(f"passed the call depth limit of {limit:,} (raise it with --max-call-depth)")
        machine.depth += 1
        mark = len(machine.stack)
        results = body(template.copy(), arguments)
        if len(machine.stack) > mark:
            machine.release_stack(mark)
        machine.depth -= 1
        return results

    return run


class Code:
    """One function, while it is being translated."""

    def __init__(self, machine: Machine, function: Operation) -> None:
        self.machine = machine
        #: What each frame starts as: the constants, and None elsewhere.
        self.template: Frame = []
        #: Inside a dispatch tensors are always values, and nothing is counted.
        self.on_device = any(outer.name in func.EXECUTABLES for outer in function.ancestors())
        self._slots: dict[object, int] = {}
        self._liveness = Liveness(function)

    @property
    def heap(self) -> Heap:
        return self.machine.scratch if self.on_device else self.machine.heap

    @property
    def overwrites_tensors(self) -> bool:
        return self.machine.overwrite_tensors and not self.on_device

    def slot(self, value: Value) -> int:
        """The results of one op, and the arguments of one block, get adjacent slots."""
        if value not in self._slots:
            owner = value.owner
            for sibling in owner.results if isinstance(owner, Operation) else owner.arguments:
                self.spare_slot(sibling)
        return self._slots[value]

    def spare_slot(self, key: object) -> int:
        """A slot for something that is no SSA value."""
        if key not in self._slots:
            self._slots[key] = len(self.template)
            self.template.append(None)
        return self._slots[key]

    def span(self, values: Sequence[Value]) -> slice:
        """The slots of adjacent results or block arguments."""
        start = self.slot(values[0]) if values else 0
        return slice(start, start + len(values))

    def define(self, value: Value, constant: Any) -> None:
        slot = self.slot(value)
        self.template[slot] = constant

    def fetch(self, values: Sequence[Value]) -> Fetch:
        slots = [self.slot(value) for value in values]
        if len(slots) > 1:
            return itemgetter(*slots)
        return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))

    def take(self, op: Operation, values: Sequence[Value]) -> Callable[[Frame], list[Any]]:
        """Like `fetch`, but the frame lets go of those that `op` needs for nothing else."""
        fetch, wanted, captured = self.fetch(values), set(values), self._liveness.captured
        dying = self._liveness.dying.get(op, ())
        slots = self.variable_slots(v for v in dying if v in wanted and (op, v) not in captured)

        def take(frame: Frame) -> list[Any]:
            taken = list(fetch(frame))
            for slot in slots:
                frame[slot] = None
            return taken

        return take

    def variable_slots(self, values: Iterable[Value]) -> list[int]:
        """The slots of those values that are not constants."""
        return [slot for slot in map(self.slot, values) if self.template[slot] is None]

    def apply(self, op: Operation, kernel: Kernel, *, many: bool = False) -> Step:
        """The step that gives the operands of `op` to `kernel`, and stores what it returns."""
        out: Any = self.spare_slot(None)
        if many or op.results:
            out = self.span(op.results) if many else self.slot(op.result)
        if len(op.operands) == 2:
            left, right = map(self.slot, op.operands)

            def binary(frame: Frame) -> None:
                frame[out] = kernel(frame[left], frame[right])

            return binary
        fetch = self.fetch(op.operands)

        def step(frame: Frame) -> None:
            frame[out] = kernel(*fetch(frame))

        return step

    def region(self, region: Region) -> Body:
        blocks = region.blocks
        if not blocks:
            return lambda frame, arguments: []
        if len(blocks) == 1 and not (blocks[0].last and blocks[0].last.successors):
            return self.block(blocks[0])
        bodies = {block: self.block(block) for block in _reachable(blocks[0])}
        jumps = {block: _jump(block.terminator) for block in bodies}

        def run(frame: Frame, values: list[Any]) -> list[Any]:
            block = blocks[0]
            while True:
                values = bodies[block](frame, values)
                jump = jumps[block]
                if jump is None:
                    return values
                block, passed = jump(values)
                values = values[passed]

        return run

    def block(
        self,
        block: Block,
        skipped: Iterable[Operation] = (),
        yielded: Sequence[Value] | None = None,
    ) -> Body:
        """Translate `block`. It returns its terminator's operands, unless `yielded` is given."""
        machine, arguments, last = self.machine, self.span(block.arguments), block.last
        if last is not None and last.name not in TERMINATORS and last.name not in BRANCHES:
            last = None
        owners = self._steps(block, {last, *skipped})
        steps, cost, parent = list(owners), len(owners) + 1, block.parent_op
        results = (last.operands if last else []) if yielded is None else yielded
        leave = self.take(last or parent, results)

        def run(frame: Frame, values: list[Any]) -> list[Any]:
            frame[arguments] = values
            values.clear()
            machine.steps_left -= cost
            if machine.steps_left < 0:
                limit = f"{machine.limits.steps:,} steps (raise it with --max-steps)"
                raise machine.module.error(parent, f"{parent.name}: passed the limit of {limit}")
            try:
                for step in steps:
                    step(frame)
            except _FAULTS as fault:
                raise _located(machine, owners[step], fault) from fault
            return leave(frame)

        return run

    def _steps(self, block: Block, skipped: set[Operation | None]) -> dict[Step, Operation]:
        steps: dict[Step, Operation] = {}
        if release := self._release(block):
            steps[release] = block.parent_op
        for op in block:
            if op not in skipped:
                if step := self._step(op):
                    steps[step] = op
                if release := self._release(op):
                    steps[release] = op
        return steps

    def _step(self, op: Operation) -> Step | None:
        """An op that cannot be translated is an error only if the program reaches it."""
        translator = TRANSLATORS.get(op.name)
        if translator is None:
            return _failing("the NumPy backend cannot run this op")
        try:
            check_attributes(op)
            return translator(self, op)
        except _FAULTS as fault:
            return _failing(_describe(fault))

    def _release(self, place: Operation | Block) -> Step | None:
        dying = self._liveness.dying.get(place)
        slots = self.variable_slots(dying) if dying else ()
        if not slots:
            return None

        def release(frame: Frame) -> None:
            for slot in slots:
                frame[slot] = None

        return release


def _reachable(entry: Block) -> list[Block]:
    """Each comes after those that dominate it, so a constant is known before its uses are."""
    found, seen = [entry], {entry}
    for block in found:
        for successor in block.terminator.successors:
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def _failing(message: str) -> Step:
    def fail(frame: Frame) -> None:
        raise Trap(message)

    return fail


def _describe(fault: BaseException) -> str:
    if isinstance(fault, Trap):
        return str(fault)
    if isinstance(fault, MemoryError):
        return "out of memory"
    return f"cannot run with these operands and attributes ({type(fault).__name__}: {fault})"


def _located(machine: Machine, op: Operation, fault: BaseException) -> LastuseError:
    return machine.module.error(op, f"{op.name}: {_describe(fault)}")


def _jump(branch: Operation) -> Callable[[list[Any]], tuple[Block, slice]] | None:
    """From the operands of a `cf` branch: its target, and which operands that receives."""
    if branch.name not in BRANCHES:
        return None
    edges = [
        (block, slice(start, start + len(targets)))
        for block, (start, targets) in branch_transfers(branch)
    ]
    if branch.name == "cf.br":
        return lambda values: edges[0]
    if branch.name == "cf.cond_br":
        return lambda values: edges[0] if values[0] else edges[1]
    flag, listed = branch.operands[0].type, branch.attr_text("case_values")
    numbers = decode(listed, flag, {}).tolist() if listed else []
    cases = dict(reversed(list(zip(numbers, edges[1:], strict=True))))
    return lambda values: cases.get(int(values[0]), edges[0])
