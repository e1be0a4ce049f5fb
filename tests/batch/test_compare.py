"""`lastuse compare`."""

import gc
from pathlib import Path

import pytest

import lastuse
from lastuse.batch import variants
from lastuse.datalog.engines import load_rules
from tests.batch.conftest import write_corpus
from tests.support import CASES

SELECT = CASES / "stream" / "select_then_fill.mlir"
ALIAS = CASES / "loops" / "arguments_alias.mlir"


@pytest.mark.thorough
def test_original_has_fewer_copies_and_is_shown_as_wrong(cli):
    flags = ["--variants=default,original", "--check", "--engine=clingo", "--jobs=1"]
    status, out, err = cli("compare", CASES, *flags, "-o", "out")
    assert (status, err) == (1, "")
    assert ["verdict", "correct", "WRONG"] in [line.split() for line in out.splitlines()]
    comparison = lastuse.open_results("out")
    default, original = comparison.totals.itertuples()
    assert default.correct == len(list(CASES.rglob("*.mlir")))
    assert original.copies < default.copies and original.bytes < default.bytes
    assert original.hoists > 0 and original.solve_seconds > 0
    faults = comparison.faults.set_index("unit")
    assert "where the reference has" in faults["detail"][str(SELECT)]
    assert faults["verdict"][str(ALIAS)] == "wrong"


@pytest.mark.usefixtures("without_cluster")
class TestWithoutCluster:
    def compare(self, paths, variants, **options):
        return lastuse.compare(paths, variants, engine="clingo", **options)

    def test_figures_and_the_rows_that_differ(self):
        comparison = self.compare(SELECT, "default,original")
        assert comparison.totals[["copies", "bytes"]].to_numpy().tolist() == [[1, 16], [0, 0]]
        assert comparison.row_counts.loc["kept_copy"].tolist() == [1, 0]
        [row] = comparison.differences("in_place").itertuples()
        assert (row.only_in, row.value) == ("original", "%picked")
        assert "stream.async.fill" in SELECT.read_text().splitlines()[row.op_line - 1]
        assert "in_place differs in 1 row" in str(comparison)
        assert str(comparison).count("not run") == 2

    @pytest.mark.thorough
    def test_copies_are_counted_as_explain_counts_them(self):
        paths = [
            CASES / "stream" / "last_use_on_each_branch.mlir",
            CASES / "tensor" / "overlapping_shift.mlir",
        ]
        passes = "materialize-cow,bufferize"
        comparison = self.compare(paths, "default,no-inplace", passes=passes, relations="in_place")
        sizes = [copy.bytes for path in paths for copy in lastuse.explain(path, passes=passes)]
        assert len(sizes) > 1
        assert comparison.totals.loc["default", ["copies", "bytes"]].tolist() == [
            len(sizes),
            sum(sizes),
        ]

    def test_facts_are_extracted_once(self, monkeypatch):
        calls, extract = [], variants.extract_facts
        monkeypatch.setattr(variants, "extract_facts", lambda *a: calls.append(a) or extract(*a))
        comparison = self.compare(SELECT, "default,original,no-inplace")
        assert len(calls) == 1 and comparison.row_counts["no-inplace"]["in_place"] == 0

    @pytest.mark.thorough
    def test_own_rule_files_are_variants(self):
        for name, body in (("a", "kept_copy(op, _, _, _)"), ("b", "in_place(op, _)")):
            Path(f"{name}.dl").write_text(
                f".decl mine(op: Op)\n.output mine\nmine(op) :- {body}.\n"
            )
        comparison = self.compare(write_corpus(2), "a.dl,b.dl,default", relations="mine")
        assert comparison.row_counts.loc["mine"].fillna(-1).tolist() == [2, 0, -1]
        assert list(comparison.differences("mine")["only_in"]) == ["a.dl", "a.dl"]

    def test_a_program_that_cannot_run_is_unchecked_not_correct(self):
        comparison = self.compare(write_corpus(1), "default,original", check=True)
        measures = comparison.table("measures")
        assert list(measures["verdict"]) == ["unchecked"] * 2 and all(measures["detail"])
        assert str(comparison).count("not run") == 2

    def test_a_variant_whose_passes_fail_does_not_win(self, monkeypatch):
        run = variants.run_passes

        def run_passes(module, solver, passes):
            if module.source.name.endswith("1.mlir") and solver.rules == faulty:
                raise KeyError("a row that no pass expects")
            run(module, solver, passes)

        faulty = load_rules("no-inplace")
        monkeypatch.setattr(variants, "run_passes", run_passes)
        comparison = self.compare(write_corpus(2), "default,no-inplace")
        assert comparison.totals[["bytes", "failed"]].to_numpy().tolist() == [[8, 0], [8, 1]]
        assert "no-inplace failed on 1 unit" in str(comparison)

    def test_without_output_the_tables_go_with_the_result(self):
        comparison = self.compare(write_corpus(1), "default,original", relations="in_place")
        path = comparison.path
        assert path.is_dir()
        del comparison
        gc.collect()
        assert not path.exists()

    @pytest.mark.parametrize(
        ("given", "message"),
        [
            ("default", "two or more"),
            ("default,default", "two or more"),
            ("default,best", "no variant 'best'"),
            ("default,absent.dl", "absent.dl"),
        ],
    )
    def test_bad_variants(self, cli, given, message):
        status, _, err = cli("compare", SELECT, "--variants", given)
        assert status == 2 and message in err
