"""Solves on clingo, whose grounder alone evaluates a stratified program."""

import re

import clingo

from lastuse.analysis.datalog.program import Facts, Row, Rules
from lastuse.analysis.datalog.slicing import make_slice
from lastuse.analysis.engines.tables import Codec, filled_inputs, width
from lastuse.ir.errors import LastuseError, Place
from lastuse.ir.timing import Timer


def solve(
    rules: Rules, facts: Facts, outputs: tuple[str, ...], timer: Timer
) -> dict[str, list[Row]]:
    """Return the rows of `outputs` by full name."""
    if rules.foreign:
        file, line, column, feature = rules.foreign[0]
        message = f"clingo cannot run {feature}; install Soufflé and use --engine souffle"
        raise LastuseError(message, Place(file, line, column))

    with timer.phase("solve"):
        part = make_slice(rules, outputs, filled_inputs(rules, facts))
        codec = Codec(rules)
        control = clingo.Control(["--warn=none"])
        for relation in part.inputs:
            fact = f"{part.identifiers[relation.full_name]}({','.join(['%d'] * width(relation))})."
            control.add(codec.text(relation, facts[relation.name], fact, bits=32))
        shown = [f"#show `{each.full_name}`/{width(each)}." for each in part.outputs]
        control.add(
            part.fill("\n".join([*(each.clingo for each in part.clauses), "#show.", *shown]))
        )
        control.ground([("base", [])])

    with timer.phase("read rows"):
        with control.solve(yield_=True) as models:
            model = str(next(iter(models)))
        rows = {}
        for relation in part.outputs:
            identifier = part.identifiers[relation.full_name]
            found = re.findall(rf"{identifier}\(([^)]*)", model)
            rows[identifier] = codec.decode(relation, ",".join(found).split(",") if found else [])
        return {name: rows.get(part.identifiers[name], []) for name in outputs}
