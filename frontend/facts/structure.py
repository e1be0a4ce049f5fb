"""The shape of the program: nesting, uses, definitions, branches, functions and calls."""

from collections.abc import Callable, Iterable

from lastuse.frontend.facts.provider import Provider, Request, Row, provides
from lastuse.frontend.numbering import Numbering
from lastuse.ir.dialects import control, func

_SIMPLE: dict[str, Callable[[Numbering], Iterable[Row]]] = {
    "op_name": lambda program: [(op.id, op.name) for op in program.ops],
    "op_line": lambda program: [(op.id, op.line) for op in program.ops],
    "op_block": lambda program: [(op.id, op.parent.id) for op in program.ops if op.parent],
    "value_name": lambda program: [(value.id, value.name) for value in program.values],
    "operand": lambda program: [
        (op.id, index, value.id) for op in program.ops for index, value in enumerate(op.operands)
    ],
    "result": lambda program: [
        (op.id, value.index, value.id) for op in program.ops for value in op.results
    ],
    "block_argument": lambda program: [
        (block.id, value.index, value.id) for block in program.blocks for value in block.arguments
    ],
    "block_parent": lambda program: [(block.id, block.parent_op.id) for block in program.blocks],
    "entry_block": lambda program: [
        (block.id,) for block in program.blocks if block is block.region.blocks[0]
    ],
    "last_op": lambda program: [
        (block.id, block.last.id) for block in program.blocks if block.last
    ],
    "successor": lambda program: [
        (block.id, target.id)
        for block in program.blocks
        if block.last
        for target in block.last.successors
    ],
    "loop": lambda program: [(op.id,) for op in program.ops if op.name in control.LOOPS],
    "choice": lambda program: [(op.id,) for op in program.ops if op.name in control.CHOICES],
}


def _simple(name: str) -> Provider:
    return provides(name)(lambda request: request.rows[name].extend(_SIMPLE[name](request.program)))


@provides("last_nested_op")
def _extents(request: Request) -> None:
    last: dict[int, int] = {}
    for block in reversed(request.program.blocks):
        if block.last is not None:
            last.setdefault(block.parent_op.id, last.get(block.last.id, block.last.id))
    request.rows["last_nested_op"] += last.items()


@provides("function", "function_name", "public_function", "external_function", "call", "exposed")
def _functions(request: Request) -> None:
    rows, program = request.rows, request.program
    for op in program.ops:
        if op.name in func.FUNCTIONS:
            rows["function"].append((op.id,))
            rows["function_name"].append((op.id, func.function_name(op)))
            if not func.has_body(op):
                rows["external_function"].append((op.id,))
            elif func.is_public(op) or func.function_name(op) == request.settings.entry:
                rows["public_function"].append((op.id,))
        elif op.name in func.CALLS:
            callee = program.symbols.lookup(op, op.attr("callee"))
            if callee is not None and callee.name in func.FUNCTIONS:
                rows["call"].append((op.id, callee.id))
    rows["exposed"] += [(name.id, op.id) for name, ops in program.exposed.items() for op in ops]


PROVIDERS = [*map(_simple, _SIMPLE), _extents, _functions]
