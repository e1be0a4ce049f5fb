"""The programs that are one step simpler than a given one."""

from dataclasses import replace

from tests.generators.models.oracle import is_exact
from tests.generators.models.program import Block


def pruned(program):
    """The program without the ops, arguments and globals that nothing needs."""
    needed = {*program.mutations, *program.mutations.values(), *program.aliases}
    body = _pruned(program.body, needed)
    arguments = tuple(argument for argument in body.arguments if argument in needed)
    numbers = {op.attributes["number"] for op in body.walk() if op.kind in ("load", "store")}
    return replace(
        program,
        body=replace(body, arguments=arguments),
        globals={number: op for number, op in program.globals.items() if number in numbers},
        donors=program.donors & needed,
        donated=program.donated & needed,
    )


def _pruned(block, needed):
    needed.update(block.yields)
    kept = []
    for op in reversed(block.ops):
        stores = any(inner.kind == "store" for inner in Block((), (op,), ()).walk())
        if stores or not needed.isdisjoint(op.results):
            needed.update(op.operands)
            kept.append(replace(op, blocks=tuple(_pruned(inner, needed) for inner in op.blocks)))
    return replace(block, ops=tuple(reversed(kept)))


def _edited(block, renamed, dropped=None):
    def values(old):
        return tuple(renamed.get(value, value) for value in old)

    ops = tuple(
        replace(
            op,
            operands=values(op.operands),
            blocks=tuple(_edited(inner, renamed, dropped) for inner in op.blocks),
        )
        for op in block.ops
        if op is not dropped
    )
    return Block(block.arguments, ops, values(block.yields))


def _without_result(program, at):
    yields = program.body.yields
    aliases = {a: to - (to > at) for a, to in program.aliases.items() if to != at}
    body = replace(program.body, yields=yields[:at] + yields[at + 1 :])
    return replace(program, body=body, aliases=aliases)


def _indexing(program):
    """The values that indices and trip counts are made of, which must stay within their bounds."""
    first = {"slice": 1, "update": 2}
    found = set()
    for op in reversed(list(program.body.walk())):
        if op.kind in first:
            found.update(op.operands[first[op.kind] :])
        elif op.kind in ("gather", "scatter", "loop"):
            found.add(op.operands[op.kind != "loop"])
        elif op.kind == "remainder" or (op.kind != "and" and found.intersection(op.results)):
            found.update(op.operands)
        elif op.kind == "and":
            found.add(op.operands[1])
    return found


def _without_value(program, value, operands):
    """With an operand of the same type in the place of `value`, or else a new argument."""
    for operand in dict.fromkeys(each for each in operands if each.type == value.type):
        mutations = {a: operand if to == value else to for a, to in program.mutations.items()}
        yield replace(program, body=_edited(program.body, {value: operand}), mutations=mutations)
    if value.type.element != "i1":
        new = value._replace(number=f"{value.number}a")
        body = _edited(program.body, {value: new})
        mutations = {a: new if to == value else to for a, to in program.mutations.items()}
        body = replace(body, arguments=(*body.arguments, new))
        yield replace(program, body=body, mutations=mutations)


def _neighbours(program):
    if len(program.body.yields) > 1:
        yield from (_without_result(program, at) for at in range(len(program.body.yields)))
    for field in ("aliases", "mutations"):
        marks = getattr(program, field)
        for argument in marks:
            yield replace(program, **{field: {a: to for a, to in marks.items() if a != argument}})
    for field in ("donors", "donated"):
        marks = getattr(program, field)
        yield from (replace(program, **{field: marks - {argument}}) for argument in marks)
    fixed, used = _indexing(program), program.body.used() | set(program.mutations.values())
    for op in reversed(list(program.body.walk())):
        if op.kind == "store":
            yield replace(program, body=_edited(program.body, {}, dropped=op))
        for value in used.intersection(op.results) - fixed:
            yield from _without_value(program, value, op.operands)


def simpler(program):
    """Smallest first."""
    found = filter(is_exact, map(pruned, _neighbours(program)))
    return sorted(found, key=lambda each: sum(1 for _ in each.body.walk()))
