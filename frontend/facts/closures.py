"""What crosses the border of dispatch and execution regions, and what could move inside."""

from collections.abc import Iterator

from lastuse.frontend.facts.provider import Facts, Request, provides
from lastuse.frontend.facts.value_numbers import has_plain_body
from lastuse.ir.attributes import Elements
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import closures, flow, stream
from lastuse.ir.dialects.arith import CONSTANTS, constant_integer
from lastuse.ir.dialects.closures import Capture, Output, Signature
from lastuse.ir.dialects.effects import is_pure
from lastuse.ir.dialects.linalg import is_structured
from lastuse.ir.ops import record_of

_WIDENINGS = frozenset({"arith.extf", "arith.extsi", "arith.extui"})
_SCALAR_KINDS = ("index", "integer", "float")
_UNKNOWN_SIZE = float("inf")


def _closures(request: Request) -> Iterator[tuple[Operation, Signature]]:
    for op in request.program.ops:
        if op.name in closures.CLOSURES and (found := closures.signature(op)):
            yield op, found


@provides(
    "closure",
    "open_closure_block",
    "capture",
    "capture_form",
    "holds_constant",
    "closure_result",
    "closure_conduit",
    "result_storage",
    "result_like_capture",
    "result_form",
    "declared_access",
    "binding_store",
    "whole_store",
)
def _borders(request: Request) -> None:
    rows = request.rows
    forms: dict[object, int] = {}
    for op, (captures, outputs) in _closures(request):
        rows["closure"].append((op.id,))
        if op.name == flow.REGION:
            rows["open_closure_block"] += [(op.id, block.id) for block in op.regions[0].blocks]
        for capture in captures:
            _state_capture(rows, op, capture)
            form = forms.setdefault(_capture_form(op, capture), len(forms))
            rows["capture_form"].append((capture.inner.id, form))
        by_inner: dict[Value | None, Capture] = {capture.inner: capture for capture in captures}
        ends = closures.exits(op)
        for output in outputs:
            _state_output(rows, op, output, ends, by_inner.get(output.storage))
            if ends:
                given = [end.operands[output.result.index] for end in ends]
                form = forms.setdefault((op, output.storage, *given), len(forms))
                rows["result_form"].append((output.result.id, form))
        if op.name == flow.WORKGROUPS:
            _state_bindings(rows, op)
    stores = (op for op in request.program.ops if op.name == flow.STORE)
    rows["binding_store"] += [(op.id, op.operands[1].id) for op in stores]


def _capture_form(op: Operation, capture: Capture) -> object:
    type = capture.inner.type
    if type.kind != "resource":
        return op, type.inner if type.kind == "binding" else type
    size = op.operands[capture.operands[1]]
    return op, type, constant_integer(size) or size


def _state_capture(rows: Facts, op: Operation, capture: Capture) -> None:
    outer, inner, operands = capture
    rows["capture"].append((op.id, inner.id, outer.id))
    rows["closure_conduit"] += [(op.id, index, inner.id) for index in operands]
    producer = outer.producer
    if producer is None or inner.type is not outer.type or inner.type.kind == "tensor":
        return
    if op.name == flow.WORKGROUPS or (
        op.name == "stream.async.execute"
        and producer.block.parent_op.name not in stream.REGIONS
        and stream.inherited_affinity(producer) == stream.inherited_affinity(op)
    ):
        rows["holds_constant"].append((inner.id,))


def _state_output(
    rows: Facts, op: Operation, output: Output, ends: list[Operation], tied: Capture | None
) -> None:
    result = output.result
    rows["closure_result"].append((op.id, result.id))
    rows["closure_conduit"] += [(op.id, index, result.id) for index in output.operands]
    for end in ends:
        indices = closures.exit_operands(end, result)
        rows["closure_conduit"] += [(end.id, index, result.id) for index in indices]
    if output.storage is not None:
        rows["result_storage"].append((result.id, output.storage.id))
    if tied is not None and result.type.kind == "tensor" and result.type is tied.outer.type:
        dims = [op.operands[index] for index in tied.operands[1:]]
        if dims == [op.operands[index] for index in output.operands]:
            rows["result_like_capture"].append((result.id,))


def _state_bindings(rows: Facts, op: Operation) -> None:
    bindings = (value for value in op.body.arguments if value.type.kind == "binding")
    rows["declared_access"] += [(op.id, value.id, flow.access(value)) for value in bindings]
    if flow.always_runs(op):
        stores = (inner for inner in op.body if inner.name == flow.STORE)
        rows["whole_store"] += [(store.id,) for store in stores if flow.covers_binding(store)]


def _constant_bytes(op: Operation) -> float | None:
    """The bytes that a constant takes in the program, 0 for a scalar or splat; None if not one."""
    if op.name == "stream.async.splat":
        pattern = op.operands[0].producer
        return 0 if pattern is not None and pattern.name in CONSTANTS else None
    if op.name not in CONSTANTS and op.name != "stream.async.constant":
        return None
    constant = op.attr("value")
    if not isinstance(constant, Elements):
        return 0 if op.result.type.kind in _SCALAR_KINDS else None
    size = 0 if constant.is_splat else constant.type.byte_size
    return _UNKNOWN_SIZE if size is None else size


@provides("constant_size", "inlining_limit")
def _constants(request: Request) -> None:
    found = ((op, _constant_bytes(op)) for op in request.program.ops)
    sizes = {op.result.id: size for op, size in found if size is not None}
    limit = request.settings.max_inlined_constant_bytes
    ranks = {size: rank for rank, size in enumerate(sorted({0, limit or 0, *sizes.values()}))}
    request.rows["constant_size"] += [(value, ranks[size]) for value, size in sizes.items()]
    if limit is not None:
        request.rows["inlining_limit"].append((ranks[limit],))


def _is_cheap(op: Operation) -> bool:
    record = record_of(op)
    is_scalar = (record.elementwise or op.name == "scf.if") and all(
        value.type.kind in _SCALAR_KINDS for value in (*op.operands, *op.results)
    )
    if not (is_scalar or record.cheap or _fills_or_widens(op)):
        return False
    return has_plain_body(op) if op.regions else is_pure(op)


def _fills_or_widens(op: Operation) -> bool:
    """Cloning such an op lets no tensor, or only the narrow one, cross the border."""
    if op.name != "linalg.generic" or "reduction" in (op.attr_text("iterator_types") or ""):
        return False
    names = [inner.name for inner in op.body]
    reads_tensors = op.segments()[0] or any(element.uses for element in op.body.arguments)
    return not reads_tensors or (len(names) == 2 and names[0] in _WIDENINGS)


@provides("cheap_producer", "producer_input", "fuses_destination")
def _cheap_producers(request: Request) -> None:
    ops, rows = request.program.ops, request.rows
    if not any(op.name == flow.REGION for op in ops):
        return
    # An affine loop or access takes an index that is computed only if that is outside all regions.
    pins_indices = any(op.name.startswith("affine.") and not record_of(op).cheap for op in ops)
    for op in ops:
        if is_structured(op):
            rows["fuses_destination"].append((op.id,))
        if not op.results or (pins_indices and op.operands and op.result.type.kind == "index"):
            continue
        if _is_cheap(op):
            rows["cheap_producer"] += [(op.id, value.id) for value in op.results]
            rows["producer_input"] += [(op.id, value.id) for value in closures.inputs(op)]


PROVIDERS = [_borders, _constants, _cheap_producers]
