"""Tests that keep a hoisted op from running where it did not run before."""

from itertools import product

from lastuse.ir.affine import Binary, Dim, Expression, IntegerSet, Sym
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.loops import SIGNED_LESS, UNSIGNED_LESS, is_unsigned, ranges
from lastuse.ir.linear import Formula
from lastuse.ir.types import BOOL, Type


def guard_loop(loop: Operation) -> None:
    """Move `loop` into a new `if`. What is put just before it then runs only if its body does."""
    before = Builder.before(loop)
    types = [result.type for result in loop.results]
    skipped = loop.operands[len(loop.operands) - len(types) :]
    if loop.name.startswith("affine."):
        tests, operands = _affine_test(loop)
        guard = before.create("affine.if", operands, types, {"condition": str(tests)})
    elif loop.name == "scf.while":
        condition, *skipped = _first_test(loop, before)
        guard = before.create("scf.if", [condition], types)
    else:
        guard = before.create("scf.if", [_bounds_test(loop, before)], types)
    for inner, outer in zip(loop.results, guard.results, strict=True):
        outer.name = inner.name
        inner.replace_uses(outer)
    terminator = guard.name.replace(".if", ".yield")
    then = Builder.at_end(guard.add_region().add_block())
    loop.move_before(then.create(terminator, loop.results))
    otherwise = guard.add_region()
    if types:
        Builder.at_end(otherwise.add_block()).create(terminator, skipped)


def move_with_test(ops: list[Operation], loop: Operation) -> None:
    """Move `ops` from one block of an `if` to a new `if` before `loop`, which else gives zeros."""
    branch = ops[0].block.parent_op
    is_first = ops[0].block is branch.body
    moved = {inner for op in ops for inner in op.walk()}
    results = (result for op in ops for result in op.results)
    needed = [result for result in results if any(user not in moved for user, _ in result.uses)]
    types = [result.type for result in needed]
    copy = Builder.before(loop, branch).create(branch.name, branch.operands, types)
    copy.properties, copy.attributes = branch.properties, branch.attributes
    for inner, outer in zip(needed, copy.results, strict=True):
        outer.name = inner.name
        for user, index in [use for use in inner.uses if use[0] not in moved]:
            user.set_operand(index, outer)
    for runs_ops in (is_first, not is_first):
        region = copy.add_region()
        if runs_ops or types or not is_first:
            inside = Builder.at_end(region.add_block())
            given = needed if runs_ops else [zero(inside, type) for type in types]
            end = inside.create(branch.body.terminator.name, given)
            for op in ops if runs_ops else ():
                op.move_before(end)


def zero(builder: Builder, type: Type) -> Value:
    """Insert a constant zero of a scalar or vector type."""
    literal = "0.0" if type.element.kind == "float" else "0"
    text = f"dense<{literal}>" if type.kind == "vector" else literal
    return builder.create("arith.constant", (), [type], {"value": f"{text} : {type}"}).result


def _bounds_test(loop: Operation, builder: Builder) -> Value:
    less = {"predicate": f"{UNSIGNED_LESS if is_unsigned(loop) else SIGNED_LESS} : i64"}
    condition, *others = (
        builder.create("arith.cmpi", [*start.operands, *end.operands], [BOOL], less).result
        for (start,), (end,) in ranges(loop)
    )
    for other in others:
        condition = builder.create("arith.andi", [condition, other], [BOOL]).result
    return condition


def _first_test(loop: Operation, builder: Builder) -> list[Value]:
    """Run the first region of a `while` on the initial values, and return what it passes on."""
    values = dict(zip(loop.body.arguments, loop.operands, strict=True))
    *ops, condition = loop.body
    for op in ops:
        builder.insert(clone(op, values))
    return [values.get(value, value) for value in condition.operands]


def _affine_test(loop: Operation) -> tuple[IntegerSet, list[Value]]:
    """The set in which each upper bound is above each lower bound, and its operands."""
    dims: dict[Value, int] = {}
    symbols: dict[Value, int] = {}

    def renamed(formula: Formula, expression: Expression) -> Expression:
        match expression:
            case Dim(index):
                return Dim(dims.setdefault(formula.operands[index], len(dims)))
            case Sym(index):
                return Sym(symbols.setdefault(formula.operands[formula.dims + index], len(symbols)))
            case Binary(operator, left, right):
                return Binary(operator, renamed(formula, left), renamed(formula, right))
        return expression

    constraints = []
    for each in ranges(loop):
        for start, end in product(*each):
            low, high = renamed(start, start.expression), renamed(end, end.expression)
            room = Binary("+", Binary("+", high, Binary("*", low, -1)), -1)
            constraints.append((room, False))
    return IntegerSet(len(dims), len(symbols), tuple(constraints)), [*dims, *symbols]
