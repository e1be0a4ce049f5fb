"""Solves on clingo, whose grounder alone evaluates a stratified program."""

import re
from functools import lru_cache
from pathlib import Path

from lastuse.datalog.engines.tables import Codec, filled_inputs, width
from lastuse.datalog.program import OVERFLOW, Facts, Row, Rules
from lastuse.datalog.slicing import in_stages, make_slice
from lastuse.support.errors import LastuseError, Place
from lastuse.support.servers import Server, ServerDied, describe_status
from lastuse.support.timing import Timer

_ADVICE = "install Soufflé and use --engine souffle"
# The start of an atom in a clause's text: its relation, and its gate if it has one.
_ATOM = re.compile(r"`([^`@]+)(?:@(\w+))?`\(")
# With more facts, memory counts: the rules are grounded in stages, and the server is then replaced.
_MANY_FACTS, _STAGES = 200_000, 24

SERVER = Server(Path(__file__).with_name("clingo_server.py"))


def solve(
    rules: Rules, facts: Facts, outputs: tuple[str, ...], timer: Timer
) -> dict[str, list[Row]]:
    """Return the rows of `outputs` by full name."""
    if rules.foreign:
        message = f"clingo cannot run {rules.foreign.text}; {_ADVICE}"
        raise LastuseError(message, Place(*rules.foreign[:3]))

    with timer.phase("solve"):
        filled = filled_inputs(rules, facts)
        part = make_slice(rules, outputs, filled)
        is_large = sum(len(facts[relation.full_name]) for relation in part.inputs) > _MANY_FACTS
        (first, *later), starts = _program(rules, outputs, filled, _STAGES if is_large else 1)
        codec = Codec(rules)
        texts = []
        for relation in part.inputs:
            fact = f"{starts[relation.full_name]}{','.join(['%d'] * width(relation))})."
            texts.append(codec.text(relation, facts[relation.full_name], fact, bits=32))
        model = _model([[*texts, first], *([each] for each in later)])
        if is_large:
            SERVER.stop()

    with timer.phase("read rows"):
        if wrapped := re.search(rf"{OVERFLOW}\((\d+)", model):
            clause = next(each for each in part.clauses if each.id == int(wrapped[1]))
            message = f"the arithmetic of this rule exceeds clingo's 32 bits; {_ADVICE}"
            raise LastuseError(message, Place(clause.file, clause.line, clause.column))
        rows = {}
        for relation in part.outputs:
            found = re.findall(f"{re.escape(starts[relation.full_name])}([^)]*)", model)
            cells = ",".join(found).split(",") if found else []
            rows[part.identifiers[relation.full_name]] = codec.decode(relation, cells)
        return {name: rows.get(part.identifiers[name], []) for name in outputs}


def _model(stages: list[list[str]]) -> str:
    """Return the shown atoms, as one tuple."""
    try:
        answer = SERVER.ask(stages)
    except ServerDied as death:
        cause = describe_status(death.status)
        raise LastuseError(f"clingo ended early ({cause}); it may be out of memory") from None
    if not isinstance(answer, bytearray):
        SERVER.stop()
        message, kind = answer
        raise MemoryError if kind == "MemoryError" else LastuseError(f"clingo failed: {message}")
    return answer.decode()


@lru_cache(maxsize=256)
def _program(
    rules: Rules, outputs: tuple[str, ...], filled: frozenset[str], stages: int
) -> tuple[list[str], dict[str, str]]:
    """Return the text of each stage of a slice, and how the rows of each of its relations start."""
    part = make_slice(rules, outputs, filled)
    texts = ["\n".join(clause.clingo for clause in each) for each in in_stages(part, stages)]
    gated = {part.identifier(name) for name, gate in _ATOM.findall("".join(texts)) if gate}

    def start(name: str, gate: str | None = None) -> str:
        identifier = part.identifier(name)
        return f"{identifier}({gate or 0}," if identifier in gated else f"{identifier}("

    texts = [_ATOM.sub(lambda atom: start(atom[1], atom[2]), text) for text in texts]
    # Facts are the first stage's, so it must say what is shown.
    texts[0] += f"\n#show {OVERFLOW}/1."
    for relation in part.outputs:
        identifier = part.identifiers[relation.full_name]
        texts[0] += f"\n#show {identifier}/{width(relation) + (identifier in gated)}."
    return texts, {name: start(name) for name in part.identifiers}
