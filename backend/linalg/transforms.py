"""The Fourier and Winograd transforms, and affine quantisation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lastuse.backend.integers import reader, unchanged, wrapper
from lastuse.backend.linalg.access import access_of, loop_extents
from lastuse.backend.linalg.region import Update
from lastuse.backend.translate import Code, Frame
from lastuse.backend.values import Array, Trap
from lastuse.ir.core import Operation


def fft(code: Code, op: Operation) -> Update:
    """One stage of butterflies, on real and imaginary parts that are in bit-reversed order."""

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        half = 1 << int(inputs[0]) - 1
        angles = (np.arange(half) * (-np.pi / half)).astype(outputs[0].dtype)
        cosine, sine = inputs[1:] or (np.cos(angles), np.sin(angles))
        *batch, size = outputs[0].shape
        real, imaginary = (part.reshape(*batch, size // (2 * half), 2, half) for part in outputs)
        u, v = real[..., 1, :], imaginary[..., 1, :]
        turned = cosine * u - sine * v, cosine * v + sine * u
        for target, part, term in zip(outputs, (real, imaginary), turned, strict=True):
            pair = part[..., 0, :] + term, part[..., 0, :] - term
            target[...] = np.stack(pair, -2).reshape(target.shape)

    return update


_TILE, _KERNEL = 6, 3
#: Winograd's F(6, 3) evaluates polynomials at these points, and at infinity.
_POINTS = np.array([0, 1, -1, 2, -2, 0.5, -0.5])


def _evaluation(degree: int) -> Array:
    return np.vstack([np.vander(_POINTS, degree, increasing=True), np.eye(degree)[-1]])


def _winograd_matrices() -> dict[str, Array]:
    """Toom-Cook's matrices, scaled as IREE scales them."""
    size = _TILE + _KERNEL - 1
    scales = np.array([1, -2 / 9, -2 / 9, 1 / 90, 1 / 90, 32 / 45, 32 / 45, 1])[:, None]
    return {
        "input": (np.linalg.inv(_evaluation(size)).T / scales).round(9),
        "filter": _evaluation(_KERNEL) * scales,
        "output": _evaluation(_TILE).T,
    }


def winograd(code: Code, op: Operation) -> Update:
    if (op.attr("output_tile_size"), op.attr("kernel_size")) != (_TILE, _KERNEL):
        raise Trap(f"only tiles of {_TILE} and kernels of {_KERNEL} are supported")
    kind = op.name.removeprefix("iree_linalg_ext.winograd.").removesuffix("_transform")
    matrix, size = _winograd_matrices()[kind], _TILE + _KERNEL - 1
    axes = op.attr("kernel_dimensions" if kind == "filter" else "image_dimensions")

    def channels_last(image: Array) -> Array:
        return np.moveaxis(image, axes, (1, 2))

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        (source,), (target,) = inputs, outputs
        if kind == "filter":
            layout = "ijcf" if axes == (0, 1) else "fcij"
            target[...] = np.einsum(f"ai,bj,{layout}->abcf", matrix, matrix, source, optimize=True)
        elif kind == "input":
            padded = np.pad(channels_last(source), [(0, 0), (0, size), (0, size), (0, 0)])
            tiles = sliding_window_view(padded, (size, size), (1, 2))[:, ::_TILE, ::_TILE]
            tiles = tiles[:, : target.shape[3], : target.shape[4]]
            target[...] = np.einsum("ai,bj,nhwcij->abnhwc", matrix, matrix, tiles, optimize=True)
        else:
            tiles = np.einsum("ai,bj,ijnhwc->nhawbc", matrix, matrix, source, optimize=True)
            channels_last(target)[...] = tiles.reshape(channels_last(target).shape)

    return update


def quantization(code: Code, op: Operation) -> Update:
    """The operands are the values, the scale, any zero point, and the output."""
    accesses, quantizes = (
        list(map(access_of, op.attr("indexing_maps"))),
        "dequantize" not in op.name,
    )
    types = [operand.type.element for operand in op.operands]
    read = unchanged if quantizes else reader(types[0], not op.attr("input_unsigned"))
    read_zero = reader(types[2], not op.attr("zp_unsigned")) if len(types) == 4 else unchanged

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        arrays = [np.asarray(operand) for operand in (*inputs, *outputs)]
        extents = loop_extents(accesses, arrays)
        if 0 in extents:
            return
        values, scale, *zeros, target = (
            access.view(array, extents) for access, array in zip(accesses, arrays, strict=True)
        )
        zero = read_zero(zeros[0]).astype(np.int64) if zeros else np.int64(0)
        if quantizes:
            steps = np.rint(values.astype(scale.dtype) / scale) + zero.astype(scale.dtype)
            low, high = (scale.dtype.type(op.attr(name)) for name in ("quant_min", "quant_max"))
            target[...] = wrapper(types[-1])(np.fmin(np.fmax(steps, low), high).astype(np.int64))
        else:
            target[...] = (read(values).astype(np.int64) - zero).astype(scale.dtype) * scale

    return update
