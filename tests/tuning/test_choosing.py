"""Guards, pins, test sets and business rules, through the API on the embedded engine."""

import pytest
import ranktune
from ranktune.errors import InputError

SWEEP = {"b": "0:1:0.25", "title.boost": "0.1,0.5,1,3", "tie_breaker": "0,0.5"}


@pytest.fixture
def options(recipes):
    return {"collection": recipes, "engine": "embedded", "fields": "title,text"}


def measured(options, params, metric):
    return ranktune.evaluate(**options, set=params, metric=metric).to_dict()["metrics"][metric]


def test_the_trials_are_the_grid_and_hold_each_settings_own_score(options):
    result = ranktune.tune(**options, sweep=SWEEP)
    assert result.settings_tried == len(result.trials) == 40
    row = result.trials.iloc[17].to_dict()
    assert row.pop("nDCG@10") == pytest.approx(measured(options, row, "nDCG@10"), abs=1e-6)


def crossed(tmp_path):
    """A heavier title lifts three relevant documents, and pushes the best one from first place."""
    documents, judgments = [], ["query,docid,rating"]
    for number in range(30):
        word = f"word{number}"
        documents.append({"id": f"first{number}", "title": "x", "text": f"{word} " * 9})
        documents += [
            {"id": f"noise{number}-{n}", "title": "x", "text": f"{word} " * 5} for n in range(9)
        ]
        documents += [{"id": f"titled{number}-{n}", "title": word, "text": "x"} for n in range(4)]
        judgments += [f"{word},first{number},1", f"{word},titled{number}-0,0"]
        judgments += [f"{word},titled{number}-{n},1" for n in (1, 2, 3)]
    (tmp_path / "ratings.csv").write_text("\n".join(judgments))
    return {
        "corpus": documents,
        "qrels": tmp_path / "ratings.csv",
        "unjudged": "irrelevant",
        "engine": "embedded",
        "fields": "title,text",
        "set": {"title.boost": 0.1},
        "sweep": {"title.boost": "0.1,10"},
    }


def test_a_guard_bars_a_setting_that_would_win(tmp_path):
    options = crossed(tmp_path)
    assert ranktune.tune(**options).best.params["title.boost"] == 10
    guarded = ranktune.tune(**options, guard="P@1")
    assert (guarded.best.params["title.boost"], guarded.verdict) == (0.1, "keep")
    assert guarded.saved["choice"]["guards"] == [
        {"metric": "P@1", "baseline": pytest.approx(1), "best": pytest.approx(1)}
    ]


@pytest.mark.parametrize(("top", "boost"), [(4, 0.1), (5, 10)])
def test_a_pin_bars_a_setting_that_would_win(tmp_path, top, boost):
    (tmp_path / "pins.csv").write_text(f"query,doc_id,top\nword3,first3,{top}\nword3,first3,9\n")
    result = ranktune.tune(**crossed(tmp_path), pins=tmp_path / "pins.csv")
    assert result.best.params["title.boost"] == boost


def test_a_pin_that_the_baseline_breaks_is_met_even_at_a_loss(tmp_path):
    (tmp_path / "pins.csv").write_text("query,doc_id,top\nword3 unjudged,first3,1\n")
    options = crossed(tmp_path) | {"set": {"title.boost": 10}}
    result = ranktune.tune(**options, pins=tmp_path / "pins.csv")
    assert (result.best.params["title.boost"], result.verdict) == (0.1, "keep")
    assert any("the choice meets that pin" in note for note in result.saved["notes"])


def test_a_test_set_is_measured_apart_and_can_overrule_the_verdict(tmp_path):
    options = crossed(tmp_path)
    assert ranktune.tune(**options).verdict == "adopt"
    lines = [f"word{number} again,first{number},1" for number in range(10)]
    (tmp_path / "test.csv").write_text("\n".join(["query,docid,rating", "WORD1,first1,1", *lines]))
    result = ranktune.tune(**options, test_qrels=tmp_path / "test.csv")
    test = result.saved["choice"]["test"]
    assert (test["queries"], test["baseline"], test["losses"]) == (10, 1, 10)
    assert (result.best.params["title.boost"], result.verdict) == (10, "keep")
    with pytest.raises(InputError, match="Every query of --test-qrels"):
        ranktune.tune(**options, test_qrels=options["qrels"])


def test_a_business_rule_stays_and_its_cost_is_what_switching_it_off_gains(recipes):
    promoted = {"filter": {"ids": {"values": ["promo-ayam"]}}, "weight": 10}
    text = {"multi_match": {"query": "{{query}}", "fields": ["title", "text"]}}
    template = {"query": {"function_score": {"query": text, "functions": [promoted]}}}
    options = {"collection": recipes, "engine": "embedded", "template": template}
    result = ranktune.tune(**options, budget=200)
    [rule] = result.saved["choice"]["business_rules"]
    assert result.best.params[rule["name"]] == 10
    without = measured(options, result.best.params | {rule["name"]: 1}, "nDCG@10")
    assert rule["cost"] == pytest.approx(without - result.best.score, abs=1e-6)
    assert rule["cost"] > 0.01
