"""How the structured ops of `linalg` touch their operands."""

from lastuse.ir.affine import AffineMap
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value

FILL = "linalg.fill"
GENERIC = "linalg.generic"

_POINTWISE_NAMES = """
    abs add ceil copy div div_unsigned elementwise elemwise_binary elemwise_unary erf exp fill
    fill_rng_2d floor log map max min mul negf powf reciprocal round rsqrt select sqrt square sub
    tanh
"""
_POINTWISE = frozenset(f"linalg.{name}" for name in _POINTWISE_NAMES.split())
_REARRANGING = frozenset({"linalg.broadcast", "linalg.softmax", "linalg.transpose"})


def has_destinations(op: Operation) -> bool:
    """Whether `op` reads its first operands and overwrites the last, one for each result."""
    return op.name.startswith("linalg.") and (bool(op.regions) or op.name == "linalg.softmax")


def replaces_all(op: Operation, index: int) -> bool:
    """Whether `op` writes every element of the destination `index`, and reads none."""
    elements = op.body.arguments if op.regions else []
    if index < len(elements) and elements[index].uses:
        return False
    maps: tuple[AffineMap, ...] = op.attr("indexing_maps", ())
    return maps[index].is_permutation if maps else op.name in _POINTWISE or op.name in _REARRANGING


def in_step(op: Operation, read: int, written: int) -> bool:
    """Whether one iteration alone touches an element of either operand, at the same indices."""
    maps: tuple[AffineMap, ...] = op.attr("indexing_maps", ())
    if maps:
        return maps[read] == maps[written] and maps[written].is_permutation
    ranks = {len(op.operands[index].type.shape) for index in (read, written)}
    return op.name in _POINTWISE and len(ranks) == 1


def create_fill(at: Builder, scalar: Value, target: Value) -> Operation:
    """Insert a `linalg.fill` of a tensor or memref whose elements have the type of `scalar`."""
    results = [target.type] if target.type.kind == "tensor" else []
    op = at.create_segmented(FILL, [[scalar], [target]], results)
    body = op.add_region().add_block([scalar.type] * 2)
    Builder.at_end(body).create("linalg.yield", body.arguments[:1])
    return op
