"""Makes the captures of a flow module worse without changing its results, and counts them."""

from collections import Counter

from lastuse.ir.builder import Builder, clone, set_segments
from lastuse.ir.dialects import closures, flow
from lastuse.ir.types import BOOL, INDEX


def dispatches(module):
    return [op for op in module.root.walk() if op.name == flow.WORKGROUPS]


def count_captures(module):
    """The operands that dispatches list, and the outer values that dispatch regions use."""
    count = sum(len(op.segments()[1]) for op in dispatches(module))
    for region in (op for op in module.root.walk() if op.name == flow.REGION):
        inside = set(region.walk())
        used = {value for op in inside - {region} for value in op.operands}
        count += sum(value.block.parent_op not in inside for value in used)
    return count


def count_accesses(module):
    arguments = (value for op in dispatches(module) for value in op.body.arguments)
    return Counter(flow.access(value) for value in arguments if value.type.kind == "binding")


def _capture(op, outer, type, dims=()):
    """Add a last capture, and return the argument for it."""
    workload, captured, captured_dims, result_dims = op.segments()
    set_segments(op, [workload, [*captured, outer], [*captured_dims, *dims], result_dims])
    inner, arguments = op.body.add_argument(type), op.body.arguments
    arguments.insert(len(captured), arguments.pop())
    for index, argument in enumerate(arguments):
        argument.index = index
    return inner


def _copies_of_reads(op):
    """Capture once more each value that is only read. Gives the old and the new argument."""
    for outer, inner, (_, *dims) in [
        (outer, inner, [op.operands[at] for at in operands])
        for outer, inner, operands in closures.signature(op).captures
    ]:
        if inner.type.kind != "binding" or flow.access(inner) == "readonly":
            yield inner, _capture(op, outer, inner.type, dims)


def duplicated(op):
    """Both arguments are used. A lone load is repeated, and a select takes one of the two."""
    for inner, copy in _copies_of_reads(op):
        uses = list(inner.uses)
        for user, index in uses[1::2]:
            user.set_operand(index, copy)
        if len(uses) == 1 and uses[0][0].name == flow.LOAD:
            _load_twice(uses[0][0], {inner: copy})


def _load_twice(load, mapping):
    uses, builder = list(load.result.uses), Builder.after(load)
    twin = builder.insert(clone(load, mapping)).result
    flag = builder.integer(1, BOOL)
    chosen = builder.create("arith.select", [flag, twin, load.result], [twin.type]).result
    for user, index in uses:
        user.set_operand(index, chosen)


def unused(op):
    list(_copies_of_reads(op))
    _capture(op, Builder.before(op).integer(7), INDEX)


def constant(op):
    for inner in op.body:
        if inner.name == "arith.constant" and not inner.result.type.is_shaped:
            outer = Builder.before(op).insert(clone(inner)).result
            inner.result.replace_uses(_capture(op, outer, outer.type))
            inner.erase()


def too_wide(op):
    views = (inner.result for inner in op.walk() if inner.name == "flow.dispatch.tie_shape")
    for value in (*op.body.arguments, *views):
        if value.type.kind == "binding":
            value.type = flow.with_access(value.type, "readwrite")


WORSENINGS = [duplicated, unused, constant, too_wide]


def worsen(module, ways=WORSENINGS):
    for op in dispatches(module):
        for way in ways:
            way(op)
    return module
