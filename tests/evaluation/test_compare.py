import json
from pathlib import Path

import numpy as np
import pytest
import ranktune
from evaluation.files import fill_sheet, read_sheet, write_qrels, write_run
from ranktune.collection.types import Hit, Judgments, Query
from ranktune.evaluation.measures import parse_measure
from ranktune.evaluation.significance import paired_test
from ranktune.evaluation.unjudged import Claim, assess_unjudged
from scipy import stats

QUERIES = [f"q{number}" for number in range(30)]


@pytest.fixture
def runs(run):
    """In each query, `new` puts two unjudged hits above the relevant ones that `old` has first."""
    write_qrels("qrels", {query: {"a": 1, "b": 1, "c": 0} for query in QUERIES})
    write_run("old", {query: ["a", "b", "z"] for query in QUERIES})
    write_run("new", {query: ["x", "y", "z", "a", "b"] for query in QUERIES})
    return ("old", "new", "--qrels", "qrels")


def test_the_paired_test_is_students():
    differences = np.random.default_rng(0).normal(0.02, 0.1, 40)
    ours, theirs = paired_test(differences, np.ones(40)), stats.ttest_1samp(differences, 0)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.ci == pytest.approx(tuple(theirs.confidence_interval()))


def test_traffic_weights_keep_false_alarms_within_5_percent():
    random = np.random.default_rng(0)
    weights = 1 / np.arange(1, 101)
    tests = [paired_test(random.normal(0, 0.1, 100), weights) for _ in range(1000)]
    assert 5 <= sum(test.direction != "same" for test in tests) <= 55


@pytest.mark.parametrize("count", [1, 5])
def test_a_handful_of_queries_proves_nothing(count):
    assert paired_test(np.full(count, 0.5), np.ones(count)).direction == "same"


def test_complete_judgments_call_a_loss_a_loss(runs, run, run_json):
    result = run_json("compare", *runs, "--unjudged", "irrelevant")
    assert (result["verdict"], result["wins"], result["losses"]) == ("worse", 0, 30)
    assert (result["baseline"]["coverage"], result["best"]["coverage"]) == (2 / 3, 2 / 5)
    assert not Path("to-rate.csv").exists()
    text = run("compare", "new", "old", "--qrels", "qrels", "--unjudged", "irrelevant").stdout
    assert "BETTER: old is better than new" in text
    assert "rank 4 -> 1, grade 1: a" in text
    assert run_json("compare", "old", "old", "--qrels", "qrels")["verdict"] == "same"


def test_rated_judgments_leave_it_undecided_until_the_sheet_is_filled(runs, run_json):
    rated = (*runs, "--unjudged", "unknown")
    assert run_json("compare", *rated)["verdict"] == "undecided"
    assert [row["doc_id"] for row in read_sheet("to-rate.csv")] == ["x"] * 30 + ["y"] * 30
    for rating, verdict in ((0, "worse"), (3, "better")):
        fill_sheet("to-rate.csv", rating)
        assert run_json("compare", *rated, "--qrels", "to-rate.csv")["verdict"] == verdict


def test_a_sheet_with_ratings_is_never_overwritten(runs, run_json):
    rated = (*runs, "--unjudged", "unknown")
    run_json("compare", *rated)
    assert run_json("compare", *rated)["sheet"] == "to-rate.csv"
    fill_sheet("to-rate.csv", 2)
    work = Path("to-rate.csv").read_bytes()
    assert run_json("compare", *rated)["sheet"] == "to-rate-2.csv"
    assert run_json("qrels", "pool", *runs, "--out", "qrels")["sheet"] == "qrels-2"
    assert Path("to-rate.csv").read_bytes() == work


def test_a_few_unjudged_hits_do_not_hide_a_plain_loss(runs, run_json):
    write_run("new", {query: ["c", "x"] if query == "q0" else ["c"] for query in QUERIES})
    assert run_json("compare", *runs, "--unjudged", "unknown")["verdict"] == "worse"


def test_judged_hits_far_down_count_but_only_early_ones_are_to_be_rated(run_json):
    write_qrels("qrels", {query: {"a": 1, "b": 0} for query in QUERIES})
    filler = [f"d{number}" for number in range(300)]
    write_run("old", dict.fromkeys(QUERIES, ("b", *filler, "a")))
    write_run("new", dict.fromkeys(QUERIES, ("b", "x", *filler[1:200], "y")))
    options = ("--qrels", "qrels", "--unjudged", "unknown", "--metric", "R@1000")
    result = run_json("compare", "old", "new", *options, "--sheet", "sheet.csv")
    assert (result["gain"], result["verdict"]) == (pytest.approx(-1), "worse")
    assert {row["doc_id"] for row in read_sheet("sheet.csv")} == {"x", "d0"}


def test_a_gain_that_rests_on_ties_is_no_gain(run_json):
    write_qrels("qrels", {query: {"z": 1} for query in QUERIES})
    write_run("old", {query: ["a", "z", "b", "c"] for query in QUERIES})
    write_run("new", {query: dict.fromkeys("abcdz", 1.0) for query in QUERIES})
    result = run_json("compare", "old", "new", "--qrels", "qrels")
    assert result["gain"] > 0.3
    assert result["verdict"] == "undecided"
    assert "equal scores" in result["reason"]


def test_saved_results_compare_as_their_runs_do(runs, run, run_json):
    judged = ("--qrels", "qrels", "--unjudged", "irrelevant", "--metric", "AP,P@2")
    for side in ("old", "new"):
        printed = run("eval", "--run", side, *judged, "--out", f"{side}-out", "--json").stdout
        Path(f"{side}.json").write_text(printed)
    expected = run_json("compare", "old", "new", *judged)["metrics"]
    for pair in (("old-out", "new-out/result.json"), ("old.json", "new.json"), ("old-out", "new")):
        assert run_json("compare", *pair)["metrics"] == expected
    assert (
        "holds no hits"
        in run("compare", "old.json", "new", *judged[:2], "--metric", "RR", status=2).stderr
    )


def test_results_on_other_judgments_are_not_compared_as_if_equal(runs, run, run_json):
    run("eval", "--run", "old", "--qrels", "qrels", "--out", "first")
    write_qrels("qrels", {query: {"z": 1} for query in QUERIES})
    run("eval", "--run", "old", "--qrels", "qrels", "--out", "second")
    assert "different judgments" in run("compare", "first", "second", status=2).stderr
    assert run_json("compare", "first", "second", "--qrels", "qrels")["verdict"] == "same"


def test_a_result_of_another_command_is_left_whole(runs, run):
    run("eval", "--run", "old", "--qrels", "qrels", "--out", "out")
    saved = Path("out/result.json").read_bytes()
    run("compare", *runs, "--out", "out", "--markdown", "comment.md")
    assert Path("out/result.json").read_bytes() == saved
    assert json.loads(Path("out/compare/result.json").read_text())["kind"] == "compare"
    assert "nDCG@10" in Path("out/compare/report.html").read_text()
    assert "nDCG@10" in Path("comment.md").read_text()
    assert "one of eval or tune" in run("compare", "out", "out/compare", status=2).stderr


@pytest.mark.parametrize(
    ("side", "options"),
    [
        ("tfidf-cosine", {"model": "tfidf-cosine"}),
        ("k1=0.4, b=0.1", {"set": {"k1": 0.4, "b": 0.1}}),
        ("analyzer=indonesian,fields=text,title", {"analyzer": "indonesian"}),
        ({"query_type": "most_fields", "b": 0}, {"query_type": "most_fields", "set": {"b": 0}}),
    ],
)
def test_a_side_may_be_a_model_or_changed_options(recipes, side, options):
    data = {"collection": recipes, "engine": "embedded"}
    comparison = ranktune.compare("baseline", side, **data)
    assert "nDCG@10" in comparison._repr_html_()
    table = comparison.per_query
    for column, changes in (("before", {}), ("after", options)):
        expected = ranktune.evaluate(**data, **changes).per_query["nDCG@10"]
        assert table[column].to_dict() == expected.to_dict()
    assert table["gain"].abs().sum() > 0


def test_a_tune_result_is_a_side_and_pools_its_own_two_rankings(recipes, run, run_json):
    data = ("--collection", recipes, "--engine", "embedded")
    tuned = run_json("tune", *data, "--set", "b=0", "--sweep", "b=0,0.75", "--out", "out")
    result = run_json("compare", "b=0", "out", *data)
    assert result["baseline"]["score"] == pytest.approx(tuned["baseline"]["score"])
    assert result["best"]["score"] == pytest.approx(tuned["best"]["score"])
    assert "too few for R@100" in run("compare", "out", "out", "--metric", "R@100", status=2).stderr
    pooled = run_json("qrels", "pool", "out", "--collection", recipes)["pairs"]
    assert pooled == run_json("qrels", "pool", "b=0", "b=0.75", *data)["pairs"]
    assert all(pair["title"] for pair in pooled)


@pytest.mark.parametrize(
    ("side", "message"),
    [("missing.txt", 'no file "missing.txt"'), ("metric=AP", "Both sides"), ("k9=1", "k9")],
)
def test_a_bad_side_is_named(recipes, run, side, message):
    data = ("--collection", recipes, "--engine", "embedded")
    assert message in run("compare", "baseline", side, *data, status=2).stderr


def test_pooled_text_stays_text_and_reads_back(run, run_json):
    documents = [{"id": "007", "title": "=1+1", "text": "sum"}, {"id": "x", "text": "sum sum"}]
    Path("corpus.json").write_text(json.dumps(documents))
    Path("ratings.csv").write_text("query,docid,rating\n@sum,x,1\n")
    data = ("--corpus", "corpus.json", "--qrels", "ratings.csv", "--fields", "text")
    data += ("--engine", "embedded")
    run("qrels", "pool", *data, "--out", "sheet.csv")
    (row,) = read_sheet("sheet.csv")
    assert (row["query"], row["doc_id"], row["title"]) == ("'@sum", "'007", "'=1+1")
    fill_sheet("sheet.csv", 1)
    result = run_json("eval", *data, "--qrels", "sheet.csv")
    assert (result["queries"], result["coverage"]) == (1, 1)


def test_a_strong_recency_boost_on_chorus_is_undecided(shared, one_engine, tmp_path):
    chorus = shared / "collections" / "chorus"
    comparison = ranktune.compare(
        "baseline",
        {"recency": "date_released", "recency.weight": 10, "recency.scale": "1000d"},
        corpus=chorus / "products.json.gz",
        qrels=chorus / "ratings.csv",
        fields="title,short_description",
        analyzer="english",
        now="2020-06-01T00:00:00Z",
        engine=one_engine,
        sheet=tmp_path / "sheet.csv",
    )
    assert comparison.test.ci[1] < 0
    assert comparison.verdict == "undecided"
    difference = comparison.difference
    old, new = (
        {(query, hit.id) for query, page in side.hits.items() for hit in page[:10]}
        for side in (difference.before, difference.after)
    )
    unjudged = {(q, doc) for q, doc in new - old if doc not in difference.judgments.grades[q]}
    rows = read_sheet(tmp_path / "sheet.csv")
    assert len(unjudged) > 500
    assert unjudged <= {(row["query_id"].lstrip("'"), row["doc_id"]) for row in rows}
    assert all(row["title"] for row in rows)


def test_a_plainly_worse_setting_on_scifact_is_worse(shared, one_engine, run_json):
    data = ("--collection", shared / "collections" / "scifact", "--analyzer", "english")
    result = run_json("compare", "baseline", "title.boost=10", *data, "--engine", one_engine)
    assert result["verdict"] == "worse"
    assert result["sheet"] is None


def test_an_undecided_verdict_says_what_rating_could_change(runs, run_json):
    reason = run_json("compare", *runs, "--unjudged", "unknown")["reason"]
    assert "may prove to be a real gain" in reason


@pytest.mark.parametrize(("gain", "proven"), [(0.0, False), (0.3, True)])
def test_ratings_that_can_only_lower_a_gain_overturn_only_a_proven_one(gain, proven):
    queries = [Query(id, id) for id in QUERIES]
    judgments = Judgments({id: {"a": 1.0, "b": 1.0} for id in QUERIES}, rated=True)
    before, after = ({id: [Hit(doc, 1.0)] for id in QUERIES} for doc in "xa")
    found = assess_unjudged(
        before, after, queries, judgments, parse_measure("P@1"), 0, claim=Claim(gain, proven)
    )
    assert found.could_reverse == proven
    assert f"held-out gain of {gain:+.3f}" in found.message


def test_what_tune_returns_is_a_side(recipes):
    options = {"collection": recipes, "engine": "embedded"}
    tuned = ranktune.tune(**options, sweep={"b": [0.75]}, seed=np.int64(1))
    assert ranktune.compare(ranktune.evaluate(**options), tuned).verdict == "same"
