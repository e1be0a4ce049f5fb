"""The attributes that the backend understands. Any other may change what its op computes."""

from fnmatch import fnmatchcase
from functools import lru_cache

from lastuse.backend.values import Trap
from lastuse.ir.attributes import entries
from lastuse.ir.core import Operation

#: On any op: promises, placement, and the marks of tools. None changes a result that is defined.
_HINTS = """
    affinity alignment arg_attrs assumptions compilation_info doc execution_affinity fastmath
    invariant is_immutable isExact library_call lowering_config mapping message msg name no_inline
    nofold nonNeg nontemporal operand_segment_sizes operandSegmentSizes overflowFlags
    res_attrs root_op translation_info unique
"""
_SLICES = "*_slice *.dispatch.tensor.* memref.reinterpret_cast memref.subview"
_WINDOWS = "linalg.*conv_* linalg.pooling_*"
#: The ops on which some attributes are honoured. A named op of `linalg` honours most by its body.
_HONOURED = {
    "roundingmode": "arith.addf arith.subf arith.mulf arith.divf arith.convertf arith.truncf "
    "arith.scaling_truncf math.fma",
    "predicate": "arith.cmp?",
    "pred": "index.cmp",
    "value": "*constant check.*_const ub.poison",
    "static_offsets static_sizes static_strides": _SLICES,
    "reassociation static_output_shape": "*.collapse_shape *.expand_shape",
    "static_low static_high": "tensor.pad",
    "gather_dims scatter_dims": "tensor.gather tensor.scatter",
    "dim": "linalg.index iree_linalg_ext.index tensor.concat",
    "dimension": "*.workgroup.* linalg.softmax iree_linalg_ext.*",
    "dimensions": "linalg.broadcast linalg.reduce",
    "permutation": "*.transpose",
    "indexing_maps iterator_types": "linalg.* iree_linalg_ext.* vector.contract",
    "cast fun kind": "linalg.*",
    "strides dilations": _WINDOWS,
    "inner_dims_pos outer_dims_perm static_inner_tiles": "linalg.pack linalg.unpack",
    "dimension_map unique_indices": "iree_linalg_ext.gather iree_linalg_ext.scatter",
    "inclusive reduction_dim": "*.scan",
    "is_sorted is_stable": "iree_linalg_ext.topk_v2 iree_linalg_ext.sort",
    "input_unsigned quant_min quant_max storage_unsigned zp_unsigned": "iree_linalg_ext.*_affine",
    "image_dimensions kernel_dimensions kernel_size output_tile_size": "iree_linalg_ext.winograd.*",
    "decomposition_config": "iree_linalg_ext.*attention",
    "callee": "*.call",
    "cases": "scf.index_switch",
    "unsignedCmp": "scf.for scf.parallel",
    "staticLowerBound staticUpperBound staticStep": "scf.forall",
    "map condition static_basis disjoint": "affine.*",
    "lowerBoundMap upperBoundMap step": "affine.for",
    "lowerBoundsMap upperBoundsMap lowerBoundsGroups upperBoundsGroups": "affine.parallel",
    "reductions steps": "affine.parallel",
    "isDataCache isWrite localityHint": "*.prefetch",
    "kind": "memref.atomic_rmw vector.*",
    "memory_space read_only restrict writable": "bufferization.*",
    "in_bounds permutation_map": "vector.transfer_*",
    "offsets sizes strides": "vector.*_strided_slice",
    "static_position": "vector.extract vector.insert",
    "mask mask_dim_sizes reduction_dims": "vector.shuffle vector.constant_mask vector.*reduction",
    "punctuation stringLiteral key resource_encodings": "vector.print *.trace",
    "entry_points tied_operands": "flow.* stream.* util.call",
    "consume result_encoding source_encoding target_encoding": "*.tensor.import *.tensor.export",
    "source_affinity target_affinity storage target": "*.transfer flow.tensor.barrier",
    "encoding": "stream.tensor.sizeof hal.encoding_type",
    "sync flags buffer_usage memory_types": "stream.timepoint.await hal.fence.* hal.buffer.assert",
    "ordinal": "*.workload.ordinal",
    "index type": "hal.buffer_view.dim hal.element_type",
    "global": "util.global.*",
    "max_value min_value semantic_type sizedType": "util.numeric.optional_narrow util.sizeof",
    "atol rtol": "check.*",
}


@lru_cache(1 << 12)
def is_understood(op: str, attribute: str) -> bool:
    # MLIR's discardable attributes, which must not change a result, have a dialect in their name.
    if "." in attribute or attribute.startswith("_") or attribute in _HINTS.split():
        return True
    return any(
        fnmatchcase(op, pattern)
        for attributes, patterns in _HONOURED.items()
        if attribute in attributes.split()
        for pattern in patterns.split()
    )


def unknown_attribute(op: Operation) -> str | None:
    for text in (op.properties, op.attributes):
        for name in entries(text) if text else ():
            if not is_understood(op.name, name):
                return name
    return None


def check_attributes(op: Operation) -> None:
    if name := unknown_attribute(op):
        raise Trap(
            f"the attribute `{name}` is not known, and may change what the op computes "
            f"(if it is only a mark, give it a prefix, as in `mark.{name}`)"
        )
