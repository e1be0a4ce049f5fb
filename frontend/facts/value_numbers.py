"""Groups the ops that compute the same thing, by hashing each with the numbers of its operands."""

from collections.abc import Hashable, Iterator

from lastuse.frontend.facts.provider import Request, provides
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Block, Operation
from lastuse.ir.dialects import control
from lastuse.ir.dialects.effects import Effect, effects_of, is_pure
from lastuse.ir.dialects.linalg import is_structured
from lastuse.ir.ops import record_of

_MAKE_NEW_TENSORS = frozenset({"tensor.generate", "tensor.pad"})
#: Ops whose regions may use the values around them. Any other region is a scope of its own.
_OPEN = control.LOOPS | control.CHOICES | _MAKE_NEW_TENSORS | {"linalg.generic"}


def has_plain_body(op: Operation) -> bool:
    """Whether `op` only runs its regions, each one block of pure ops without regions."""
    if effects_of(op) & ~Effect.TRAPS != Effect.REGIONS:
        return False
    if any(len(region.blocks) > 1 for region in op.regions):
        return False
    return all(
        not inner.regions
        and (is_pure(inner) or effects_of(inner) == Effect.TERMINATOR)
        and (inner.name != "linalg.index" or is_structured(op))
        for inner in _inner_ops(op)
    )


def _inner_ops(op: Operation) -> Iterator[Operation]:
    return (inner for region in op.regions for block in region.blocks for inner in block)


def _reads_resources(op: Operation) -> bool:
    return any(value.type.kind == "resource" for value in op.operands)


def _is_numbered(op: Operation) -> bool:
    """Whether two such ops with equal operands give equal results."""
    if record_of(op).repeatable or record_of(op).scratch:
        return True
    if any(value.type.kind in ("resource", "binding") for value in op.operands):
        return False
    # The result of these is one of several tensors, so it has no storage of its own to protect.
    is_chosen = op.name == "arith.select" or (
        bool(op.regions) and not is_structured(op) and op.name not in _MAKE_NEW_TENSORS
    )
    if is_chosen and any(value.type.kind in ("tensor", "resource") for value in op.results):
        return False
    return has_plain_body(op) if op.regions else is_pure(op)


class _ValueNumbers:
    def __init__(self, program: Numbering) -> None:
        self._numbers = list(range(len(program.values)))
        self._scopes: dict[Block, int] = {}
        self._latest: dict[Hashable, Operation] = {}
        #: The only op with a head, or None once there is a second.
        self._alone: dict[Hashable, Operation | None] = {}
        for block in program.blocks:
            outer = block.parent_op
            # Ops inherit an affinity, so one that is set on the way in parts them too.
            is_open = outer.name in _OPEN and "stream.affinity" not in outer.attributes
            own = block.region.blocks[0].id
            self._scopes[block] = self._scopes.get(outer.block, own) if is_open else own

    def add(self, op: Operation) -> Operation | None:
        """Number the results of `op`, and return the latest op before it that is equal."""
        scope = -1 - op.block.id if op.name == "linalg.index" else self._scopes[op.block]
        head = (scope, self._key(op, {}))
        # Most ops are like no other, so effects and bodies are looked at only when heads agree.
        first = self._alone.setdefault(head, op)
        if first is op:
            return None
        if first is not None:
            self._alone[head] = None
            self._enter(head, first)
        previous = self._enter(head, op)
        # Whether a resource changed between two reads is for the rules to say.
        if previous is not None and not _reads_resources(op):
            for value, twin in zip(op.results, previous.results, strict=True):
                self._numbers[value.id] = self._numbers[twin.id]
        return previous

    def _enter(self, head: Hashable, op: Operation) -> Operation | None:
        if not _is_numbered(op):
            return None
        key = (head, self._body_key(op) if op.regions else ())
        previous, self._latest[key] = self._latest.get(key), op
        return previous

    def _key(self, op: Operation, local: dict[int, int]) -> Hashable:
        operands = [local.get(value.id, self._numbers[value.id]) for value in op.operands]
        if record_of(op).commutes:
            operands.sort()
        return op.name, op.properties, op.attributes, *operands, *[v.type for v in op.results]

    def _body_key(self, op: Operation) -> Hashable:
        """Values of the body get negative numbers, in the order in which they are defined."""
        local: dict[int, int] = {}
        parts: list[Hashable] = []
        for region in op.regions:
            parts.append(len(region.blocks))
            for block in region.blocks:
                parts.append(tuple(value.type for value in block.arguments))
                for value in block.arguments:
                    local[value.id] = -1 - len(local)
                for inner in block:
                    parts.append(self._key(inner, local))
                    for value in inner.results:
                        local[value.id] = -1 - len(local)
        return tuple(parts)


@provides("next_equal_op", "scratch_op", "resource_input")
def _equal_ops(request: Request) -> None:
    numbers, rows = _ValueNumbers(request.program), request.rows
    repeated: dict[Operation, None] = {}
    for op in request.program.ops:
        if op.results and op.parent and (previous := numbers.add(op)):
            rows["next_equal_op"].append((previous.id, op.id))
            repeated[previous] = repeated[op] = None
    for op in repeated:
        if record_of(op).scratch:
            rows["scratch_op"].append((op.id,))
        elif record_of(op).repeatable:
            resources = (value for value in op.operands if value.type.kind == "resource")
            rows["resource_input"] += [(op.id, value.id) for value in resources]


PROVIDERS = [_equal_ops]
