import pytest
import ranktune
from ranktune.collection.agreement import agreement_of


def items_by_cause(lint):
    return {finding["cause"]: finding["items"] for finding in lint["findings"]}


def test_each_fault_is_found_with_its_place(run, run_json, saved):
    saved("1 0 a 1\n1 0 a 1\n1 0 gone 2\n2 0 a 0\n3 0 b 1\n3 0 b 3\n4 0 a 1\n", "first")
    saved("query_id,doc_id,rating\n1,a,2\n1,b,\n", "second")
    saved("1\tred car\n2\tkite\n3\tRed  Car\n", "queries")
    saved("id,text\na,x\nb,y\n", "corpus")
    flags = ["--qrels", "first", "--qrels", "second", "--queries", "queries", "--corpus", "corpus"]
    lint = run_json("qrels", "lint", *flags)
    assert (lint["queries"], lint["judgments"]) == (4, 5)
    found = items_by_cause(lint)
    found.pop("low_agreement")
    assert found == {
        "missing_documents": ['"gone" (first line 3)'],
        "missing_queries": ['"4"'],
        "nothing_relevant": ['"2"'],
        "duplicate_queries": ['"1", "3"'],
        "unrated": ['"1", "b" (second line 3)'],
        "duplicates": ['"1", "a": 1, 1 (first line 1, first line 2)'],
        "conflicts": ['"3", "b": 1, 3 (first line 5, first line 6)'],
        "replaced": ['"1", "a": 1, 1, 2 (first line 1, first line 2, second line 2)'],
        "too_few_queries": [],
    }
    assert '"gone" (first line 3)' in run("qrels", "lint", "--strict", *flags, status=1).stdout


def test_sound_judgments_pass(run, recipes):
    lint = run("qrels", "lint", "--strict", "--collection", recipes, "--gain", 0.05)
    assert "No problems found." in lint.stdout


def test_named_raters_who_differ_are_not_a_conflict(saved):
    rows = "a,1,ann,3\na,1,bo,0\na,2,ann,0\na,2,bo,3\n"
    lint = ranktune.lint_qrels(qrels=saved("query,docid,rater,rating\n" + rows))
    assert list(lint.findings.cause) == ["low_agreement", "too_few_queries"]
    assert lint.to_dict()["agreement"] == {"pairs": 2, "unanimous": 0, "alpha": pytest.approx(-0.5)}


def test_a_final_rating_decides_and_the_raters_columns_give_agreement(saved):
    sheet = "query,docid,rater_1,rater_2,final_rating\na,1,3,3,2\na,2,0,0,0\n"
    lint = ranktune.lint_qrels(qrels=saved(sheet)).to_dict()
    assert (lint["grades"], lint["agreement"]["alpha"]) == ({"0": 1, "2": 1}, 1)


def test_alpha_for_interval_data():
    """Four raters and twelve units, with gaps."""
    units = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    assert agreement_of([list(map(int, unit)) for unit in units]).alpha == pytest.approx(
        0.849, abs=5e-4
    )


def test_a_scale_from_one_to_five_is_pointed_out(saved):
    lint = ranktune.lint_qrels(qrels=saved("query,docid,rating\na,1,1\na,2,3\na,3,5\n"))
    assert "no_irrelevant_grade" in set(lint.findings.cause)


def test_uneven_traffic_leaves_fewer_queries(saved):
    def lint(top_weight):
        rows = "".join(f"word {n},d,1,{1 if n else top_weight}\n" for n in range(200))
        return ranktune.lint_qrels(qrels=saved("query,docid,rating,weight\n" + rows)).to_dict()

    assert lint(1)["power"]["queries_needed"] == 126
    assert list(items_by_cause(lint(1))) == []
    assert list(items_by_cause(lint(100))) == ["too_few_queries"]
