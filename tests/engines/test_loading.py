"""Composing rule sets, what they say about themselves, and their cache."""

import pickle
import shutil
import subprocess
import sys

import pytest

from lastuse.datalog.engines import load_rules, solve
from lastuse.datalog.load import variants
from lastuse.datalog.slicing import make_slice
from lastuse.support import cache
from tests.engines.conftest import GRAPH
from tests.rules.circles import circles

WALLED, OPEN = [(1,), (2,), (5,)], [(1,), (2,), (3,), (4,), (5,)]


def reached(rules, engine="clingo"):
    return solve(rules, GRAPH, ["reached"], engine)["reached"]


def test_variants(load, small_rules, engine):
    assert variants(small_rules) == ["default", "no-walls"]
    assert reached(load(), engine) == WALLED
    assert reached(load(variant="no-walls"), engine) == OPEN
    assert load().digest != load(variant="no-walls").digest


@pytest.mark.sampled(2)
@pytest.mark.parametrize("variant", variants())
def test_our_variants_are_in_the_shared_subset(variant):
    assert load_rules(variant).foreign is None


def test_user_overrides(load, engine):
    rules = load(
        """.include "schema.dl"
        .comp Mine : Variant { .override blocked  blocked(x) :- label(x, "door"). }
        .init analysis = Mine"""
    )
    assert reached(rules, engine) == OPEN[:-1]
    assert [clause.line for clause in rules.clauses("blocked")] == [2]


def test_relations_describe_themselves(load):
    relations = load("/// Mine.\n.decl mine(x: Node)\n.output mine").relations
    edge = relations["edge"]
    assert edge.columns == [("source", "Node"), ("target", "Node")]
    assert (edge.doc, edge.file, edge.line) == (
        "A step from `source`\nto `target`.",
        "rules/schema.dl",
        7,
    )
    assert relations["start"].doc == ""

    def having(flag):
        return {name for name, relation in relations.items() if getattr(relation, flag)}

    assert having("is_input") == {"edge", "start", "label", "cell", "flag"}
    assert having("is_output") == {"reached", "mine"}
    assert having("is_public") == {"reached"}
    assert having("is_user") == {"mine"}
    assert {"blocked", "analysis.reached"} < relations.keys()


def test_inputs_for(load):
    assert load().inputs_for(["reached"]) == {"edge", "start", "label"}
    assert load().inputs_for(["sealed", "cell"]) == {"label", "flag", "cell"}
    assert load(variant="no-walls").inputs_for(["reached"]) == {"edge", "start"}


def test_without(load, engine):
    rules = load()
    [clause] = rules.clauses("blocked")
    assert clause.text == 'blocked(node) :- label(node, "wall").'
    assert reached(rules.without(clause), engine) == OPEN
    assert reached(rules, engine) == WALLED


def test_circles_between_files_are_found(load, small_rules):
    assert circles(load()) == []
    blocks = small_rules / "topics/blocks.dl"
    blocks.write_text(blocks.read_text().replace("flag()", "reached(node)"))
    assert circles(load()) == [
        {
            ("rules/topics/blocks.dl", "rules/topics/reach.dl"): ["reached"],
            ("rules/topics/reach.dl", "rules/topics/blocks.dl"): ["blocked"],
        }
    ]


def test_slice_has_no_dead_or_renaming_clause(load):
    part = make_slice(load(), ("reached",), frozenset({"start", "cell"}))
    assert [clause.text for clause in part.clauses] == []
    assert [relation.name for relation in part.inputs + part.outputs] == ["start", "start"]


def test_rules_travel_without_their_files(load, small_rules, tmp_path, engine):
    (tmp_path / "part.dl").write_text(".decl far(x: Node) far(x) :- reached(x), x > 2.")
    pickled = pickle.dumps(load('.include "part.dl"'))
    shutil.rmtree(small_rules)
    (tmp_path / "part.dl").unlink()
    assert solve(pickle.loads(pickled), GRAPH, ["far"], engine) == {"far": [(5,)]}


def test_every_edit_is_noticed(load, small_rules, tmp_path):
    def mine():
        return solve(load('.include "part.dl"'), GRAPH, ["mine"], "clingo")["mine"]

    (small_rules / "part.dl").write_text(".decl mine(x: Node) mine(1).")
    assert mine() == [(1,)]
    (small_rules / "part.dl").write_text(".decl mine(x: Node) mine(2).")
    assert mine() == [(2,)]
    (tmp_path / "part.dl").write_text(".decl mine(x: Node) mine(3).")
    assert mine() == [(3,)]
    (tmp_path / "part.dl").write_bytes(b"\xef\xbb\xbf.decl mine(x: Node)\r\nmine(4).\r\n")
    assert mine() == [(4,)]


def parses_in_a_new_process(small_rules):
    script = f"""
import sys
from pathlib import Path
from lastuse.datalog.engines import load_rules, solve
rules = load_rules(directory=Path(sys.argv[1]))
assert solve(rules, {GRAPH}, ["reached"], "clingo") == {{"reached": {WALLED}}}
print("lastuse.datalog.grammar" in sys.modules)
"""
    command = [sys.executable, "-c", script, small_rules]
    return subprocess.check_output(command, text=True).strip() == "True"


def test_warm_start_does_not_parse_and_damage_only_costs_time(small_rules, private_cache):
    assert parses_in_a_new_process(small_rules)
    assert not parses_in_a_new_process(small_rules)
    [entry] = (private_cache / "rules").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"wall", b"door"))
    assert parses_in_a_new_process(small_rules)


def test_unwritable_cache(small_rules, private_cache):
    private_cache.write_text("a file is in the way")
    assert parses_in_a_new_process(small_rules)


def test_cache_is_bounded_and_spares_other_files(private_cache, monkeypatch):
    monkeypatch.setattr(cache, "ENTRIES_PER_SECTION", 3)
    (private_cache / "rules").mkdir(parents=True)
    (private_cache / "rules" / "notes.txt").touch()
    for number in range(6):
        cache.write("rules", cache.key_of(number), b"x")
    names = [path.name for path in (private_cache / "rules").iterdir()]
    assert len(names) == 4
    assert "notes.txt" in names
