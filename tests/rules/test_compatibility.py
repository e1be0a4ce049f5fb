"""Rule files that were written for the first release keep working.

`first_release.json` is frozen. It lists the rule files of that release, and its input and
overridable relations, each with its columns and the public or overridable relations that it bore on.
"""

import json
from collections import defaultdict
from pathlib import Path

import pytest

import lastuse
from lastuse.datalog.engines import load_rules
from tests.support import CASES, ROOT

FROZEN = json.loads((Path(__file__).parent / "first_release.json").read_text())
PROGRAM = CASES / "stream" / "select_then_fill.mlir"


def dependants(rules):
    """A function that gives the relations whose rows may depend on those of a relation."""
    readers = defaultdict(set)
    for clause in rules.all_clauses:
        for name in clause.joined + clause.consulted:
            readers[name].add(clause.relation)

    def of(name):
        found, pending = set(), [name]
        while pending:
            fresh = readers[pending.pop()] - found
            found |= fresh
            pending += fresh
        return found

    return of


@pytest.mark.parametrize("kind", ["input", "overridable"])
def test_relations_keep_their_columns_and_their_bearing(kind):
    rules = load_rules()
    bearing = dependants(rules)
    for name, (columns, decisions) in FROZEN[kind].items():
        relation = rules.by_full_name[name]
        assert getattr(relation, f"is_{kind}"), name
        assert ", ".join(map(": ".join, relation.columns)) == columns, name
        assert {FROZEN["decisions"][number] for number in decisions} <= bearing(name), name


def test_a_file_may_include_and_override_all_that_it_could(tmp_path):
    includes = "".join(f'.include "{file}"\n' for file in FROZEN["files"])
    names = [name.removeprefix("analysis.") for name in FROZEN["overridable"]]
    overrides = "".join(f".override {name}\n" for name in names)
    (mine := tmp_path / "mine.dl").write_text(
        f"{includes}.comp Mine : Variant {{\n{overrides}"
        ".init uses = Liveness\n.init boxes = Overlap\n}\n.init analysis = Mine\n"
    )
    rules = load_rules("default", [mine, *sorted((ROOT / "examples/rules").glob("[cw]*.dl"))])
    assert [name for name in FROZEN["overridable"] if rules.clauses(name)] == []


@pytest.mark.parametrize(
    "text",
    [
        '.comp Mine : Variant { foreign(v, "constant", op) :- result(op, _, v), buffer(v, _, _). }'
        "\n.init analysis = Mine",
        'borrowed(value, "constant", op) :- result(op, _, value), buffer(value, _, _).',
    ],
    ids=["overridable", "input"],
)
def test_added_rows_change_the_decision(text, tmp_path):
    (mine := tmp_path / "mine.dl").write_text(text)
    assert len(lastuse.analyze(PROGRAM, relation="in_place")) > 0
    assert len(lastuse.analyze(PROGRAM, relation="in_place", rules=mine)) == 0
