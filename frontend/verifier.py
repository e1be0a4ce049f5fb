"""Checks generic text that the translator could not: what all passes take for granted."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from lastuse.ir.attributes import Symbol, entries
from lastuse.ir.core import Block, Operation, Region, Value
from lastuse.ir.dialects import control, func
from lastuse.ir.module import Module
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.types import Type

_YIELDS = frozenset({"affine.yield", "scf.condition", "scf.yield"})
_TERMINATORS = func.RETURNS | control.BRANCHES | _YIELDS
_STRUCTURED = control.CHOICES | control.SEQUENTIAL_LOOPS
#: Their regions run in order and end in terminators. Those of unknown ops may be graphs.
_ORDERED = func.FUNCTIONS | control.LOOPS | control.CHOICES
_WITHOUT_OWN_TERMINATORS = ("arith.", "math.", "memref.", "stream.async.", "tensor.", "func.call")
# What reading a malformed op through a typed view raises.
_MISREADINGS = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)


@contextmanager
def blaming_input(module: Module) -> Iterator[None]:
    """Report a failure to read an op as bad input, if nothing has verified that op in full."""
    try:
        yield
    except RecursionError as error:
        raise module.error(_op_at_hand(error, module), "this nests too deeply") from None
    except _MISREADINGS as error:
        if module.translatable:
            raise
        op = _op_at_hand(error, module)
        message = f"{op.name} is malformed, or of an MLIR version that lastuse cannot read"
        raise module.error(op, f"{message}; --syntax-tool lets that version verify it") from error


def _op_at_hand(error: Exception, module: Module) -> Operation:
    held = (it for frame, _ in walk_tb(error.__traceback__) for it in frame.f_locals.values())
    return [module.root, *(it for it in held if isinstance(it, Operation) and it.line)][-1]


def verify(module: Module) -> None:
    """Check attributes, terminators, the operands of control flow, and dominance."""
    symbols = SymbolTables()
    with blaming_input(module):
        for op in module.root.walk():
            for fault in _faults(op, symbols):
                raise module.error(op, f"{op.name} {fault}")
        _check_dominance(module)


def _faults(op: Operation, symbols: SymbolTables) -> Iterator[str]:
    entries(op.properties), entries(op.attributes)
    sizes = op.attr("operandSegmentSizes")
    if sizes is not None and (min(sizes, default=0) < 0 or sum(sizes) != len(op.operands)):
        yield f"has {len(op.operands)} operands, which operandSegmentSizes does not add up to"
    if op.next is not None and (op.successors or op.name in _TERMINATORS):
        yield "must be the last op of its block"
    if any(block is block.region.blocks[0] for block in op.successors):
        yield "branches to the entry block of its region"
    if op.name in _ORDERED:
        yield from _region_faults(op)
    if op.name in func.FUNCTIONS and func.has_body(op):
        yield from _mismatch("arguments", op.body.arguments, _signature(op).inputs)
    elif op.name in func.RETURNS and op.block.parent_op.name in func.FUNCTIONS:
        yield from _mismatch("operands", op.operands, _signature(op.block.parent_op).results)
    elif op.name in func.CALLS:
        yield from _call_faults(op, symbols)
    for start, targets in _transfers(op):
        handed = op.operands[start:][: len(targets) if op.successors else None]
        yield from _mismatch("values to hand on", handed, [target.type for target in targets])


def _region_faults(op: Operation) -> Iterator[str]:
    if not op.regions or (op.name not in func.FUNCTIONS and not op.regions[0].blocks):
        yield "has no region"
    for last in (block.last for region in op.regions for block in region.blocks):
        if last is None or last.name.startswith(_WITHOUT_OWN_TERMINATORS):
            yield "has a block without a terminator"


def _call_faults(call: Operation, symbols: SymbolTables) -> Iterator[str]:
    name = call.attr("callee")
    callee = symbols.lookup(call, name) if isinstance(name, Symbol) else None
    if not isinstance(name, Symbol):
        yield "has no callee"
    elif callee is not None and callee.name in func.FUNCTIONS:
        yield from _mismatch("operands", call.operands, _signature(callee).inputs)
        yield from _mismatch("results", call.results, _signature(callee).results)


def _signature(function: Operation) -> Type:
    signature = function.attr("function_type")
    if not isinstance(signature, Type) or signature.kind != "function":
        raise ValueError("no function_type")
    return signature


def _transfers(op: Operation) -> list[control.Transfer]:
    if op.name in control.BRANCHES:
        return [transfer for _, transfer in control.branch_transfers(op)]
    if op.name in control.SEQUENTIAL_LOOPS:
        return control.entry_transfers(op)
    if op.name in _YIELDS and op.block.parent_op.name in _STRUCTURED:
        return control.yield_transfers(op)
    return []


def _mismatch(
    what: str, values: list[Value], types: list[Type] | tuple[Type, ...]
) -> Iterator[str]:
    if len(values) != len(types):
        yield f"has {len(values)} {what}, where {len(types)} are expected"
    for value, type in zip(values, types, strict=False):
        if not same_type(value.type, type):
            yield f"has {value.name or 'a value'} of type {value.type}, where {type} is expected"


def same_type(left: Type, right: Type) -> bool:
    """Text that no translator has printed may space one type in two ways."""
    return left is right or _packed(left) == _packed(right)


def _packed(type: Type) -> str:
    return "".join(type.text.split())


def _check_dominance(module: Module) -> None:
    """Walk in an order in which exactly the definitions that dominate an op are in `visible`."""
    visible: set[Value] = set()
    hidden: list[set[Value]] = []
    pending: list[Iterator[Operation]] = [iter([module.root])]

    def inside(op: Operation) -> Iterator[Operation]:
        nonlocal visible
        if op.name in func.FUNCTIONS:
            hidden.append(visible)
            visible = set()
        for region in op.regions:
            yield from _in_scope(region, visible, op.name in _ORDERED)
        if op.name in func.FUNCTIONS:
            visible = hidden.pop()

    while pending:
        op = next(pending[-1], None)
        if op is None:
            pending.pop()
            continue
        for operand in op.operands:
            if operand not in visible:
                raise module.error(
                    op, f"the definition of {operand.name} does not dominate this use"
                )
        pending.append(inside(op))


def _in_scope(region: Region, visible: set[Value], is_ordered: bool) -> Iterator[Operation]:
    """Yield the ops of the region's reachable blocks, with `visible` right for each."""
    children = _dominator_tree(region)
    pending = [(block, True) for block in region.blocks[:1]]
    while pending:
        block, is_entering = pending.pop()
        results = [result for op in block for result in op.results]
        if not is_entering:
            visible.difference_update(block.arguments, results)
            continue
        visible.update(block.arguments, () if is_ordered else results)
        for op in block:
            yield op
            visible.update(op.results)
        pending += [(block, False), *((child, True) for child in children.get(block, ()))]


def _dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """The blocks that each block immediately dominates, by iterating in reverse postorder."""
    if len(region.blocks) < 2:
        return {}
    order = _postorder(region.blocks[0])
    numbers = {block: number for number, block in enumerate(order)}
    edges = [(numbers[b], numbers[to]) for b in reversed(order) for to in _successors(b)]
    above, is_changed = {len(order) - 1: len(order) - 1}, True
    while is_changed:
        is_changed = False
        for source, target in edges:
            common = above.get(target, source)
            while source != common:
                source, common = above[min(source, common)], max(source, common)
            is_changed |= above.get(target) != common
            above[target] = common
    children: dict[Block, list[Block]] = {}
    for number, block in enumerate(order[:-1]):
        children.setdefault(order[above[number]], []).append(block)
    return children


def _successors(block: Block) -> Iterator[Block]:
    return iter(block.last.successors if block.last else ())


def _postorder(entry: Block) -> list[Block]:
    order, seen, pending = [], {entry}, [(entry, _successors(entry))]
    while pending:
        following = next((block for block in pending[-1][1] if block not in seen), None)
        if following is None:
            order.append(pending.pop()[0])
        else:
            seen.add(following)
            pending.append((following, _successors(following)))
    return order
