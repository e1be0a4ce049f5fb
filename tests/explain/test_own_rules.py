"""The worked examples of `examples/rules`, the errors of users' files, and the relation reference."""

import pytest

import lastuse
from lastuse.analysis.table_reference import reference_page
from lastuse.analysis.tables import listed_relations
from lastuse.datalog.engines import load_rules
from tests.batch.conftest import without_cluster  # noqa: F401
from tests.generators.stream_shorthand import expand
from tests.support import BOTH_ENGINES, CASES, ROOT, needs_souffle

EXAMPLES = ROOT / "examples" / "rules"


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_the_lint_finds_only_copies_in_loops(engine):
    def lint(case):
        rules = EXAMPLES / "copy_in_loop.dl"
        table = lastuse.analyze(CASES / case, relation="copy_in_loop", rules=rules, engine=engine)
        return table[["value", "op_line", "loop_line"]].to_numpy().tolist()

    assert lint("stream/outer_value_filled_in_loop.mlir") == [["%base", 19, 17]]
    assert lint("tensor/outer_value_updated_in_loop.mlir") == [["%base", 17, 16]]
    assert lint("stream/select_then_fill.mlir") == []


@pytest.mark.usefixtures("without_cluster")
@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_the_statistic_sums_over_a_corpus(engine, file, tmp_path):
    one = file(expand("%a = splat\n%b = fill %a 0:4\n%c = fill %b 4:8\nsee %c"), "one.mlir")
    file(expand("%a = import %view0\n%b = fill %a 0:4\nsee %b"), "two.mlir")
    results = lastuse.analyze_corpus(
        one.parent,
        tmp_path / "out",
        rules=EXAMPLES / "writes_by_op.dl",
        relations="writes_by_op",
        engine=engine,
    )
    sums = results["writes_by_op"].groupby("name")[["total", "in_place"]].sum()
    assert sums.loc["stream.async.fill"].tolist() == [3, 2]


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_the_variant_copies_before_a_dispatch_and_not_before_a_fill(engine):
    program = expand("%a = new\n%b = fill %a 0:4\n%c = write %b\nsee %c").encode()
    options = {"rules": EXAMPLES / "fills_only.dl", "engine": engine}
    copies = [(copy.value, copy.cause) for copy in lastuse.explain(program, **options)]
    assert ("%b", "no_inplace") in copies and "%a" not in dict(copies)
    assert lastuse.check(program, **options) and not lastuse.explain(program, engine=engine)


@pytest.mark.sampled(4)
@pytest.mark.parametrize("engine", BOTH_ENGINES)
@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("mine(op) :- kept_copies(op, _, _, _).", "kept_copy"),
        ("mine(op) :- kept_copy(op, _).", "4"),
        ("mine(op) :- in_place(other, _).", "op"),
        ("mine(op) :- in_place(_, op).", "Value"),
        ("mine(op) :- in_place(op, _), !mine(op).", "negates"),
        ("mine(op) :- in_place(op _).", ""),
    ],
)
def test_an_error_names_the_users_file_and_line(rule, message, engine, cli, file):
    rules = file(f".decl mine(op: Op)\n.output mine\n{rule}\n", "mine.dl")
    program = CASES / "stream" / "select_then_fill.mlir"
    status, _, err = cli("analyze", program, "--rules", rules, "--engine", engine)
    assert status == 2 and err.startswith(f"{rules}:3:") and message in err.removeprefix(str(rules))


@pytest.mark.thorough
@needs_souffle
def test_a_kept_copy_is_derived_down_to_facts():
    analysis = lastuse.analyze(CASES / "stream" / "select_then_fill.mlir")
    tree = analysis.derive("kept_copy", 0, depth=12)
    assert tree.startswith("kept_copy(%filled = stream.async.fill at line 27, %picked at line 26")
    assert "copies/causes.dl:" in tree and "[fact]" in tree


def undocumented(rules):
    return [name for name in listed_relations(rules) if not rules.relation(name).doc.strip()]


def test_each_public_relation_has_a_doc_comment(file):
    assert undocumented(load_rules("default")) == []
    bare = file(".decl bare(op: Op)\n.output bare\n", "bare.dl")
    assert undocumented(load_rules("default", [bare])) == ["bare"]


def test_the_reference_is_up_to_date():
    page = (ROOT / "docs" / "relations.md").read_text()
    assert page == reference_page(load_rules("default")), "run `make docs`"
