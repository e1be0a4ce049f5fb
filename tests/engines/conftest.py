import shutil

import pytest

from lastuse.datalog.engines import load_rules

needs_souffle = pytest.mark.skipif(not shutil.which("souffle"), reason="souffle is not on PATH")

SMALL_RULES = {
    "schema.dl": """.once
.type Node <: number
.type Weight <: number
.type Name <: symbol
/// A step from `source`
/// to `target`.
.decl edge(source: Node, target: Node)
.decl start(node: Node)
.decl label(node: Node, name: Name)
.decl cell(a: number, b: number, c: number)
.decl flag()
.input edge, start, label, cell, flag
""",
    "topics/reach.dl": """.once
.include "../schema.dl"
.comp Reach {
  .decl reached(node: Node) overridable
  reached(node) :- start(node).
  reached(target) :- reached(source), edge(source, target), !blocked(target).
}
""",
    "topics/blocks.dl": """.once
.include "../schema.dl"
.comp Blocks {
  .decl blocked(node: Node) overridable
  blocked(node) :- label(node, "wall").
  .decl sealed(node: Node)
  sealed(node) :- blocked(node), flag().
}
""",
    "variants/default.dl": """.once
.include "../topics/reach.dl"
.include "../topics/blocks.dl"
.comp Default : Reach, Blocks {}
""",
    "variants/no-walls.dl": """.once
.include "default.dl"
.comp Open : Default { .override blocked }
.comp NoWalls : Open {}
""",
    "public.dl": """.once
/// `node` can be reached.
.decl reached(node: Node)
.output reached
reached(node) :- analysis.reached(node).
""",
    "lastuse.dl": """.include "variants/default.dl"
.init analysis = Default
.include "public.dl"
""",
}

GRAPH = {
    "start": [(1,)],
    "edge": [(1, 2), (2, 3), (3, 4), (1, 5), (7, 1)],
    "label": [(3, "wall"), (5, "door")],
}


@pytest.fixture(params=["clingo", pytest.param("souffle", marks=needs_souffle)])
def engine(request):
    return request.param


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LASTUSE_CACHE", str(tmp_path / "the cache"))
    return tmp_path / "the cache"


@pytest.fixture
def small_rules(tmp_path):
    """A rules folder laid out like ours."""
    folder = tmp_path / "small rules"
    for name, text in SMALL_RULES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def load(small_rules, tmp_path):
    """Load the small rules, with `text` as the user's file `my rules.dl`."""

    def load(text="", variant="default"):
        mine = tmp_path / "my rules.dl"
        mine.write_text(text, encoding="utf-8")
        return load_rules(variant, [mine], small_rules)

    return load
