"""Changes a slice where it lies in its source."""

from collections import defaultdict

from lastuse.analysis.solver import Solution
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.rewrite.slices import use_range

RELATIONS = ("changed_in_place", "changed_storage")


def apply(solution: Solution) -> bool:
    """Returns whether anything has changed."""
    names: dict[Value, set[Value]] = defaultdict(set)
    for first, value in solution.rows("changed_storage"):
        names[first].add(value)
    for cut, update, first, last in solution.rows("changed_in_place"):
        _change_in_place(cut, update, last, names[first])
    return bool(names)


def _change_in_place(cut: Operation, update: Operation, last: Operation, names: set[Value]) -> None:
    """`names` are those of the source's storage. Each use gets the latest of them."""
    current, size, offset = cut.operands[:3]
    pieces = {cut.result}
    users = [cut]
    while (op := users[-1].next) is not None and op.id <= last.id:
        users.append(op)
    for user in users[1:]:
        if user is update:
            update.result.replace_uses(current)
            update.erase()
            continue
        given, latest = list(user.operands), current
        ties = {index: user.results[result] for result, index in stream.ties(user).items()}
        for index, value in enumerate(given):
            if value in pieces:
                use_range(user, index, current, size, offset)
            elif value in names and value.type is current.type and stream.ranges(user).get(index):
                user.set_operand(index, current)
            if index in ties and (value in pieces or value in names):
                latest = ties[index]
                (pieces if value in pieces else names).add(latest)
        current = latest
    names |= pieces
    cut.erase()
