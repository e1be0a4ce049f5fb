"""Right programs with one thing changed. Each mutant says whether it runs wrong on the backend."""

import random
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from lastuse import backend
from lastuse.analysis.solver import Solution, Solver
from lastuse.frontend.numbering import Numbering
from lastuse.ir.builder import Builder, clone
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.rewrite.pipeline import run_certified
from lastuse.support.errors import LastuseError
from tests.bufferize.running import run
from tests.checker.judging import copy_of, facts_of, kinds_of
from tests.generators import stream as stream_programs
from tests.generators import tensor as tensor_programs
from tests.support import optimized, parse, rules_of

_EACH, _AT_ONCE = 100, 500


class Mutant(NamedTuple):
    name: str
    is_wrong: bool
    #: For one that runs wrong, whether the checker reports a hazard.
    is_reported: bool


def _ops(module):
    return list(module.root.walk(EXECUTABLES))


def _differs(expected, running):
    try:
        found = running()
    except LastuseError:
        return True
    pairs = zip(found.results, expected.results, strict=True)
    is_same = all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
    return not is_same or not found.inputs_intact or bool(found.leaks)


def _edited(seed, module, edits, is_wrong):
    """Each edit is a function and its arguments, of which the first is the number of an op.

    Yields the name of each mutant, with the checker's facts if it runs wrong.
    """
    random.Random(seed).shuffle(edits)
    # There are far more ways to move an op than to remove one.
    for edit, number, *rest in sorted(edits, key=lambda each: each[0] is move)[:_EACH]:
        mutant = copy_of(module)
        edit(_ops(mutant)[number], *rest)
        yield f"seed {seed}: {edit.__name__} {number} {rest}", is_wrong(mutant) and facts_of(mutant)


def _judged(make, seeds):
    mutants, found = (mutant for seed in seeds for mutant in make(seed)), []
    while batch := dict(islice(mutants, _AT_ONCE)):
        wrong = {name: facts for name, facts in batch.items() if facts}
        kinds = dict(zip(wrong, kinds_of(list(wrong.values())), strict=True))
        found += [Mutant(n, n in wrong, bool(kinds.get(n, set()) - {"unknown_op"})) for n in batch]
    return found


def stream_mutants(seeds):
    """A copy is removed, or a write moves up over a read."""
    return _judged(_stream_edits, seeds)


def free_mutants(seeds):
    """A free moves up, goes, or comes twice."""
    return _judged(_free_edits, seeds)


def plan_mutants(seeds):
    """The plan of `bufferize` loses a copy: the write is in place, or its new buffer is not filled."""
    return [mutant for seed in seeds for mutant in _plan_losses(seed)]


def remove_copy(op):
    op.result.replace_uses(op.operands[0])
    op.erase()


def move(op, distance):
    """Up its block."""
    anchor = op
    for _ in range(distance):
        anchor = anchor.previous
    op.move_before(anchor)


def _room_above(op):
    """The ops that `op` could pass and still find its operands."""
    makers, passed = {value.producer for value in op.operands}, []
    while (previous := (passed[-1] if passed else op).previous) and previous not in makers:
        passed.append(previous)
    return passed


def _takes_storage(op, kind):
    return any(value.type.kind == kind for inner in op.walk() for value in inner.operands)


def _stream_edits(seed):
    text = stream_programs.program(random.Random(seed), 20)
    given, module = parse(text), optimized(text)
    trials = [backend.random_inputs(given, "main", each) for each in range(2)]
    expected = [backend.run_module(given, "main", t, overwrite_resources=False) for t in trials]
    edits = []
    for number, op in enumerate(_ops(module)):
        if op.name in (stream.CLONE, stream.TRANSFER) and op.result.type is op.operands[0].type:
            edits.append((remove_copy, number))
        elif stream.ties(op):
            passed = enumerate(_room_above(op), 1)
            edits += [(move, number, n) for n, e in passed if _takes_storage(e, "resource")]

    def is_wrong(mutant):
        return any(
            _differs(e, lambda t=t: backend.run_module(mutant, "main", t, overwrite_resources=True))
            for t, e in zip(trials, expected, strict=True)
        )

    return _edited(seed, module, edits, is_wrong)


def remove_free(op):
    op.erase()


def repeat_free(op):
    Builder.before(op).insert(clone(op))


def _free_edits(seed):
    text = tensor_programs.program(random.Random(seed), 14)
    given, module = parse(text), optimized(text, ["bufferize"])
    inputs = backend.random_inputs(given)
    expected, edits = run(given, inputs), []
    for number, op in enumerate(_ops(module)):
        if op.name == "memref.dealloc":
            passed = enumerate(_room_above(op), 1)
            edits += [(move, number, n) for n, e in passed if _takes_storage(e, "memref")][:12]
            edits.append((random.Random(number).choice([remove_free, repeat_free]), number))
    return _edited(seed, module, edits, lambda m: _differs(expected, lambda: run(m, inputs)))


@dataclass
class _Forgetful(Solver):
    """Gives the passes the rows that it gave them before, less one copy."""

    answers: dict = None
    forgotten: tuple = ()
    asked: int = 0

    def solve(self, module, relations):
        self.asked += 1
        if self.asked not in self.answers:
            self.answers[self.asked] = super().solve(module, [*relations, "relaid"]).ids
        ids = self.answers[self.asked]
        if "renewed" in ids:
            names, row = self.forgotten or ((), None)
            ids = ids | {name: [each for each in ids[name] if each != row] for name in names}
        return Solution(Numbering(module), self.rules, ids)


def _plan_losses(seed):
    given = parse(tensor_programs.program(random.Random(seed), 14))
    inputs = backend.random_inputs(given)
    expected, whole = run(given, inputs), _Forgetful(rules_of("default"), "clingo", answers={})
    run_certified(copy_of(given), replace(whole), ["bufferize"])
    plan = next(ids for ids in whole.answers.values() if "renewed" in ids)
    # The checker knows nothing of layouts, for which some copies are made.
    unneeded = set(plan["recopied"]) - {row[:2] for row in plan["relaid"]}
    losses = [(("recopied",), row) for row in plan["recopied"]]
    losses += [(("renewed", "recopied", "temporary"), row) for row in sorted(unneeded)]
    losses += [(("handed_copy",), row) for row in plan["handed_copy"]]
    losses += [(("copied_cut",), row) for row in plan["copied_cut"]]
    found = []
    for loss in random.Random(seed).sample(losses, min(len(losses), 6)):
        mutant = copy_of(given)
        verdict = run_certified(mutant, replace(whole, forgotten=loss), ["bufferize"])
        is_wrong = _differs(expected, lambda mutant=mutant: run(mutant, inputs))
        found.append(Mutant(f"seed {seed}: {loss}", is_wrong, not verdict.introduced))
    return found
