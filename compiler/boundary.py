"""What a model's signature promises its caller, restated on the stream IR that IREE makes of it."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from lastuse.frontend.entry import entry_functions
from lastuse.ir.attributes import dictionary_body, entries
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func, stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.module import Module
from lastuse.ir.syntax import split_list

#: For each function of the model as it was given, what `Iree.read` found.
Signatures = Mapping[str, Mapping[str, Any]]

_SHIELD = "util.optimization_barrier"


def restate(module: Module, signatures: Signatures, donated: Mapping[str, Iterable[int]]) -> None:
    for name, positions in donated.items():
        for function, index in product(entry_functions(module, name), positions):
            _mark_writable(function, index)
    for name, signature in signatures.items():
        for function in entry_functions(module, name):
            ends = (block.terminator for block in function.regions[0].blocks)
            for leaving in (op for op in ends if op.name in func.RETURNS):
                for index in signature["tensor_results"]:
                    _return_old_contents(module, leaving, index)


def restate_sizes(module: Module, static_state: Iterable[str]) -> None:
    """Put the sizes of these globals in as constants, which IREE does only in simple cases.

    It loses the offset of a buffer that a loop carries if the size differs between the edges.
    """
    wanted = {f"{name}__size" for name in static_state}
    accesses = [
        (op, op.attr("global").path[0])
        for op in (module.root.walk(func.EXECUTABLES) if wanted else ())
        if op.name in ("util.global.load", "util.global.store")
    ]
    sizes = {
        name: size
        for op, name in accesses
        if name in wanted and op.operands and (size := constant_integer(op.operands[0])) is not None
    }
    for op, name in accesses:
        if name in sizes:
            for result in op.results:
                result.replace_uses(Builder.before(op).integer(sizes[name]))
            op.erase()


def shield_named_storage(module: Module) -> None:
    """Hide from IREE's folders what goes into named storage, and what is exported beside it.

    They would turn a write of zeros into new storage, and return the handle of an overwritten
    argument for its old value.
    """
    for function in module.root.body:
        ops = list(function.walk(func.EXECUTABLES))
        sites = [(op, 4) for op in ops if stream.named_import(op)]
        for op, index in sites and [*sites, *((op, 0) for op in ops if op.name == stream.EXPORT)]:
            source = op.operands[index]
            shield = Builder.before(op).create(_SHIELD, [source], [source.type])
            shield.set_attr("lastuse.shield", "unit")
            op.set_operand(index, shield.result)


def deliveries(module: Module) -> list[tuple[Operation, Value, Operation]]:
    """Each named write, with its handle and an op that hands its result to the caller."""
    found = []
    for write in module.root.walk(func.EXECUTABLES):
        imported, pending = stream.named_import(write), [write]
        while imported and pending:
            for user, _ in pending.pop().result.uses:
                if user.name in (stream.CAST, stream.CLONE):
                    pending.append(user)
                elif user.name in (stream.EXPORT, "stream.timepoint.barrier"):
                    found.append((write, imported.operands[0], user))
    return found


def mutated_arguments(module: Module, signatures: Signatures) -> dict[str, list[int]]:
    """For each function, the arguments that it updates for its caller, who has not donated them."""
    found = {}
    for name, signature in signatures.items():
        parameters = (it for f in entry_functions(module, name) for it in f.body.arguments)
        written = {parameter.index for parameter in parameters if _named_write(parameter)}
        found[name] = sorted(written - set(signature["tf.aliasing_output"]))
    return found


def _mark_writable(function: Operation, index: int) -> None:
    stated = function.attr_text("arg_attrs")
    listed = split_list(stated[1:-1]) if stated else ["{}"] * len(function.body.arguments)
    marked = {**entries(listed[index][1:-1]), "bufferization.writable": "true"}
    listed[index] = f"{{{dictionary_body(marked)}}}"
    function.set_attr("arg_attrs", f"[{', '.join(listed)}]")


def _named_write(handle: Value) -> Operation | None:
    """An update that delivers a result into the storage of `handle`."""
    pending = [user.result for user, _ in handle.uses if user.name == stream.IMPORT]
    while pending:
        for user, index in pending.pop().uses:
            if user.name == stream.AWAIT:
                pending.append(user.results[index])
            elif index == 0 and stream.named_import(user):
                return user
    return None


def _return_old_contents(module: Module, leaving: Operation, index: int) -> None:
    """IREE returns the handle of an argument for its value, even if it overwrites that storage."""
    handle = leaving.operands[index]
    write = _named_write(handle) if handle.producer is None else None
    if write is None or (imported := stream.named_import(write)) is None:
        return
    if write.block not in (leaving.block, handle.block):
        cause = f"result {index} is the old value of an argument that a nested block overwrites"
        raise module.error(leaving, f"{cause}, and IREE has lost that value")
    properties = {"source_encoding": imported.attr_text("result_encoding") or ""}
    if affinity := stream.own_affinity(imported):
        properties["affinity"] = affinity
    operands = [write.operands[0], *imported.operands[1:]]
    export = Builder.before(leaving, write).create(
        stream.EXPORT, operands, [handle.type], properties
    )
    leaving.set_operand(index, export.result)
