"""Lowers branches, loops, choices, calls and functions: all that passes tensors along edges.

A steady tensor is not passed. Any other becomes a memref in the same position, and if it is
flagged, an `i1` at the end of the list says whether the receiver must free it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lastuse.ir.builder import Builder, set_segments
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import control, func, tensor
from lastuse.ir.dialects.memref import any_layout, memref_type
from lastuse.ir.dialects.slots import remove_slots
from lastuse.ir.syntax import split_list
from lastuse.ir.types import BOOL, Type, signature_text
from lastuse.rewrite import views
from lastuse.rewrite.bufferize.buffers import Buffers


class Port(NamedTuple):
    position: int
    #: None if nothing is passed.
    type: Type | None
    is_flagged: bool = False


class Edges:
    def __init__(self, buffers: Buffers) -> None:
        self.buffers, self.plan = buffers, buffers.plan
        #: Positions change only once every op has been lowered.
        self._removals: list[Callable[[], None]] = []
        self._signatures: dict[Operation, tuple[list[Port], list[Port]]] = {}
        self.lowerings: dict[str, Callable[[Operation], None]] = {
            **dict.fromkeys(control.CHOICES, self._choice),
            **dict.fromkeys(control.SEQUENTIAL_LOOPS, self._loop),
            **dict.fromkeys(("affine.yield", "scf.condition", "scf.yield"), self._yield),
            **dict.fromkeys(func.CALLS, self._call),
            **dict.fromkeys(func.FUNCTIONS, self._function),
            **dict.fromkeys(func.RETURNS, self._return),
            "cf.br": lambda op: self._send(op, 0, self._ports(op.successors[0].arguments)),
            "scf.forall": self._forall,
        }

    def enter(self, block: Block) -> None:
        """Lower the arguments of a block that `cf.br` leads to."""
        self._receive_arguments(block, block.arguments, self._ports(block.arguments))

    def finish(self) -> None:
        for removal in self._removals:
            removal()

    def _ports(self, *lists: Sequence[Value]) -> list[Port]:
        """The values at one position of `lists` come along the same edges, and share a type."""
        return [
            self._port(position, twins)
            for position, twins in enumerate(zip(*lists, strict=False))
            if twins[0] in self.buffers.tensors
        ]

    def _port(self, position: int, twins: Sequence[Value]) -> Port:
        like, plan = twins[0].type, self.plan
        if twins[0] in plan.steady:
            return Port(position, None)
        layout = None if plan.strided.isdisjoint(twins) else any_layout(like)
        return Port(position, memref_type(like, layout), not plan.flagged.isdisjoint(twins))

    def _send(self, op: Operation, start: int, ports: list[Port]) -> None:
        at, operands = Builder.before(op), list(op.operands)
        for position, type, is_flagged in ports:
            if type is not None:
                buffer = self.buffers.operand(op, start + position)
                operands[start + position] = views.cast(at, buffer, type)
            if is_flagged:
                operands.append(self.buffers.ownership(at, (op, start + position)))
        op.set_operands(operands)

    def _receive(
        self, at: Builder, values: Sequence[Value], ports: list[Port], add: Callable[[Type], Value]
    ) -> None:
        for position, type, is_flagged in ports:
            value = values[position]
            if type is not None:
                value.type = type
                own = type if value in self.plan.strided else memref_type(type)
                self.buffers.bind(value, views.cast(at, value, own))
            if is_flagged:
                self.buffers.flags[value] = add(BOOL)

    def _receive_arguments(self, block: Block, values: Sequence[Value], ports: list[Port]) -> None:
        self._receive(Builder.at_start(block), values, ports, block.add_argument)

    def _receive_results(self, op: Operation, ports: list[Port]) -> None:
        self._receive(Builder.after(op), op.results, ports, op.add_result)

    def _pass_through(self, op: Operation) -> None:
        for index, targets in self.plan.riders.get(op, {}).items():
            buffer = self.buffers.operand(op, index)
            for target in targets:
                self.buffers.bind(
                    target, views.shaped_like(Builder.before(op), buffer, target.type)
                )

    def _choice(self, op: Operation) -> None:
        for result in op.results:
            if head := self.plan.steady_choice.get(result):
                buffer = views.shaped_like(Builder.before(op), self.buffers.of(head), result.type)
                self.buffers.bind(result, buffer)
        self._receive_results(op, self._ports(op.results))
        self._removals.append(lambda: remove_slots(op, self.plan.steady))

    def _loop(self, op: Operation) -> None:
        entries = control.entry_transfers(op)
        entry_ports = self._ports(*(targets for _, targets in entries))
        self._pass_through(op)
        self._send(op, entries[0].start, entry_ports)
        self._receive_arguments(op.body, entries[0].targets, entry_ports)
        ports = entry_ports
        if op.name == "scf.while":
            after = op.regions[1].blocks[0]
            ports = self._ports(after.arguments, op.results)
            self._receive_arguments(after, after.arguments, ports)
        self._receive_results(op, ports)
        self._removals.append(lambda: remove_slots(op, self.plan.steady))

    def _yield(self, op: Operation) -> None:
        transfers = control.yield_transfers(op)
        self._send(op, transfers[0].start, self._ports(*(targets for _, targets in transfers)))

    def _forall(self, op: Operation) -> None:
        shared = tensor.shared_outputs(op)
        for argument, result in zip(shared, op.results, strict=True):
            buffer = self.buffers.operand(op, len(op.operands) - len(shared) + result.index)
            self.buffers.bind(argument, buffer)
            self.buffers.bind(result, buffer)
        set_segments(op, [*op.segments()[:-1], []])
        op.results = []
        op.body.remove_arguments({argument.index for argument in shared})

    def _signature(self, function: Operation) -> tuple[list[Port], list[Port]]:
        if function not in self._signatures:
            if func.has_body(function):
                slots = self.plan.program.result_slots(function)
                results = [self._port(s.index, [s]) for s in slots if s in self.buffers.tensors]
                self._signatures[function] = self._ports(function.body.arguments), results
            else:
                signature = function.attr("function_type")
                self._signatures[function] = _dense(signature.inputs), _dense(signature.results)
        return self._signatures[function]

    def _function(self, op: Operation) -> None:
        parameters, results = self._signature(op)
        if func.has_body(op):
            self._receive_arguments(op.body, op.body.arguments, parameters)
        signature = op.attr("function_type")
        lowered = _types(signature.inputs, parameters), _types(signature.results, results)
        op.set_attr("function_type", signature_text(*lowered))
        _align_attributes(op, parameters, results)

    def _return(self, op: Operation) -> None:
        _, ports = self._signature(op.block.parent_op)
        self._send(op, 0, ports)
        folded = _folded(ports)
        op.set_operands(value for index, value in enumerate(op.operands) if index not in folded)

    def _call(self, op: Operation) -> None:
        callee = self.plan.program.symbols.lookup(op, op.attr("callee"))
        assert callee is not None
        parameters, results = self._signature(callee)
        self._pass_through(op)
        self._send(op, 0, parameters)
        self._receive_results(op, results)
        op.remove_results(_folded(results))
        _align_attributes(op, parameters, results)


def _dense(types: Sequence[Type]) -> list[Port]:
    return [Port(at, memref_type(type)) for at, type in enumerate(types) if tensor.has_memref(type)]


def _folded(ports: list[Port]) -> set[int]:
    return {port.position for port in ports if port.type is None}


def _types(types: Sequence[Type], ports: list[Port]) -> list[Type]:
    changed = {port.position: port.type for port in ports}
    lowered = [changed.get(position, type) for position, type in enumerate(types)]
    return [*filter(None, lowered), *(BOOL for port in ports if port.is_flagged)]


def _align_attributes(op: Operation, parameters: list[Port], results: list[Port]) -> None:
    """Keep one dictionary for each argument and result of a function or call."""
    op.set_attr("tied_operands", None)
    for name, ports in (("arg_attrs", parameters), ("res_attrs", results)):
        if text := op.attr_text(name):
            folded = _folded(ports)
            kept = [item for at, item in enumerate(split_list(text[1:-1])) if at not in folded]
            kept += ["{}" for port in ports if port.is_flagged]
            op.set_attr(name, f"[{', '.join(kept)}]" if set(kept) - {"{}"} else None)
