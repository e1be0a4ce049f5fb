"""Each op that is blamed is enough for its copy or its stay, and without them all there is none.

The blamed ops of a random program are taken out one after another, until the finding is gone. Then
the first is put back, and the finding must return.
"""

import random
from collections import Counter
from itertools import islice
from typing import NamedTuple

import pytest

from lastuse.explanations.findings.given import position
from lastuse.ir.builder import Builder
from lastuse.ir.dialects import func
from lastuse.ir.dialects import stream as stream_ops
from lastuse.ir.types import parse_type
from lastuse.rewrite.pipeline import run_passes
from tests.generators import loops, stream, tensor
from tests.support import CASES, ROOT, parse, rules_of, solver

IN_ORDER = ROOT / "tests" / "explain" / "in_order.dl"
MOST_REMOVED = 6
USES = ("escapes", "later_use", "live_alias", "stored")
SOURCES = ("borrowed_argument", "constant", "global_not_replaced")
CONFLICTS = ("carry_conflict", "memory_conflict")


class Blame(NamedTuple):
    cause: str
    place: tuple
    value: str


def fresh(at, like):
    """New storage of the type of `like`, with contents that no pass can make a second time."""
    zero, start = at.integer(0, parse_type("i32")), at.integer(0)
    if like.type.kind == "tensor":
        sizes = [at.integer(4) for size in like.type.shape if size is None]
        blank = at.create("tensor.empty", sizes, [like.type]).result
        indices = [start] * len(like.type.shape)
        return at.create("tensor.insert", [zero, blank, *indices], [like.type]).result
    size, end = at.integer(16), at.integer(4)
    type = parse_type(like.type.text.replace("constant", "*"))
    blank = at.create(stream_ops.SPLAT, [zero, size], [type]).result
    return at.create("stream.async.fill", [blank, size, start, end, end, zero], [type]).result


def take_out(op, blame):
    """Returns whether `op` no longer has the part in the program that it is blamed for."""
    if blame.cause in CONFLICTS:
        if op.regions or any(result.type.text != "i32" for result in op.results):
            return False
        for result in op.results:
            result.replace_uses(Builder.before(op).integer(0, result.type))
        op.erase()
        return True
    made = [*op.results, *(op.body.arguments if op.name in func.FUNCTIONS else ())]
    used = [at for at, value in enumerate(op.operands) if value.name == blame.value]
    if blame.cause in SOURCES:
        for value in (each for each in made if each.name == blame.value):
            at = Builder.after(op) if value.producer else Builder.at_start(op.body)
            value.replace_uses(new := fresh(at, value))
            new.name, value.name = value.name, ""
            return True
    elif blame.cause in USES:
        for index in used:
            op.set_operand(index, fresh(Builder.before(op), op.operands[index]))
        return bool(used)
    elif blame.cause == "loop":
        uses = [(user, at) for user in op.walk() for at in range(len(user.operands))]
        uses = [(it, at) for it, at in uses if it is not op and it.operands[at].name == blame.value]
        for user, index in uses:
            user.set_operand(index, fresh(Builder.before(user), user.operands[index]))
        return bool(uses)
    return False


def blames(text, passes, removed=()):
    """For each copy and each stay, the blame. None if some op could not be taken out."""
    module = parse(text)
    ops = {position(op): op for op in reversed(list(module.root.walk()))}
    if not all(take_out(ops[each.place], each) for each in removed):
        return None
    deciding = solver(rules=rules_of("default", (IN_ORDER,)))
    deciding.journal = []
    run_passes(module, deciding, passes)
    found = {}
    for each in deciding.journal:
        if each.kind == "kept_copy" or each.cause in CONFLICTS:
            last, name = each.trail[-1], each.value.name if each.value else ""
            blame = Blame(each.cause, position(last.op), last.value.name if last.value else "")
            found[position(each.op), name] = blame
    return found


def confirmed(text, passes, most=3):
    """The causes that could be put to the test. Fails on one that is not true."""
    causes = Counter()
    given = blames(text, passes).items()
    for subject, first in islice((it for it in given if it[1].place != it[0][0]), most):
        removed, found = [first], {}
        while len(removed) <= MOST_REMOVED:
            found = blames(text, passes, removed)
            if not found or subject not in found or found[subject].place == subject[0]:
                break
            if first.cause == "carry_conflict" != found[subject].cause:
                # The loop could carry the location now, but for something that is no access.
                del found[subject]
                break
            assert found[subject] not in removed, f"{found[subject]} is still blamed for {subject}"
            removed.append(found[subject])
        if found is not None and subject not in found:
            again = blames(text, passes, removed[1:])
            assert subject in again, f"{subject} goes although {first} stays"
            causes[first.cause] += 1
    return causes


KINDS = {
    "stream": (lambda rng: stream.program(rng, 10), ["elide-copies"]),
    "tensor": (lambda rng: tensor.program(rng, 10), ["bufferize"]),
    "loops": (loops.program, ["hoist"]),
}


@pytest.mark.thorough
@pytest.mark.parametrize("first", range(0, 18, 6))
@pytest.mark.parametrize("kind", KINDS)
def test_the_blame_in_random_programs(kind, first):
    draw, passes = KINDS[kind]
    seeds = range(first, first + 6)
    causes = sum((confirmed(draw(random.Random(seed)), passes) for seed in seeds), Counter())
    assert causes


def test_the_blame_for_a_later_use():
    text = (CASES / "stream" / "select_then_fill.mlir").read_text()
    assert confirmed(text, ["elide-copies"]) == {"later_use": 1}


def test_a_pair_that_stays_blames_the_third_access():
    found = blames((CASES / "loops" / "transfer_pair_two_reshapes.mlir").read_text(), ["hoist"])
    lines = {place[0]: (blame.cause, blame.place[0]) for (place, _), blame in found.items()}
    third = "carry_conflict", 18
    assert lines == {17: third, 18: ("memory_conflict", 20), 20: third}
