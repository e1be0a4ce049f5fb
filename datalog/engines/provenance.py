"""The rules and facts that derive one row, from Soufflé's provenance."""

from __future__ import annotations

import json
import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from lastuse.datalog.engines import souffle_slice
from lastuse.datalog.engines.choice import resolve_engine
from lastuse.datalog.engines.tables import Codec, filled_inputs
from lastuse.datalog.program import Clause, Facts, Row, Rules
from lastuse.datalog.slicing import Slice, make_slice
from lastuse.support.errors import LastuseError, Place

MAX_DEPTH = 200


@dataclass(frozen=True)
class Derivation:
    """A row and why it holds. Comparisons and aggregates are in the rule, and not premises.

    Without a `clause` it is a fact or, if `is_negated`, a row that is absent; there None stands
    for any value. `is_cut` says that its premises lie beyond the depth asked for.
    """

    relation: str
    row: tuple[int | str | None, ...]
    clause: Clause | None = None
    premises: tuple[Derivation, ...] = ()
    is_negated: bool = False
    is_cut: bool = False

    @property
    def atom(self) -> str:
        """The row as a rule would spell it."""
        cells = ("_" if x is None else json.dumps(x, ensure_ascii=False) for x in self.row)
        return f"{'!' * self.is_negated}{self.relation}({', '.join(cells)})"


def derive(rules: Rules, facts: Facts, relation: str, row: Row, depth: int = 4) -> Derivation:
    """Return a shallowest derivation of `row`, with premises down to `depth` levels below it.

    It is an error if the row is not derived, or if Soufflé is not installed.
    """
    from lastuse.datalog.engines.souffle_process import installed, run, workspace
    from lastuse.datalog.proofs import whole_rules

    resolve_engine("souffle")
    if rules.foreign:
        message = f"cannot show derivations for rules that use {rules.foreign.text}"
        raise LastuseError(message, Place(*rules.foreign[:3]))
    if not 0 <= depth <= MAX_DEPTH:
        raise LastuseError(f"the depth of a derivation must be from 0 to {MAX_DEPTH}")
    asked = rules.relation(relation)
    part = make_slice(rules, (asked.full_name,), filled_inputs(rules, facts), keep_renamings=True)
    codec = Codec(rules)
    cells = ",".join(map(str, codec.encode(asked, [row])))

    # A query cannot hold a negative number, so a rule asks for the row. Soufflé renumbers
    # clauses, so each names itself in a premise.
    whole = whole_rules(rules, part.clauses)
    marked = (f"{rule.text}, clause({id})." for id, rule in whole.items())
    program = souffle_slice.program_text(part._replace(outputs=[]), marked)
    program += ".decl clause(id: number) .input clause .decl goal(x: number) .output goal\n"
    program += f"goal(0) :- {part.identifiers[asked.full_name]}({cells}).\n"
    with workspace() as folder:
        souffle_slice.write_inputs(part, facts, codec, folder, installed().bits)
        (folder / "clause.facts").write_text("".join(f"{x.id}\n" for x in part.clauses))
        (folder / souffle_slice.PROGRAM_FILE).write_text(program)
        command = [installed().path, *souffle_slice.PROVENANCE_OPTIONS, souffle_slice.PROGRAM_FILE]
        answer = run(command, folder, f"format json\nsetdepth {depth + 3}\nexplain goal(0)\nexit\n")

    proof = json.JSONDecoder().raw_decode(answer, answer.index("{"))[0]["proof"]
    if "children" not in proof:
        raise LastuseError(f"the rules do not derive {Derivation(asked.name, row).atom}")
    return _Reader(part, codec, {id: rule.wildcards for id, rule in whole.items()}).derivation(
        proof["children"][0], depth
    )


class _Reader:
    def __init__(self, part: Slice, codec: Codec, wildcards: dict[int, list[set[int]]]) -> None:
        self._part, self._codec, self._wildcards = part, codec, wildcards
        self._clauses = {f"clause({clause.id})": clause for clause in part.clauses}

    def derivation(self, node: dict[str, Any], depth: int) -> Derivation:
        name, row = self._row(node.get("premises") or node["axiom"])
        children = node.get("children", [])
        texts = [child.get("premises") or child["axiom"] for child in children]
        clause = next((self._clauses[text] for text in texts if text in self._clauses), None)
        if clause is None:
            return Derivation(name, row)
        if depth == 0:
            return Derivation(name, row, clause, is_cut=bool(clause.joined or clause.consulted))
        premises = [
            self.derivation(child, depth - 1)
            for child, text in zip(children, texts, strict=True)
            if re.match(r"r\d+\(", text)
        ]
        premises += self._absent([text for text in texts if re.match(r"!r\d+\(", text)], clause)
        return Derivation(name, row, clause, tuple(premises))

    def _absent(self, texts: list[str], clause: Clause) -> list[Derivation]:
        # Soufflé prints a wildcard as 0, so look for wildcards in the clause.
        return [
            Derivation(*self._row(text[1:], wildcards), is_negated=True)
            for text, wildcards in zip(texts, self._wildcards[clause.id], strict=True)
        ]

    def _row(self, atom: str, wildcards: Container[int] = ()) -> tuple[str, tuple[Any, ...]]:
        identifier, _, arguments = atom.removesuffix(")").partition("(")
        relation = self._part.relations[identifier]
        cells = arguments.split(",")
        row = (
            None if index in wildcards else self._codec.cell(kind, cells[index])
            for index, kind in enumerate(relation.kinds)
        )
        return relation.name, tuple(row)
