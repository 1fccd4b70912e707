"""What reorders hits, what becomes a column, and what is left to the engine: on a real one."""

import pytest
from query.shop import SIMILARITIES, Shop, baseline, open_shop
from ranktune.collection.types import Query
from ranktune.errors import InputError, NotReplayableError
from ranktune.scoring.dsl.opaque import is_approximate
from ranktune.scoring.settings import Case

TEXTS = ["red car", "fast blue bike bike", "tv", "the new york city"]
MATCH = {"multi_match": {"query": "{{query}}", "fields": ["title^2", "body"]}}
PHRASE = {"match_phrase": {"body": "{{query}}"}}


@pytest.fixture(scope="module")
def shop(each_engine):
    with open_shop(each_engine, 3) as opened:
        yield opened


def assert_exact(shop, ranking, depth=30, **changes):
    pairs = [shop.both(ranking, text, depth, **changes) for text in TEXTS]
    assert [ours for ours, _ in pairs] == [theirs for _, theirs in pairs]
    assert any(theirs for _, theirs in pairs)


def rescore(mode):
    weights = {"query_weight": 0.7, "rescore_query_weight": 1.9, "score_mode": mode}
    return {"rescore": {"window_size": 6, "query": {"rescore_query": PHRASE, **weights}}}


@pytest.mark.parametrize(
    "extra",
    [
        {"post_filter": {"term": {"brand": "acme"}}},
        {"min_score": 1.1},
        {"sort": [{"sales": "desc"}, "_score"]},
        {"sort": [{"brand": {"order": "asc", "missing": "_first"}}, {"_score": "desc"}]},
        {"sort": ["_score", {"date": "asc"}, {"absent": {"unmapped_type": "long"}}]},
        {"collapse": {"field": "brand", "inner_hits": {"name": "more"}}},
        {"aggs": {"x": {"terms": {"field": "{{unfilled}}"}}}, "highlight": {}, "from": 10},
        *map(rescore, ["total", "multiply", "avg", "max", "min"]),
    ],
    ids=str,
)
def test_what_reorders_hits_is_replayed(shop, extra):
    assert_exact(shop, shop.ranking({"query": MATCH, **extra}))


@pytest.mark.parametrize(
    "query",
    [
        {"multi_match": {"query": "{{query}}", "fields": ["title*^1.3", "title.dfr^3"]}},
        {"multi_match": {"query": "{{query}}", "fields": ["title", "sales"], "lenient": True}},
        {"multi_match": {"query": "{{query}}", "analyzer": "english", "fields": ["title", "all"]}},
        {"match": {"title.stemmed": {"query": "the {{query}}", "zero_terms_query": "all"}}},
        {
            "match": {
                "title.places": {"query": "{{query}}", "auto_generate_synonyms_phrase_query": False}
            }
        },
        {"function_score": {"query": MATCH, "min_score": 2, "weight": 1.3}},
    ],
    ids=str,
)
def test_rarer_forms_are_replayed(shop, query):
    assert_exact(shop, shop.ranking({"query": query}))


def test_a_phrase_with_synonyms_of_several_words_holds_no_knob(shop):
    ranking = shop.ranking({"query": {"match_phrase": {"title.places": "{{query}}"}}})
    pairs = [shop.both(ranking, text, 30) for text in ("city", "new york", "red city", "city car")]
    assert all(ours == theirs for ours, theirs in pairs)
    assert pairs[0][1]
    assert not any(knob.held for knob in ranking.knobs.values())


def test_options_of_the_default_query(shop):
    options = {"phrase_boost": 2, "popularity": "sales", "recency": "date", "exclude_self": True}
    ranking = shop.ranking(None, ["title", "body"], sweep={"minimum_should_match": ""}, **options)
    assert_exact(shop, ranking, 160)
    changes = {"popularity.weight": 0.0, "phrase.boost": 0.7, "minimum_should_match": "75%"}
    assert_exact(shop, ranking, **changes)
    assert "7" not in dict(shop.both(ranking, "red blue green fast")[1])
    assert "7" in dict(shop.both(shop.ranking(None, ["title", "body"]), "red blue green fast")[1])
    assert_exact(shop, shop.ranking(None, ["title"], sort="price:asc"))


@pytest.mark.parametrize("kind", ["best_fields", "cross_fields"])
def test_statistics_summed_over_shards(shop, kind):
    summed = Shop(shop.engine, shop.name, {"search_type": "dfs_query_then_fetch"})
    assert_exact(summed, summed.ranking(None, ["title", "body"], query_type=kind))
    summed.close()


def test_every_kind_of_dfr(one_engine):
    kinds = [("g", "b", "h1"), ("if", "l", "h3"), ("in", "b", "z"), ("ine", "l", "no")]
    similarities = {
        name: {"type": "DFR", "basic_model": basic, "after_effect": effect, "normalization": norm}
        for name, (basic, effect, norm) in zip(
            ["short", "dfr", "dirichlet", "jm"], kinds, strict=True
        )
    }
    fields = ["title.stemmed", "title.dfr", "body.dirichlet", "body.jm", "body"]
    with open_shop(one_engine, 1, {"default": {"type": "boolean"}, **similarities}) as shop:
        for kind in ("most_fields", "phrase"):
            assert_exact(shop, shop.ranking(None, fields, query_type=kind))


def assert_close(shop, ranking, **changes):
    for text in TEXTS:
        ours, theirs = map(dict, shop.both(ranking, text, **changes))
        assert ours == pytest.approx(theirs, rel=1e-6)


@pytest.mark.parametrize(
    ("clause", "weight", "held"),
    [
        (
            {"nested": {"path": "reviews", "query": {"match": {"reviews.text": "{{query}}"}}}},
            "reviews.nested.boost",
            {"k1", "b"},
        ),
        ({"rank_feature": {"field": "rank"}}, "rank.rank_feature.boost", set()),
        (
            {"function_score": {"query": PHRASE, "random_score": {"seed": 1, "field": "_seq_no"}}},
            "function_score.boost",
            set(),
        ),
        ({"match": {"all": {"query": "{{query}}", "fuzziness": 1}}}, "all.boost", {"k1", "b"}),
        (
            {"match_phrase": {"title.dfr": {"query": "{{query}}", "slop": 2}}},
            "title.dfr.phrase.boost",
            {"title.dfr.c"},
        ),
        (
            {"match_phrase": {"title.places": "{{query}}"}},
            "title.places.phrase.boost",
            {"k1", "b"},
        ),
        (
            {
                "script_score": {
                    "query": {"match_all": {}},
                    "script": {"source": "doc['sales'].size()"},
                }
            },
            "script_score.boost",
            set(),
        ),
        (
            {
                "multi_match": {
                    "query": "{{query}}",
                    "type": "bool_prefix",
                    "fields": ["all", "name"],
                }
            },
            "bool_prefix.all.boost",
            {"k1", "b"},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_opaque_clause_is_a_column_with_a_weight(shop, clause, weight, held):
    ranking = shop.ranking({"query": {"bool": {"should": [MATCH, clause]}}})
    assert_close(shop, ranking)
    assert_close(shop, ranking, **{weight: 2.7, "title.boost": 0.4})
    assert {name for name, knob in ranking.knobs.items() if knob.held} == held


def test_a_held_parameter_cannot_be_moved(shop):
    ranking = shop.ranking(
        {"query": {"query_string": {"query": "{{query}}", "fields": ["title^2", "body"]}}}
    )
    assert_close(shop, ranking, **{"title.boost": 3.0})
    assert "query_string" in ranking.knobs["title.boost"].held
    queries = [Query("1", "red")]
    assert is_approximate(ranking.plans(queries, shop.source, Case(baseline(ranking)))[0])
    with pytest.raises(NotReplayableError, match="k1 cannot vary"):
        ranking.plans(queries, shop.source, Case(baseline(ranking) | {"k1": 2.0}))


def test_a_similarity_without_a_formula_is_a_column(one_engine):
    unknown = {"type": "DFI", "independence_measure": "saturated"}
    with open_shop(one_engine, 1, SIMILARITIES | {"dfr": unknown}) as shop:
        ranking = shop.ranking(None, ["title.dfr", "body"])
        assert_close(shop, ranking, **{"title.dfr.boost": 1.7})
        assert not ranking.knobs["k1"].held


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ({"query": {"hybrid": {"queries": [MATCH, PHRASE]}}}, "hybrid"),
        ({"knn": {"field": "vector"}}, '"knn"'),
        ({"sort": {"_script": {"type": "number", "script": "1"}}}, "sort"),
        ({"rescore": [rescore("total")["rescore"]] * 2}, "single rescore"),
    ],
)
def test_the_rest_is_refused_with_the_reason(shop, extra, reason):
    with pytest.raises(NotReplayableError, match=reason):
        shop.both(shop.ranking({"query": MATCH, **extra}), "red")


SECTIONS = """{"query": {"bool": {
  "must": {"match": {"title": {"query": "{{query_string}}", "boost": {{w}}{{^w}}2{{/w}} }}},
  "filter": [{{#brands}}{"exists": {"field": "{{field}}"}},{{/brands}}
    {{#tags}}{"terms": {"brand": {{#toJson}}names{{/toJson}} }},{{/tags}}
    {{^tags}}{"term": {"brand": "{{#join}}names{{/join}}"}},{{/tags}} {"match_all": {}}] {{! note }}
}}}"""


@pytest.mark.parametrize("tags", [True, False, "", ["x"]])
def test_a_stored_template_expands_as_on_the_engine(shop, tags):
    name, text = f"{shop.name}-search", 'a "quoted" \\ {{w}} $query\n'
    shop.engine.request(
        "PUT", f"/_scripts/{name}", {"script": {"lang": "mustache", "source": SECTIONS}}
    )
    try:
        values = {"brands": [{"field": "a"}, {"field": "b"}], "tags": tags, "names": ["x", "y"]}
        asked = {"id": name, "params": {**values, "query_string": text}}
        rendered = shop.engine.request("POST", "/_render/template", asked)["template_output"]
        ranking = shop.ranking(template_id=name)
    finally:
        shop.engine.request("DELETE", f"/_scripts/{name}")
    assert ranking.request(Query("1", text, values), baseline(ranking)) == rendered
    with pytest.raises(InputError, match="stores no template"):
        shop.ranking(template_id=name)
