"""Solves on Soufflé, from the flattened slice of the rules."""

from lastuse.analysis.datalog.program import Facts, Row, Rules
from lastuse.analysis.datalog.slicing import Slice, make_slice
from lastuse.analysis.engines.souffle_process import executable, run, workspace
from lastuse.analysis.engines.tables import Codec, filled_inputs, width
from lastuse.ir.timing import Timer


def program_text(part: Slice) -> str:
    lines = []
    for identifier, relation in part.relations.items():
        columns = ", ".join(f"c{index}: number" for index in range(width(relation)))
        lines.append(f".decl {identifier}({columns})")
    lines += (f".input `{relation.full_name}`" for relation in part.inputs)
    lines += (f".output `{relation.full_name}`" for relation in part.outputs)
    lines += (f"{clause.souffle}." for clause in part.clauses)
    return part.fill("\n".join(lines) + "\n")


def solve(
    rules: Rules, facts: Facts, outputs: tuple[str, ...], timer: Timer, compiled: bool
) -> dict[str, list[Row]]:
    """Return the rows of `outputs` by full name."""
    part = make_slice(rules, outputs, filled_inputs(rules, facts))
    codec = Codec(rules)
    with workspace() as folder:
        with timer.phase("solve"):
            for relation in part.inputs:
                line = "\t".join(["%d"] * width(relation)) + "\n"
                text = codec.text(relation, facts[relation.name], line, bits=64)
                (folder / f"{part.identifiers[relation.full_name]}.facts").write_text(text)
            (folder / "rules.dl").write_text(program_text(part))
            run([executable(), "--no-preprocessor", "rules.dl"], folder)
        with timer.phase("read rows"):
            rows = {}
            for relation in part.outputs:
                identifier = part.identifiers[relation.full_name]
                cells = (folder / f"{identifier}.csv").read_text().split()
                rows[identifier] = codec.decode(relation, cells)
    return {name: rows.get(part.identifiers[name], []) for name in outputs}
