"""Each finding appears where the data shows it, with the right figure, and not elsewhere."""

import numpy as np
import pytest
import ranktune
from ranktune.report.findings import all_findings
from ranktune.report.landscape import landscape
from ranktune.report.limits import limits_of
from ranktune.report.saved import read_result
from ranktune.scoring.settings import Settings
from report.samples import write_collection


def findings_in(result):
    return {finding["cause"]: finding for finding in all_findings(result)}


def compared(tmp_path, documents, queries, grades, **options):
    folder = write_collection(tmp_path / "collection", documents, queries, grades)
    options |= {"collection": folder, "engine": "embedded", "fields": "title"}
    return ranktune.compare("bm25", {"k1": 2}, out=tmp_path / "out", **options).result


def test_the_demo_shows_its_planted_troubles(demo):
    found = findings_in(read_result(demo))
    assert "garam" in found["common_term"]["title"]
    assert "Ayam Ayam Ayam Paling Enak" in found["keyword_stuffing"]["message"]
    assert '"garam"' in found["word_frequencies"]["advice"]
    assert '"dan"' not in found["word_frequencies"]["advice"], "the analyser drops it already"
    assert "held-out" in found["defaults"]["message"]


def test_a_signals_worth_is_what_eval_measures(demo, recipes):
    result = read_result(demo)
    options = {"engine": "embedded", "analyzer": "indonesian", "now": "2025-01-01"}
    for signal, field in (("popularity", "popularity"), ("recency", "date")):
        measured = ranktune.evaluate(
            recipes, set=result["best"]["params"], **{signal: field}, **options
        )
        gain = measured.to_dict()["metrics"]["nDCG@10"] - result["best"]["score"]
        assert f"by {gain:+.3f}".replace("-", "−") in findings_in(result)[signal]["message"]


def test_even_titles_leave_k1_and_b_nothing_to_do(tmp_path):
    documents = {f"d{n}": {"title": f"chicken kind{n % 9} size{n % 7}"} for n in range(60)}
    result = compared(tmp_path, documents, {"q": "chicken kind1"}, {"q": {"d1": 1}})
    found = findings_in(result)
    assert "almost nothing" in found["flat_field"]["title"]
    assert "100% of the documents" in found["common_term"]["message"]
    assert found.keys() == {"flat_field", "common_term"}


def test_plain_data_has_no_findings_about_terms(tmp_path):
    documents = {f"d{n}": {"title": f"kind{n % 3} " * (1 + n % 4) + "x " * n} for n in range(90)}
    assert not findings_in(compared(tmp_path, documents, {"q": "kind1"}, {"q": {"d1": 1}}))


def test_bad_queries_are_sorted_by_cause(tmp_path):
    documents = {"sofa": {"title": "sofa"}} | {f"lamp{n}": {"title": "lamp"} for n in range(12)}
    queries = {"none": "lamp", "gone": "sofa", "synonym": "couch", "unrated": "lamp", "ok": "sofa"}
    grades = {
        "none": {"lamp0": 0},
        "gone": {"sold": 1},
        "synonym": {"sofa": 1},
        "unrated": {"lamp11": 1},
        "ok": {"sofa": 1},
    }
    limits = limits_of(compared(tmp_path, documents, queries, grades, unjudged="unknown"))
    assert {cause.name: [query.id for query in cause.queries] for cause in limits.causes} == {
        "nothing_relevant": ["none"],
        "absent": ["gone"],
        "unmatched": ["synonym"],
        "unjudged": ["unrated"],
    }
    assert (limits.ceiling, limits.reachable) == pytest.approx((4 / 5, 2 / 5))


def test_every_shown_score_is_taken_apart(demo):
    result = read_result(demo)
    for side, queries in result["details"]["parts"].items():
        assert len(queries) == 48
        for query, page in queries.items():
            scores = [score for _, score in result["runs"][side][query][:10]]
            totals = [sum(share for _, _, share in parts) for parts in page]
            assert totals == pytest.approx(scores, abs=1e-3)


def test_a_cell_holds_the_best_over_the_other_parameters():
    rows = [{"k1": k1, "b": b, "x": x} for k1 in (1, 2) for b in (0, 1) for x in (5, 6)]
    means = np.array([0.1, 0.2, 0.4, 0.3, 0.5, 0.6, 0.8, 0.7])
    shape = landscape(Settings.of(rows), means, means > 0.75, ["k1", "b", "x"], rows[0], rows[6])
    assert shape["heat_map"]["scores"] == [0.2, 0.6, 0.4, 0.8]
    assert shape["heat_map"]["plausible"] == [False, False, False, True]
    assert (shape["heat_map"]["x"]["baseline"], shape["heat_map"]["x"]["best"]) == (1, 2)
    assert [(curve["x"]["name"], curve["scores"]) for curve in shape["curves"]] == [
        ("x", [0.8, 0.7])
    ]


def test_scattered_trials_with_gaps_and_text_make_small_charts():
    random = np.random.default_rng(0)
    columns = {
        "k1": np.where(random.random(5000) < 0.2, np.nan, random.random(5000)),
        "b": random.random(5000),
        "type": random.choice(["", "phrase", "most_fields"], 5000).astype(object),
        "p": random.choice([1, np.inf], 5000),
    }
    means = random.random(5000)
    shape = landscape(Settings(columns, 5000), means, means > 0.9, list(columns), {}, {"p": np.inf})
    kinds, norms = (curve["x"] for curve in shape["curves"])
    assert len(shape["heat_map"]["scores"]) == 60 * 60
    assert sorted(kinds["labels"]) == ["most_fields", "phrase"]
    assert norms["labels"][norms["best"]] == "inf"


def test_a_constant_score_still_matches_by_words(tmp_path):
    documents = {"sofa": {"title": "sofa"}, "couch": {"title": "couch"}}
    folder = write_collection(
        tmp_path / "c", documents, {"q": "sofa"}, {"q": {"sofa": 1, "couch": 1}}
    )
    options = {
        "collection": folder,
        "engine": "embedded",
        "fields": "title",
        "out": tmp_path / "out",
    }
    details = ranktune.compare("bm25", "boolean", **options).result["details"]
    assert details["unmatched"] == {"q": ["couch"]}
