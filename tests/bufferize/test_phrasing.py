"""How a program is phrased does not change how much it copies and allocates."""

import random

import pytest

from lastuse.ir.builder import Builder
from lastuse.ir.types import shaped_type
from lastuse.rewrite import pieces
from tests.bufferize.running import checked
from tests.generators.tensor import program
from tests.support import iree_opt, parse, printed


def _uses(module, rng):
    sites = [
        (op, index)
        for op in module.root.walk()
        for index, value in enumerate(op.operands)
        if value.type.kind == "tensor" and value.type.is_static
        if op.parent_op.name not in ("scf.forall.in_parallel", "vector.mask")
    ]
    return rng.sample(sites, min(len(sites), 4))


def with_casts(text, rng):
    module = parse(text)
    for op, index in _uses(module, rng):
        at, value = Builder.before(op), op.operands[index]
        loose = shaped_type("tensor", [None] * len(value.type.shape), value.type.inner)
        hidden = at.create("tensor.cast", [value], [loose]).result
        op.set_operand(index, at.create("tensor.cast", [hidden], [value.type]).result)
    return printed(module)


def with_whole_slices(text, rng):
    module = parse(text)
    for op, index in _uses(module, rng):
        op.set_operand(index, pieces.whole_slice(Builder.before(op), op.operands[index]))
    return printed(module)


def reordered(text, rng):
    """Empty tensors and slices move up or down, as far as their operands and users allow."""
    module = parse(text)
    for op in list(module.root.walk()):
        if op.name not in ("tensor.empty", "tensor.extract_slice"):
            continue
        if rng.random() < 0.5:
            while op.previous and not any(v.producer is op.previous for v in op.operands):
                op.move_before(op.previous)
        else:
            while op.next.next and not any(op.result in inner.operands for inner in op.next.walk()):
                op.next.move_before(op)
    return printed(module)


def shuffled(text, rng):
    """The ops of each block, in any order that their operands allow."""
    module = parse(text)
    for block in {op.block: None for op in module.root.walk() if op.results}:
        waiting = {
            op: {value.producer for inner in op.walk() for value in inner.operands} - {op}
            for op in list(block)[:-1]
        }
        while waiting:
            op = rng.choice([op for op, needs in waiting.items() if needs.isdisjoint(waiting)])
            op.move_before(block.terminator)
            del waiting[op]
    return printed(module)


def cost(text, passes):
    outcome = checked(text, passes)
    return outcome.copies, outcome.allocations


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.sampled(36)
def test_rephrasing_adds_no_copy_and_no_allocation(seed):
    text = program(random.Random(seed), 6)
    for passes, rephrasings in (
        (None, (with_casts, with_whole_slices, reordered)),
        (["bufferize"], (with_casts, with_whole_slices)),
    ):
        copies, allocations = cost(text, passes)
        for rephrase in rephrasings:
            found = cost(rephrase(text, random.Random(seed)), passes)
            assert found[0] <= copies and found[1] <= allocations, rephrase.__name__


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.sampled(8)
def test_any_order_of_independent_ops_adds_no_copy(seed):
    """It may add an allocation: the order says how many buffers are live at once."""
    text = program(random.Random(seed), 6)
    assert cost(shuffled(text, random.Random(seed)), None)[0] <= cost(text, None)[0]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.sampled(16)
def test_canonical_form_at_most_trades_an_allocation_for_a_copy(seed):
    text = program(random.Random(seed), 6)
    given, found = cost(text, None), cost(iree_opt(text, "--canonicalize"), None)
    assert found[1] <= given[1] and sum(found) <= sum(given)
