import json

import pandas as pd
import pytest
import ranktune
from ranktune.index.source import Dialect
from tune.plain_http import curl, ndcg, plain_index, set_bm25

GRID = {"k1": "0.1:4:0.1", "b": "0:1:0.05", "title.boost": "0.5:5:0.5", "tie_breaker": "0:0.9:0.1"}
RECIPES = {"analyzer": "indonesian", "fields": "title,text"}


def test_trials_and_deployed_files_give_their_scores_on_the_engine(one_engine, shared, tmp_path):
    folder = shared / "collections" / "cranfield"
    result = ranktune.tune(
        folder, engine=one_engine, analyzer="english", fields="title,text", sweep=GRID, out=tmp_path
    )
    assert (result.method, result.settings_tried) == ("replay", 84_000)
    assert result.baseline.score == pytest.approx(0.3616, abs=5e-5)
    assert result.best.engine_score == result.best.score

    body = json.loads((tmp_path / "index.json").read_text())
    with plain_index(one_engine, body, folder) as (url, collection):
        deployed = ndcg(url, collection, (tmp_path / "query.json").read_text())
        assert deployed == pytest.approx(result.best.score, abs=1e-6)
        for row in (
            pd.read_csv(tmp_path / "trials.csv").sample(20, random_state=1).to_dict("records")
        ):
            set_bm25(url, row["k1"], row["b"])
            query = {"query": "{{query}}", "tie_breaker": row["tie_breaker"]}
            query["fields"] = [f"title^{row['title.boost']}", "text"]
            template = json.dumps({"query": {"multi_match": query}})
            assert ndcg(url, collection, template) == pytest.approx(row["nDCG@10"], abs=1e-6)


@pytest.mark.parametrize("query_type", ["best_fields", "most_fields", "cross_fields"])
def test_the_sweep_and_the_engine_agree_on_the_best_setting(each_engine, recipes, query_type):
    sweep = {"title.k1": [0, 1.7], "text.b": [0, 0.4, 1], "title.boost": [0, 1, 2.3]}
    sweep["tie_breaker"] = [0.2, 1]
    options = {
        "sweep": sweep,
        "set": {name: values[0] for name, values in sweep.items()},
        **RECIPES,
    }
    result = ranktune.tune(recipes, engine=each_engine, query_type=query_type, **options)
    trials = result.trials
    chosen = trials[(trials[list(sweep)] == pd.Series(result.best.params)[list(sweep)]).all(axis=1)]
    assert result.method == "replay"
    assert chosen["nDCG@10"].item() == pytest.approx(result.best.engine_score, abs=1e-6)


def test_a_replay_that_differs_from_the_engine_is_not_used(one_engine, recipes, monkeypatch):
    right = Dialect.legacy_bm25.fget
    monkeypatch.setattr(Dialect, "legacy_bm25", property(lambda dialect: not right(dialect)))
    result = ranktune.tune(recipes, engine=one_engine, sweep={"title.boost": [1, 2]}, **RECIPES)
    assert result.method == "engine"
    assert "the replay differs from the engine at the baseline" in result.saved["method_reason"]


def test_a_users_index_is_confirmed_only_on_a_copy(one_engine, recipes):
    text = {"type": "text", "analyzer": "indonesian"}
    body = {"mappings": {"properties": {"title": text, "text": text}}}
    with plain_index(one_engine, body, recipes) as (url, _):
        before = curl("GET", url)
        options = {"engine": one_engine, "index": url.rpartition("/")[2]}
        options["sweep"] = {"k1": [0.2, 0.5], "b": [0.9, 1]}
        unconfirmed = ranktune.tune(recipes, **options)
        confirmed = ranktune.tune(recipes, confirm_copy=True, **options)
        assert curl("GET", url) == before
    assert set(unconfirmed.saved["origin"]["fields"]) == {"title", "text"}
    assert unconfirmed.best.engine_score is None
    assert "Unconfirmed" in str(unconfirmed)
    assert confirmed.best.engine_score == pytest.approx(unconfirmed.best.score, abs=1e-6)


def test_chorus_tunes_with_no_flag_but_its_files(one_engine, shared):
    chorus = shared / "collections" / "chorus"
    result = ranktune.tune(
        corpus=chorus / "products.json.gz", qrels=chorus / "ratings.csv", engine=one_engine
    )
    fields = result.saved["origin"]["fields"]
    assert {"title", "short_description"} <= set(fields)
    assert len(fields) <= 5
    assert result.method == "replay"
    assert 0 < result.best.coverage < 1
    assert f"{1 - result.best.coverage:.1%}" in str(result)
