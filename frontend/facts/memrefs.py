"""Where memrefs come from and where they go, in the whole program."""

from collections.abc import Iterable, Iterator

from lastuse.frontend.facts.buffers.sink import born
from lastuse.frontend.facts.loops.nest import PLAIN_KINDS
from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import control, func, tensor
from lastuse.ir.dialects.effects import (
    Effect,
    effects_of,
    is_modelled,
    may_run_later,
    synchronises,
)
from lastuse.ir.dialects.memref import memory_space
from lastuse.ir.ops import record_of
from lastuse.ir.ops.record import stored

_RELATIONS = """
    arguments_are_distinct has_hidden_reach heap_memref memory_event memref_call_result
    memref_from_call memref_hidden memref_leak memref_merge memref_parameter memref_passed
    memref_promised_distinct memref_rebound memref_returned memref_shared memref_source memref_use
    memref_view synchronises variable_stand_in
"""

_BORDERS = frozenset({tensor.TO_BUFFER, tensor.TO_TENSOR})
_PASSING_ON = control.CHOICES | control.SEQUENTIAL_LOOPS


@provides(*_RELATIONS.split())
def _facts(request: Request) -> None:
    program = request.program
    names = {op.name for op in program.ops}
    has_border = not names.isdisjoint((*_BORDERS, tensor.MATERIALIZE))
    # Only hoisting asks about variables.
    is_for_loops = "variable_stand_in" in request.wanted and not names.isdisjoint(control.LOOPS)
    if (
        has_border
        or (is_for_loops and "util.global.load" in names)
        or any(_memrefs(program.values))
    ):
        _Memrefs(request).state()
    if has_border:
        _state_uses(request)


PROVIDERS = [_facts]


def _memrefs(values: Iterable[Value]) -> Iterator[Value]:
    return (value for value in values if value.type.kind == "memref")


class _Memrefs:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.rows = request.rows
        self.explained: set[Value] = set()
        #: The values that an unknown terminator may set, and the ops whose regions it may leave.
        self.unclear: set[Value | Operation] = set()
        #: For each global, the first value that gives it.
        self.stand_ins: dict[Operation | None, Value] = {}

    def state(self) -> None:
        program = self.request.program
        foreign: set[Block] = set()
        for op in program.ops:
            if op.successors and not is_modelled(op):
                self.unclear.update(value for block in op.successors for value in block.arguments)
            elif not is_modelled(op) and op.next is None and op.parent is not None:
                self.unclear.update((op.block.parent_op, *op.block.parent_op.results))
        for op in program.ops:
            is_foreign = op.parent in foreign or not is_modelled(op)
            if is_foreign:
                foreign.update(block for region in op.regions for block in region.blocks)
                # An op that we do not know may run its regions at any later time.
                self._leak(op, op.operands)
            self._state_op(op)
            if synchronises(op):
                self.rows["synchronises"].append((op.id,))
        for value in _memrefs(program.values):
            if value not in self.explained:
                self._source(value, "opaque")
        self._state_shared()
        if self.request.settings.distinct_arguments:
            self.rows["arguments_are_distinct"].append(())

    def _state_shared(self) -> None:
        program = self.request.program
        nearest: dict[Block | None, int] = {}
        for block in program.blocks:
            owner = block.parent_op
            is_parallel = owner.name in control.PARALLEL_LOOPS
            nearest[block] = owner.id if is_parallel else nearest.get(owner.parent, -1)
        self.rows["memref_shared"] += [
            (value.id,)
            for value in _memrefs(program.defined)
            if memory_space(value.type)
            or any(nearest.get(user.parent) != nearest[value.block] for user, _ in value.uses)
        ]

    def _state_op(self, op: Operation) -> None:
        if op.name in func.FUNCTIONS:
            self._function(op)
        elif op.name in func.CALLS:
            self._call(op)
        elif op.name in ("memref.get_global", "util.global.load"):
            self._global(op)
        elif not is_modelled(op):
            self.rows["has_hidden_reach"].append((op.id, "kept" if _is_plain(op) else "always"))
        else:
            self._results(op)
            if any(_memrefs(op.operands)):
                self._user(op)

    def _results(self, op: Operation) -> None:
        record = record_of(op)
        if record.keeps or not any(_memrefs(op.results)):
            return
        for position, index in record.viewed(op).items():
            if op.results[position].type.kind == "memref":
                self._link("memref_view", op.results[position], op.operands[index])
        if effects_of(op) & Effect.ALLOCATES:
            for value in _memrefs(record.made(op)):
                self._source(value, "allocation")

    def _user(self, op: Operation) -> None:
        owner = op.block.parent_op
        if op.name == "arith.select":
            self._merge(op, [control.Transfer(1, op.results), control.Transfer(2, op.results)])
        elif op.name in control.BRANCHES:
            self._merge(op, [transfer for _, transfer in control.branch_transfers(op)])
        elif op.name in control.SEQUENTIAL_LOOPS:
            self._merge(op, control.entry_transfers(op))
        elif op.name in func.RETURNS and owner in self.unclear:
            self._leak(op, op.operands)
        elif op.name in func.RETURNS and owner.name in func.FUNCTIONS:
            for index, value in enumerate(op.operands):
                if value.type.kind == "memref":
                    self.rows["memref_returned"].append((op.id, owner.id, index, value.id))
        elif effects_of(op) & Effect.TERMINATOR and owner.name in _PASSING_ON:
            self._merge(op, control.yield_transfers(op))
        else:
            self._leak(op, [v for at, v in enumerate(op.operands) if not _described_use(op, at)])

    def _function(self, function: Operation) -> None:
        for value in _memrefs(function.body.arguments if func.has_body(function) else ()):
            self._source(value, "parameter")
            self.rows["memref_parameter"].append((function.id, value.id))
            if "llvm.noalias" in func.argument_attributes(function, value.index):
                self.rows["memref_promised_distinct"].append((value.id,))

    def _call(self, op: Operation) -> None:
        callee = self.request.program.symbols.lookup(op, op.attr("callee"))
        if callee is None or callee.name not in func.FUNCTIONS or not func.has_body(callee):
            self.rows["has_hidden_reach"].append((op.id, "always"))
            self._leak(op, op.operands)
            return
        for parameter in _memrefs(callee.body.arguments):
            given = op.operands[parameter.index]
            self.rows["memref_passed"].append((op.id, given.id, parameter.id))
        for value in _memrefs(op.results if callee not in self.unclear else ()):
            self._source(value, "call_result")
            self.rows["memref_call_result"].append((value.id, callee.id, value.index))
            self.rows["memref_from_call"].append((op.id, value.id))

    def _global(self, op: Operation) -> None:
        is_variable = op.name == "util.global.load"
        if is_variable and op.result.type.kind not in PLAIN_KINDS:
            return
        target = self.request.program.symbols.lookup(op, op.attr("global") or op.attr("name"))
        stand_in = self.stand_ins.setdefault(target, op.result)
        if stand_in is op.result:
            is_constant = target is not None and target.attr_text("constant") is not None
            self._source(stand_in, "constant" if is_constant else "global")
            if is_variable and target is not None:
                self.rows["variable_stand_in"].append((target.id, stand_in.id))
        elif not is_variable:
            self._link("memref_view", op.result, stand_in)

    def _merge(self, op: Operation, transfers: list[control.Transfer]) -> None:
        for start, targets in transfers:
            for target, source in zip(targets, op.operands[start:], strict=False):
                if target in self.unclear:
                    self._leak(op, [source])
                elif target.type.kind == "memref":
                    self._link("memref_merge", target, source)
                    if op is op.block.last:
                        self.rows["memref_rebound"].append((target.id, born(target)))

    def _link(self, relation: str, target: Value, source: Value) -> None:
        self.explained.add(target)
        self.rows[relation].append((target.id, source.id))

    def _source(self, value: Value, kind: str) -> None:
        self.explained.add(value)
        self.rows["memref_source"].append((value.id, kind, value.block.id))

    def _leak(self, op: Operation, values: Iterable[Value]) -> None:
        self.rows["memref_leak"] += [(op.id, value.id) for value in _memrefs(values)]


def _is_plain(op: Operation) -> bool:
    """Whether an unknown op is given only data, and so has no pointer to follow."""
    has_pointer = any(value.type.kind not in PLAIN_KINDS for value in op.operands)
    return bool(op.operands) and not has_pointer and not op.regions


def _described_use(op: Operation, index: int) -> str | None:
    """What the record of `op` says of an operand, unless `op` may keep it or pass it on."""
    record = record_of(op)
    uses = {
        "free": stored(op, record.frees),
        "write": record.written(op),
        "read": record.read(op),
        "measure": stored(op, record.measures),
        "view": stored(op, record.views),
    }
    return None if record.keeps else next((use for use in uses if index in uses[use]), None)


def _state_uses(request: Request) -> None:
    rows, program = request.rows, request.program
    leaks = set(rows["memref_leak"])
    scopes: dict[Block | None, Operation] = {None: program.ops[0]}
    #: For each block, the last op around it that may run it later.
    late: dict[Block | None, int] = {None: -1}
    for block in program.blocks:
        owner = block.parent_op
        scopes[block] = owner if owner.name in func.FUNCTIONS else scopes[owner.parent]
        late[block] = owner.id if may_run_later(owner) else late[owner.parent]
    watched = {
        scopes[op.parent] for op in program.ops if op.name in (tensor.TO_TENSOR, tensor.MATERIALIZE)
    }
    for op in program.ops:
        if op.name == "memref.alloc":
            rows["heap_memref"].append((op.result.id, op.block.id))
        elif (record := record_of(op)).keeps:
            pairs = ((op.results[r].id, op.operands[at].id) for r, at in record.viewed(op).items())
            rows["memref_hidden"] += [
                row for row in pairs if program.values[row[0]].type.kind == "memref"
            ]
        uses = set()
        for index, value in enumerate(op.operands):
            if value.type.kind == "memref":
                uses.add(use := _use(request, op, index, (op.id, value.id) in leaks))
                if use := "keep" if late[op.parent] != late[value.block] else use:
                    rows["memref_use"].append((op.id, index, value.id, use))
        if scopes[op.parent] in watched and (kind := _event(op, uses)):
            rows["memory_event"].append((op.id, scopes[op.parent].id, kind))


def _use(request: Request, op: Operation, index: int, may_leak: bool) -> str | None:
    if op.name == tensor.TO_TENSOR:
        return "read"
    if op.name in func.CALLS or op.name == "func.call_indirect":
        callee = op.attr("callee") and request.program.symbols.lookup(op, op.attr("callee"))
        if not (callee and func.has_body(callee)) and any(_memrefs(op.results)):
            return "keep"
        # A declared function is taken to be done with a memref when it returns.
        return "write" if callee else "indirect"
    if op.name == tensor.MATERIALIZE:
        return "write"
    if use := _described_use(op, index):
        return {"free": "keep", "view": None}.get(use, use)
    return "keep" if may_leak and index not in stored(op, record_of(op).views) else None


def _event(op: Operation, uses: set[str | None]) -> str | None:
    if op.name in _BORDERS or op.name == "bufferization.dealloc_tensor":
        return None
    if not uses.isdisjoint(("write", "indirect", "keep")) or op.name in func.CALLS:
        return "write"
    if synchronises(op):
        return "write"
    if not is_modelled(op):
        is_data = all(value.type.kind in PLAIN_KINDS for value in op.operands)
        return "hidden" if is_data else "write"
    return "read" if "read" in uses else None
