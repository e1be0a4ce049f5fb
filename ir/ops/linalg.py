"""`linalg` and `iree_linalg_ext`: ops that read their inputs and write their destinations."""

from dataclasses import replace

from lastuse.ir.affine import AffineMap
from lastuse.ir.core import Operation
from lastuse.ir.dialects.traps import shapes_may_differ
from lastuse.ir.ops.record import TERMINATOR, Effect, Record, dialect, everything


def destinations(op: Operation) -> list[int]:
    """The last tensors, one for each result. On memrefs the `outs`, or else all of them."""
    if op.results:
        tensors = [at for at, value in enumerate(op.operands) if value.type.kind == "tensor"]
        return tensors[-len(op.results) :]
    is_linalg = op.name.startswith("linalg.")
    first = op.attr("operandSegmentSizes", (0,))[0] if is_linalg else 0
    return [at for at in range(first, len(op.operands)) if op.operands[at].type.kind == "memref"]


def _maps(op: Operation) -> tuple[AffineMap, ...]:
    maps: tuple[AffineMap, ...] = op.attr("indexing_maps", ())
    return maps


def _needed(op: Operation) -> list[int]:
    """A memref whose element the body ignores is not read."""
    elements = op.body.arguments if op.regions else []
    if len(elements) != len(op.operands):
        return list(everything(op))
    return [e.index for e in elements if e.uses or op.operands[e.index].type.kind != "memref"]


def _unread(op: Operation) -> list[int]:
    """The destinations whose old elements the body ignores, and that no map leaves a part of."""
    elements, maps = op.body.arguments if op.regions else [], _maps(op)
    return [
        index
        for index in destinations(op)
        if op.results
        if not (index < len(elements) and elements[index].uses)
        if not maps or maps[index].is_permutation
    ]


def _maps_agree(op: Operation, read: int, written: int) -> bool:
    maps = _maps(op)
    return bool(maps) and maps[read] == maps[written] and maps[written].is_permutation


def _pointwise(op: Operation, read: int, written: int) -> bool:
    if _maps(op):
        return _maps_agree(op, read, written)
    return len(op.operands[read].type.shape) == len(op.operands[written].type.shape)


#: Any op of `linalg` that has a body. Only its maps can tell that it writes every element.
STRUCTURED = Record(
    Effect.REGIONS,
    traps=shapes_may_differ,
    reads=_needed,
    writes=destinations,
    replaces=lambda op: _unread(op) if _maps(op) else (),
    in_step=_maps_agree,
    on_memrefs=True,
)
_REARRANGING = replace(STRUCTURED, replaces=_unread)
_POINTWISE = replace(_REARRANGING, in_step=_pointwise)
_UPDATING = Record(traps=shapes_may_differ, writes=destinations, on_memrefs=True)
_REPLACING = replace(_UPDATING, replaces=lambda op: destinations(op) if op.results else ())
#: Indices and the sizes of windows are checked only by a run.
_EXTENDED = replace(_UPDATING, traps=True)

RECORDS = {
    **dialect(
        "linalg",
        {
            "yield": TERMINATOR,
            "index": Record(),
            "fill": replace(_POINTWISE, fills=True, cheap=True),
            """abs add ceil copy div div_unsigned elementwise elemwise_binary elemwise_unary erf exp
            fill_rng_2d floor log map max min mul negf powf reciprocal round rsqrt select sqrt
            square sub tanh""": _POINTWISE,
            "broadcast transpose": _REARRANGING,
            "pack softmax unpack": _REPLACING,
        },
    ),
    **dialect(
        "iree_linalg_ext",
        {
            "yield": TERMINATOR,
            "index": Record(),
            """dequantize_affine fft gather im2col quantize_affine winograd.filter_transform
            winograd.input_transform winograd.output_transform""": _EXTENDED,
            """arg_compare attention map_load map_store online_attention scan scatter sort topk
            topk_v2""": replace(_EXTENDED, effects=Effect.REGIONS),
        },
    ),
}
