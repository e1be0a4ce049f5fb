"""The indexing maps of structured ops, which the generic form of a named op leaves out."""

import re
from collections.abc import Sequence

from lastuse.backend.constants import decode
from lastuse.backend.values import Trap
from lastuse.ir.affine import AffineMap, Binary, Dim, Expression
from lastuse.ir.core import Operation
from lastuse.ir.types import INDEX

#: The loops that index each operand, a letter each. Scalar operands are left out.
_CONTRACTIONS = {
    "dot": "k k ",
    "matvec": "mk k m",
    "vecmat": "k kn n",
    "matmul": "mk kn mn",
    "matmul_transpose_a": "km kn mn",
    "matmul_transpose_b": "mk nk mn",
    "quantized_matmul": "mk kn mn",
    "mmt4d": "mkac nkbc mnab",
    "batch_matvec": "bmk bk bm",
    "batch_vecmat": "bk bkn bn",
    "batch_matmul": "bmk bkn bmn",
    "batch_matmul_transpose_a": "bkm bkn bmn",
    "batch_matmul_transpose_b": "bmk bnk bmn",
    "quantized_batch_matmul": "bmk bkn bmn",
    "batch_reduce_matmul": "bmk bkn mn",
    "batch_mmt4d": "zmkac znkbc zmnab",
}
_SPATIAL = "dhw"
_WINDOWED = re.compile(r"(conv|depthwise_conv|pooling)(?:_(\d)d)?(?:_(n[a-z]+))?(?:_([a-z]+))?.*")
_POINTWISE = (
    "abs add ceil copy div div_unsigned elemwise_binary elemwise_unary erf exp fill fill_rng_2d "
    "floor log map max min mul negf powf reciprocal round rsqrt select sqrt square sub tanh"
)
_CONVOLUTIONS = (
    "1d 2d 3d 1d_ncw_fcw 1d_nwc_wcf 2d_nchw_fchw 2d_nchw_fchw_q 2d_ngchw_fgchw 2d_ngchw_gfchw "
    "2d_ngchw_gfchw_q 2d_nhwc_fhwc 2d_nhwc_fhwc_q 2d_nhwc_hwcf 2d_nhwc_hwcf_q 2d_nhwgc_gfhwc "
    "2d_nhwgc_gfhwc_q 3d_ncdhw_fcdhw 3d_ndhwc_dhwcf 3d_ndhwc_dhwcf_q"
)
_DEPTHWISE = (
    "1d_ncw_cw 1d_nwc_wc 1d_nwc_wcm 2d_nchw_chw 2d_nhwc_hwc 2d_nhwc_hwc_q 2d_nhwc_hwcm "
    "2d_nhwc_hwcm_q 3d_ncdhw_cdhw 3d_ndhwc_dhwc 3d_ndhwc_dhwcm"
)
_POOLINGS = [
    f"pooling_{layout}_{kind}"
    for layout in ("nwc", "ncw", "nhwc", "nchw", "ndhwc")
    for kind in ("sum", "max", "min", "max_unsigned", "min_unsigned")
]

STRUCTURED_OPS = tuple(
    f"linalg.{name}"
    for name in (
        *("generic", "contract", "elementwise", "transpose", "broadcast", "reduce"),
        *_CONTRACTIONS,
        *_POINTWISE.split(),
        *(f"conv_{name}" for name in _CONVOLUTIONS.split()),
        *(f"depthwise_conv_{name}" for name in _DEPTHWISE.split()),
        *_POOLINGS,
    )
)


def output_count(op: Operation) -> int:
    return len(op.body.terminator.operands)


def indexing_maps(op: Operation) -> Sequence[AffineMap]:
    """One map for each operand, from the loops of `op` to the operand's indices."""
    stated: Sequence[AffineMap] | None = op.attr("indexing_maps")
    if stated:
        return stated
    name = op.name.removeprefix("linalg.")
    if name in _CONTRACTIONS:
        first, second, output = _CONTRACTIONS[name].split(" ")
        loops = list(dict.fromkeys(output + first + second))
        rows = [[Dim(loops.index(loop)) for loop in row] for row in (first, second, output)]
        return _maps(len(loops), [*rows[:2], *[[]] * (len(op.operands) - 3), rows[2]])
    if windowed := _WINDOWED.fullmatch(name):
        return _windowed_maps(op, *windowed.groups())
    return _pointwise_maps(op, name)


def _maps(loops: int, rows: Sequence[Sequence[Expression]]) -> list[AffineMap]:
    return [AffineMap(loops, 0, tuple(row)) for row in rows]


def _pointwise_maps(op: Operation, name: str) -> list[AffineMap]:
    loops = max(len(operand.type.shape) for operand in op.operands)
    every = [Dim(loop) for loop in range(loops)]
    rest = [dim for dim in every if dim.index not in op.attr("dimensions", ())]
    if name == "transpose":
        return _maps(loops, [[Dim(op.attr("permutation").index(i)) for i in range(loops)], every])
    if name == "broadcast":
        return _maps(loops, [rest, every])
    if name == "reduce":
        return _maps(loops, [every] * output_count(op) + [rest] * output_count(op))
    shaped = [value.type.kind != "vector" and value.type.shape for value in op.operands]
    return _maps(loops, [every if shape else [] for shape in shaped])


def _windowed_maps(
    op: Operation, family: str, rank: str | None, image: str | None, window: str | None
) -> list[AffineMap]:
    """A convolution or pooling spells the layouts of its image and its filter in its name."""
    image = image or _SPATIAL[-int(rank or 0) :]
    spatial = [axis for axis in image if axis in _SPATIAL]
    if family == "pooling" or window is None:
        window = "".join(spatial)
    output = image.replace("c", "f") if family == "conv" else image + "m" * ("m" in window)
    # A capital letter is a position within the window.
    window = "".join(axis.upper() if axis in spatial else axis for axis in window)
    dims = {loop: Dim(i) for i, loop in enumerate(dict.fromkeys(output + window + image))}
    strides, dilations = (_factors(op, name, len(spatial)) for name in ("strides", "dilations"))
    sliding: dict[str, Expression] = {
        axis: Binary(
            "+", Binary("*", dims[axis], stride), Binary("*", dims[axis.upper()], dilation)
        )
        for axis, stride, dilation in zip(spatial, strides, dilations, strict=True)
    }
    rows: list[Sequence[Expression]] = [
        [sliding.get(axis, dims[axis]) for axis in image],
        [dims[axis] for axis in window],
        *[[]] * (len(op.operands) - 3),
        [dims[axis] for axis in output],
    ]
    return _maps(len(dims), rows)


def _factors(op: Operation, name: str, count: int) -> list[int]:
    text = op.attr_text(name)
    factors: list[int] = decode(text, INDEX, {}).tolist() if text else [1] * count
    if len(factors) != count:
        raise Trap(f"{name} has {len(factors)} entries for {count} spatial dimensions")
    return factors
