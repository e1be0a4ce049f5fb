"""Solves on Soufflé, interpreted or compiled."""

import re
from collections.abc import Sequence
from pathlib import Path

from lastuse.datalog.engines import souffle_slice
from lastuse.datalog.engines.souffle_process import SouffleError, installed, run, workspace
from lastuse.datalog.engines.tables import Codec, filled_inputs
from lastuse.datalog.program import Facts, Relation, Row, Rules
from lastuse.datalog.slicing import make_slice
from lastuse.support.errors import LastuseError
from lastuse.support.timing import Timer


def solve(
    rules: Rules, facts: Facts, outputs: tuple[str, ...], timer: Timer, compiled: bool
) -> dict[str, list[Row]]:
    """Return the rows of `outputs` by full name."""
    with timer.phase("solve"), workspace() as folder:
        method = _solve_verbatim if rules.foreign else _solve_slice
        return method(rules, facts, outputs, timer, compiled, folder)


def _solve_slice(
    rules: Rules, facts: Facts, outputs: tuple[str, ...], timer: Timer, compiled: bool, folder: Path
) -> dict[str, list[Row]]:
    filled = filled_inputs(rules, facts)
    if compiled:
        # One executable serves all facts.
        filled = frozenset(each.full_name for each in rules.relations.values() if each.is_input)
    part = make_slice(rules, outputs, filled)
    if not part.outputs:
        return {}
    codec = Codec(rules)
    souffle_slice.write_inputs(part, facts, codec, folder, installed().bits)
    program = souffle_slice.program_text(part, (clause.souffle for clause in part.clauses))
    sizes = _evaluate(program, souffle_slice.OPTIONS, compiled, folder)
    with timer.phase("read rows"):
        rows = {}
        for relation in part.outputs:
            identifier = part.identifiers[relation.full_name]
            text = (folder / f"{identifier}.csv").read_text()
            cells = text.split()
            _check_complete(relation, text.count("\n"), sizes[identifier])
            rows[identifier] = codec.decode(relation, cells)
        return {name: rows.get(part.identifiers[name], []) for name in outputs}


def _solve_verbatim(
    rules: Rules, facts: Facts, outputs: tuple[str, ...], timer: Timer, compiled: bool, folder: Path
) -> dict[str, list[Row]]:
    from lastuse.datalog.engines import souffle_verbatim as verbatim

    verbatim.write_inputs(rules, facts, folder)
    try:
        sizes = _evaluate(verbatim.program_text(rules, outputs), verbatim.OPTIONS, compiled, folder)
    except SouffleError as error:
        raise verbatim.placed(error, rules) from None
    with timer.phase("read rows"):
        rows = {name: verbatim.read_rows(rules.by_full_name[name], folder) for name in outputs}
        for name in outputs:
            _check_complete(rules.by_full_name[name], len(rows[name]), sizes[name])
        return rows


def _evaluate(program: str, options: Sequence[str], compiled: bool, folder: Path) -> dict[str, int]:
    """Run `program` on the facts in `folder`, and return the number of rows of each output."""
    if compiled:
        from lastuse.datalog.engines.souffle_compiled import compile_into

        printed = run([str(compile_into(folder, program, options))], folder)
    else:
        (folder / souffle_slice.PROGRAM_FILE).write_text(program, encoding="utf-8")
        printed = run([installed().path, *options, souffle_slice.PROGRAM_FILE], folder)
    return {name: int(size) for name, size in re.findall(r"(?m)^(\S+)\t(\d+)$", printed)}


def _check_complete(relation: Relation, written: int, derived: int) -> None:
    # Soufflé does not notice that a write failed, and a missing row could be a missing copy.
    if written != derived:
        message = f"Soufflé wrote {written} of the {derived} rows of `{relation.name}`"
        raise LastuseError(f"{message}; is the folder for temporary files full?")
