"""Finding a template's knobs, and writing a setting back into it."""

import json

import pytest
from query.offline import BODY, PROPERTIES, ranking_from, ranking_of, swept
from query.shop import baseline
from ranktune.collection.types import Query
from ranktune.errors import InputError
from ranktune.index.schema import Schema

SHOP = """\
GET products/_search
{
  "size": 24,  // one page
  "query": {"function_score": {
    "query": {"bool": {
      "must": {
        "multi_match": {
          "query": "$query", "type": "cross_fields",
          "fields": [ "title^3.0",   "body" ],
          "minimum_should_match": "75%"
        }
      },
      "should": [
        {"match_phrase": {"title": "$query"}},
        {"term": {"sku": {"value": "$query", "boost": 100}}}
      ],
      "filter": {"match": {"name": {"query": "$section", "boost": 9}}}
    }},
    "functions": [{"filter": {"range": {"date": {"gte": "now-30d"}}}, "weight": 1.50}]
  }},
  "aggs": {"skus": {"terms": {"field": "sku"}}}
}
"""


def test_knobs_have_readable_names_and_todays_values(tmp_path):
    ranking = ranking_from(SHOP, tmp_path)
    assert baseline(ranking) == {
        "k1": 1.2,
        "b": 0.75,
        "date.weight": 1.5,
        "cross_fields.boost": 1,
        "title.boost": 3,
        "body.boost": 1,
        "tie_breaker": 0,
        "minimum_should_match": "75%",
        "title.phrase.boost": 1,
        "sku.term.boost": 100,
    }
    assert swept(ranking) == ["k1", "b", "title.boost", "tie_breaker", "title.phrase.boost"]
    rules = {knob.name: knob.neutral for knob in ranking.knobs.values() if knob.business_rule}
    assert rules == {"date.weight": 1, "sku.term.boost": 0}
    assert ranking.fields == ["title", "body"]


def test_writing_back_changes_only_the_numbers(tmp_path):
    ranking = ranking_from(SHOP, tmp_path)
    assert ranking.write_back(baseline(ranking)) == SHOP
    changes = {"title.boost": 1.5, "body.boost": 0.5, "tie_breaker": 0.3, "title.phrase.boost": 2}
    expected = (
        SHOP.replace('"title^3.0",   "body"', '"title^1.5",   "body^0.5"')
        .replace('"multi_match": {\n', '"multi_match": {\n          "tie_breaker": 0.3,\n')
        .replace('{"title": "$query"}', '{"title": {"query": "$query", "boost": 2}}')
        .replace('"75%"', '"2"')
    )
    setting = baseline(ranking) | changes | {"minimum_should_match": 2.0}
    assert ranking.write_back(setting) == expected


def test_the_export_is_plain_json_that_searches_like_the_setting(tmp_path):
    ranking = ranking_from(SHOP, tmp_path, set={"section": 'a "b"'})
    setting = baseline(ranking) | {"title.phrase.boost": 2.0, "tie_breaker": 0.3, "date.weight": 4}
    exported = json.loads(ranking.export(setting))
    assert "now-30d" in str(exported)
    assert exported["size"] == 24
    again, query = ranking_of(exported), Query("1", "red $section")
    assert again.request(query, baseline(again)) == ranking.request(query, setting)
    assert "2026-03-01T00:00:00.000Z||-30d" in str(ranking.request(query, setting))


def test_equal_clauses_get_names_of_their_own():
    both = {"query": "{{query}}", "fields": ["title", "body^2"]}
    clauses = [
        {"multi_match": {**both, "type": "phrase", "fields": ["title^2"]}},
        {"multi_match": both},
        {"multi_match": {**both, "fields": ["title^4"]}},
        {"match": {"title": "{{query}}"}},
        {"match": {"url": {"query": "{{query}}", "_name": "address"}}},
    ]
    knobs = ranking_of({"query": {"bool": {"should": clauses}}}).knobs
    assert [name for name in knobs if "title" in name or "address" in name] == [
        *("phrase.title.boost", "title.boost", "best_fields_2.title.boost"),
        *("title.match.boost", "address.boost"),
    ]


def test_the_default_query_has_a_knob_for_each_signal():
    assert swept(ranking_of()) == ["k1", "b", "title.boost", "tie_breaker"]
    assert swept(ranking_of(fields=["body"])) == ["k1", "b"]
    assert swept(ranking_of(query_type="most_fields", model="lm-jm")) == ["lambda", "title.boost"]
    ranking = ranking_of(phrase_boost=2, popularity="sales", recency="date", links="links.csv")
    assert set(swept(ranking)) == {
        *("k1", "b", "title.boost", "tie_breaker", "phrase.boost", "pagerank.boost"),
        *("popularity.weight", "recency.weight"),
    }
    assert json.loads(ranking.export(baseline(ranking)))["query"]["function_score"]


def mapped(ranking, body, **changes):
    schema = Schema.from_body(ranking.configure(body, baseline(ranking) | changes))
    return {
        name: dict(schema.similarity(schema.fields[name].similarity)) for name in ranking.fields
    }


def bm25(k1, b):
    return {"type": "BM25", "k1": k1, "b": b}


def test_a_field_follows_k1_until_its_own_is_named():
    ranking = ranking_of(sweep={"title.b": "0,1"})
    costs = {name: knob.cost for name, knob in ranking.knobs.items() if knob.cost != "query"}
    assert costs == {"k1": "reopen", "b": "reopen", "title.b": "reindex"}
    changes = {"k1": 2, "title.b": 0.1}
    assert mapped(ranking, BODY, **changes) == {"title": bm25(2, 0.1), "body": bm25(2, 0.75)}


def test_an_index_keeps_its_own_similarities():
    own = {
        "title": {"type": "text", "similarity": "short"},
        "url": {"type": "text", "similarity": "BM25"},
    }
    body = {
        "settings": {"index.similarity.short.type": "BM25", "index": {"similarity.short.b": "0.3"}},
        "mappings": {"properties": PROPERTIES | own},
    }
    ranking = ranking_of(body=body, fields=["title", "url", "body"])
    knobs = ranking.knobs
    assert (knobs["title.b"].baseline, knobs["title.b"].cost) == (0.3, "reopen")
    assert (knobs["url.b"].baseline, knobs["url.b"].cost) == (0.75, "reindex")
    assert mapped(ranking, body, b=0.5, **{"url.k1": 3}) == {
        "title": bm25(1.2, 0.3),
        "url": bm25(3, 0.75),
        "body": bm25(1.2, 0.5),
    }
    switched = ranking_of(body=body, fields=["title"], model="lm-dirichlet")
    assert mapped(switched, body, mu=50) == {"title": {"type": "LMDirichlet", "mu": 50}}


def test_the_parts_of_dfr_can_be_set():
    ranking = ranking_of(model="dfr", set={"basic_model": "ine"})
    assert mapped(ranking, BODY, basic_model="ine")["title"]["basic_model"] == "ine"
    with pytest.raises(InputError, match="g, if, in, ine"):
        mapped(ranking, BODY, basic_model="be")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": {"titel.boost": 2}}, 'Did you mean "title.boost"'),
        ({"sweep": {"minimum_shuold_match": "1,2"}}, 'Did you mean "minimum_should_match"'),
        ({"model": "bm52"}, 'Did you mean "bm25"'),
        ({"query_type": "best"}, "no query type"),
        ({"popularity": "title"}, "is of type text"),
        ({"recency": "dat"}, 'Did you mean "date"'),
        ({"sort": "date:up"}, "neither asc nor desc"),
        ({"phrase_boost": -1}, "out of range"),
        ({"now": "yesterday"}, "not a time"),
        (
            {"template": {"query": {"match": {"title": "{{query}}"}}}, "sort": "date"},
            "--sort shapes",
        ),
        ({"template_id": "search"}, "needs the engine"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ranking_of(**options)


def test_a_deployed_plug_in_is_recognised_with_its_values():
    tuned = ranking_of(model="bm25plus")
    deployed = tuned.configure(BODY, baseline(tuned) | {"k1": 1.5})
    assert baseline(ranking_of(body=deployed)) == baseline(tuned) | {"k1": 1.5}


@pytest.mark.parametrize(
    ("written", "pinned"),
    [
        ("date:[now-1d TO now}", "date:[NOW-1d TO NOW}"),
        ("buy now -date:>=now-1y", "buy now -date:>=NOW-1y"),
        ("date:(>now-2d AND <now) title:now", "date:(>NOW-2d AND <NOW) title:now"),
    ],
)
def test_now_is_pinned_where_a_query_string_compares_a_date(written, pinned):
    ranking = ranking_of({"query": {"query_string": {"query": "{{query}} " + written}}})
    sent = ranking.request(Query("1", "now"), baseline(ranking))["query"]["query_string"]["query"]
    assert sent == "now " + pinned.replace("NOW", r"2026-03-01T00\:00\:00.000Z||")
