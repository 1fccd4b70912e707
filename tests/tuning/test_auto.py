import json

import pytest
import ranktune
from ranktune.api.auto import search as auto_search
from ranktune.api.auto.latency import Latency
from ranktune.tuning.auto.pool import shares_of
from ranktune.tuning.auto.structures import changes_of, undone
from tune.plain_http import curl, ndcg, plain_index

MAPPING = {"mappings": {"properties": {"title": {"type": "text"}, "text": {"type": "text"}}}}
NOW = "2026-01-01"


@pytest.fixture(scope="module")
def found(one_engine, recipes, tmp_path_factory):
    out = tmp_path_factory.mktemp("auto")
    # Search times are the machine's, so no test lets them decide.
    options = {"auto": True, "budget": 1200, "max_slowdown": 1e6, "now": NOW}
    return ranktune.tune(recipes, engine=one_engine, out=out, **options), out


def test_the_files_deploy_the_choice_with_curl_alone(found, one_engine, recipes):
    result, out = found
    assert result.best.score > result.baseline.score + 0.02
    query = (out / "query.json").read_text().replace('"now"', f'"{NOW}"')
    with plain_index(one_engine, json.loads((out / "index.json").read_text()), recipes) as index:
        assert ndcg(*index, query) == pytest.approx(result.best.score, abs=1e-6)
    assert not any("The sweep gave" in note for note in result.saved["notes"])


def test_it_tries_every_kind_of_change_within_its_budget(found):
    trials = found[0].trials
    assert 1000 < len(trials) <= 1201
    assert set(trials["analyzer"]) == {"standard", "indonesian"}
    assert {"bm25", "dfr"} <= set(trials["model"])
    assert {"best_fields", "cross_fields", "joined"} <= set(trials["query_type"])
    assert (trials[["phrase.boost", "popularity.weight", "recency.weight"]].max() > 0).all()


def test_it_says_what_each_change_adds_and_costs(found):
    choice = found[0].saved["choice"]
    assert all(part["gain"] >= 0.0005 for part in choice["contributions"])
    assert [each["cost"] for each in choice["by_cost"]] == ["query", "reopen", "reindex"]
    cheapest, _, dearest = choice["by_cost"]
    assert not cheapest["changes"].keys() & {"k1", "b", "model", "analyzer"}
    assert dearest["changes"] == {part["name"]: part["value"] for part in choice["contributions"]}
    assert dearest["score"] == pytest.approx(found[0].best.engine_score, abs=1e-6)
    assert choice["latency"]["best_ms"] > 0


def test_a_users_index_needs_no_reindex_unless_that_is_allowed(one_engine, recipes):
    with plain_index(one_engine, MAPPING, recipes) as (url, _):
        before = curl("GET", url)
        options = {"engine": one_engine, "index": url.rpartition("/")[2], "max_slowdown": 1e6}
        kept = ranktune.tune(recipes, auto=True, budget=400, **options)
        more = {"allow": "reindex", "confirm_copy": True}
        rebuilt = ranktune.tune(recipes, auto=True, budget=400, **options, **more)
        assert curl("GET", url) == before
    assert kept.saved["cost"] != "reindex"
    assert "analyzer" not in kept.trials
    assert "indonesian" in set(rebuilt.trials["analyzer"])
    assert rebuilt.best.engine_score is not None


def test_synonyms_in_a_phrase_rule_out_only_what_cannot_be_replayed(one_engine, recipes):
    analysis = {
        "filter": {"same": {"type": "synonym_graph", "synonyms": ["ayam, bebek"]}},
        "analyzer": {"same": {"tokenizer": "standard", "filter": ["lowercase", "same"]}},
    }
    text = {"type": "text", "analyzer": "standard", "search_analyzer": "same"}
    body = {"settings": {"analysis": analysis}, "mappings": {"properties": {"text": text}}}
    with plain_index(one_engine, body, recipes) as (url, _):
        options = {"engine": one_engine, "index": url.rpartition("/")[2], "fields": "text"}
        options |= {"auto": True, "budget": 400, "max_slowdown": 1e6}
        offered = ranktune.tune(recipes, **options)
        asked = ranktune.tune(recipes, **options, phrase_boost=1)
    assert "dfr" in set(offered.trials["model"])
    assert any(note.startswith("Left out") for note in asked.saved["notes"])


def test_a_choice_that_searches_too_slowly_gives_way(one_engine, recipes, monkeypatch):
    timed = []

    def first_is_slow(before, after, setting, limit):
        timed.append(after.ranking.export(setting))
        return Latency(1, 9, 9) if len(timed) == 1 else Latency(1, 1, 1)

    monkeypatch.setattr(auto_search, "compare_latency", first_is_slow)
    result = ranktune.tune(recipes, engine=one_engine, auto=True, budget=400, allow="reopen")
    assert result.saved["deploy"]["query"] != timed[0]
    assert any("9.0 times as long" in note for note in result.saved["notes"])


def test_a_seed_repeats_and_frozen_names_stay(recipes):
    options = {"engine": "embedded", "auto": True, "budget": 500, "now": NOW}
    first, second = (ranktune.tune(recipes, freeze="model,b", **options) for _ in range(2))
    assert first.trials.equals(second.trials)
    assert (first.best, first.held_out) == (second.best, second.held_out)
    assert not {"model", "b"} & set(first.trials)


def test_a_teams_template_keeps_its_shape(recipes):
    text = {"multi_match": {"query": "{{query}}", "fields": ["title", "text"]}}
    hidden = {"ids": {"values": ["promo-ayam"]}}
    template = {"query": {"bool": {"must": text, "must_not": hidden}}}
    result = ranktune.tune(recipes, engine="embedded", template=template, auto=True, budget=500)
    assert {"model", "analyzer", "title.boost"} <= set(result.trials)
    assert json.loads(result.saved["deploy"]["query"])["query"]["bool"]["must_not"] == hidden


def test_on_tydi_it_finds_an_indonesian_pipeline(one_engine, shared):
    options = {"analyzer": "standard", "auto": True, "budget": 400, "freeze": "model,query_type"}
    result = ranktune.tune(shared / "collections" / "tydiqa-id", engine=one_engine, **options)
    assert (result.best.params["analyzer"], result.verdict) == ("indonesian", "adopt")


def test_undoing_a_change_takes_along_those_that_need_it():
    shape = {"query_type": "joined", "grams.boost": 0.1}
    model, signal = {"model": "dfr", "c": 2.0}, {"recency.weight": 0.5}
    left = undone(changes_of(shape | model | signal))
    assert dict(left["model"]) == shape | signal
    assert dict(left["query_type"]) == model | signal
    assert dict(left["c"]) == shape | signal | {"model": "dfr"}


def test_what_a_small_space_leaves_of_the_budget_goes_to_the_others():
    assert shares_of([1000, 10, 10**30], 310) == [150, 10, 150]


def test_an_opaque_clause_keeps_the_similarity_that_it_was_read_under(one_engine, recipes):
    fuzzy = {"match": {"title": {"query": "{{query}}", "fuzziness": 1}}}
    template = {"query": {"bool": {"should": [{"match": {"text": "{{query}}"}}, fuzzy]}}}
    result = ranktune.tune(
        recipes, engine=one_engine, template=template, auto=True, max_slowdown=1e6
    )
    assert set(result.trials) == {"analyzer", "title.boost", "nDCG@10"}
    replayed = result.saved["choice"]["by_cost"][-1]["score"]
    assert replayed == pytest.approx(result.best.engine_score, abs=1e-6)
