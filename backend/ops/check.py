"""IREE's `check` dialect, in which its tests state what they expect."""

from typing import Any

import numpy as np

from lastuse.backend.constants import decode
from lastuse.backend.translate import Code, Kernel, computes
from lastuse.backend.values import Array, Trap, contents
from lastuse.ir.core import Operation

_ABSOLUTE_TOLERANCE = 1e-4


@computes("check.expect_true", "check.expect_false", "check.expect_all_true")
def expect_truth(code: Code, op: Operation) -> Kernel:
    def check(*operands: Any) -> None:
        if contents(operands[-1]).all() == (op.name == "check.expect_false"):
            raise Trap("the expectation does not hold")

    return check


def _agree(op: Operation, found: Array, wanted: Array) -> Array:
    if "almost" not in op.name:
        bits = f"V{found.itemsize}"
        return np.asarray(found.view(bits) == wanted.view(bits))
    tolerances = op.attr("rtol", 0), op.attr("atol", _ABSOLUTE_TOLERANCE)
    return np.isclose(found.astype(np.float64), wanted.astype(np.float64), *tolerances, True)


@computes(
    *(f"check.expect_{name}{form}" for name in ("eq", "almost_eq") for form in ("", "_const"))
)
def expect_equal(code: Code, op: Operation) -> Kernel:
    text = op.attr_text("value")
    stated = [decode(text, op.operands[-1].type, code.machine.module.weights)] if text else []

    def check(*operands: Any) -> None:
        # Before the values may come their device.
        found, wanted = map(contents, (*operands, *stated)[-2:])
        if found.shape != wanted.shape:
            raise Trap(f"expected shape {list(wanted.shape)}, but found {list(found.shape)}")
        if len(wrong := np.argwhere(~_agree(op, found, wanted))):
            at = tuple(wrong[0].tolist())
            raise Trap(f"expected {wanted[at]} at {list(at)}, but found {found[at]}")

    return check
