import json
from contextlib import contextmanager

import pytest
import ranktune
from postings.indices import TEXT, WORDS, body, generate, users_index, write
from ranktune.engine.definition import searchable
from ranktune.engine.statistics.solving import Formula
from ranktune.errors import InputError
from ranktune.index.schema import Schema
from ranktune.scoring.bm25 import BM25

DOCUMENTS = generate(150)
TEXTS = {f"q{n}": " ".join(WORDS[n::17]) for n in range(12)}
CUSTOM = {"type": "BM25", "k1": 2, "b": 0.3}


@pytest.fixture
def queries(tmp_path):
    path = tmp_path / "queries.jsonl"
    path.write_text("".join(json.dumps({"_id": i, "text": t}) + "\n" for i, t in TEXTS.items()))
    return path


@pytest.fixture
def checked(one_engine, queries):
    """Makes an index, and gives a function that checks it."""

    @contextmanager
    def open_(definition, *loads, url=one_engine):
        with users_index(url, definition, *(loads or [DOCUMENTS])) as (engine, name):

            def check(**options):
                shape = {} if "template" in options else {"fields": "title,text"}
                given = {"engine": url, "index": name, "queries": queries, **shape, **options}
                return ranktune.check(**given)

            check.engine, check.name = engine, name
            yield check

    return open_


def causes(result):
    return {finding["cause"]: finding for finding in result.findings}


def with_settings(definition, **settings):
    return definition | {"settings": definition["settings"] | settings}


def reconfigure(check, settings):
    for method, endpoint, sent in [
        ("POST", "_close", None),
        ("PUT", "_settings", settings),
        ("POST", "_open", None),
    ]:
        check.engine.request(method, f"/{check.name}/{endpoint}", sent)


def test_a_k1_that_is_not_the_claimed_one_fails(checked, each_engine, run, run_json, queries):
    with checked(body(similarity=CUSTOM), url=each_engine) as check:
        flags = ["check", "--engine", each_engine, "--index", check.name, "--queries", queries]
        flags += ["--fields", "title,text"]
        true = run_json(*flags, "--set", "k1=2")
        false = run_json(*flags, "--set", "k1=1.2", status=1)
        text = run(*flags, "--set", "b=0.75", status=1).stdout
    assert true["identical"] == true["scores"] > 1000
    assert false["identical"] < false["scores"] / 10
    assert false["findings"][0]["cause"] == "similarity_not_in_effect"
    assert "k1 = 2, not 1.2" in false["findings"][0]["message"]
    assert text.startswith("FAIL")
    assert "b = 0.3, not 0.75" in text


@pytest.mark.parametrize(
    ("similarity", "claim", "words"),
    [
        (None, {"model": "lm-dirichlet"}, "by BM25, not by the claimed model"),
        ({"type": "LMDirichlet"}, {"model": "bm25"}, "another model than BM25"),
        ({"type": "LMDirichlet", "mu": 300}, {"set": {"mu": 500}}, "mu = 300, not 500"),
        (None, {"set": {"title.b": 0.2}}, "title with b = 0.75, not 0.2"),
    ],
)
def test_other_false_claims_fail(checked, similarity, claim, words):
    with checked(body(similarity=similarity)) as check:
        assert check().passed
        result = check(**claim)
    assert not result.passed
    assert words in causes(result)["similarity_not_in_effect"]["message"]


def test_indices_behind_an_alias_that_disagree_fail(checked, one_engine):
    others = {f"x{id_}": fields for id_, fields in DOCUMENTS.items()}
    with (
        checked(body()) as check,
        users_index(one_engine, body(similarity=CUSTOM), others, prefix="a") as (engine, name),
    ):
        engine.request("PUT", f"/{name},{check.name}/_alias/{name}-both")
        result = check(index=f"{name}-both")
    assert not result.passed
    assert f"In {name}, " in causes(result)["similarity_not_in_effect"]["message"]


@pytest.mark.parametrize(
    ("similarities", "text", "cause", "words"),
    [
        ({"mine": CUSTOM}, {}, "unused_similarity", '"mine"'),
        ({"default": CUSTOM}, {"similarity": "BM25"}, "unused_similarity", "does not reach text"),
        ({}, {"norms": False}, "no_lengths", "text"),
        ({}, {"index_options": "docs"}, "no_frequencies", "text"),
    ],
)
def test_a_setting_that_does_nothing_is_named(checked, similarities, text, cause, words):
    with checked(with_settings(body(text=TEXT | text), similarity=similarities)) as check:
        result = check()
    assert result.identical == result.scores
    assert words in causes(result)[cause]["message"]


def test_a_sound_index_of_short_fields_has_nothing_to_report(checked):
    mine = with_settings(body(title=TEXT | {"similarity": "mine"}), similarity={"mine": CUSTOM})
    with checked(mine) as check:
        result = check(fields="title")
    assert causes(result).keys() == {"k1_factor"}
    assert causes(result)["k1_factor"]["effect"]["queries"] == []
    assert set(result.table["status"]) == {"identical"}


def test_one_byte_lengths_are_reproduced_and_explained(checked):
    documents = {"long": {"text": "w0 " + "x " * 999}, "short": {"text": "w0 x"}}
    with checked(body(), documents) as check:
        result = check(fields="text")
    assert result.identical == result.scores == 2
    assert "1,000 tokens of text count as 984" in causes(result)["one_byte_lengths"]["message"]
    assert causes(result)["one_byte_lengths"]["effect"]["scores"] == 1


@pytest.mark.parametrize(
    "stacking",
    [{"type": "synonym", "synonyms": ["w0, zero, nought"]}, {"type": "edge_ngram", "max_gram": 3}],
)
@pytest.mark.parametrize("discounted", [True, False])
def test_stacked_tokens_count_in_avgdl_only(checked, stacking, discounted):
    analysis = {
        "filter": {"stack": stacking},
        "analyzer": {"stacked": {"tokenizer": "whitespace", "filter": ["stack"]}},
    }
    text = {"type": "text", "analyzer": "stacked", "search_analyzer": "whitespace"}
    definition = body(similarity={"type": "BM25", "discount_overlaps": discounted}, text=text)
    with checked(with_settings(definition, analysis=analysis)) as check:
        result = check()
    assert result.identical == result.scores
    assert ("synonyms_in_avgdl" in causes(result)) == discounted


def test_shard_statistics_are_named_and_the_cure_works(checked, each_engine):
    with checked(body(shards=3), url=each_engine) as check:
        local, cured = check(), check(url_param={"search_type": "dfs_query_then_fetch"})
    assert local.identical == local.scores
    assert cured.identical == cured.scores
    assert "dfs_query_then_fetch" in causes(local)["shard_statistics"]["message"]
    assert "shard_statistics" not in causes(cured)
    both = local.table.merge(cured.table, on=["query", "doc"])
    largest = (both["engine_y"] / both["engine_x"] - 1).abs().max()
    assert causes(local)["shard_statistics"]["effect"]["largest"] == pytest.approx(largest, 1e-4)


@pytest.mark.parametrize("change", ["overwrite", "delete"])
def test_deleted_documents_explain_the_drift(checked, each_engine, change):
    with checked(body(shards=2), url=each_engine) as check:
        assert "deleted_documents" not in causes(check())
        some = dict(list(DOCUMENTS.items())[:12])
        if change == "overwrite":
            write(check.engine, check.name, some)
        else:
            gone = {"query": {"ids": {"values": list(some)}}}
            check.engine.request("POST", f"/{check.name}/_delete_by_query", gone, {"refresh": True})
        result = check()
    assert result.passed
    assert result.identical < result.scores / 2
    assert result.to_dict()["explained"] == result.scores - result.identical
    assert causes(result)["deleted_documents"]["effect"]["largest"] > 0.01


def test_documents_that_an_alias_hides_explain_the_difference(checked):
    with checked(body()) as check:
        only = {"filter": {"term": {"tag": "a"}}}
        check.engine.request("PUT", f"/{check.name}/_alias/{check.name}-a", only)
        result = check(index=f"{check.name}-a")
    assert result.passed
    assert "filtered_documents" in causes(result)


def test_nested_objects_are_neither_hidden_documents_nor_default_fields(checked):
    nested = body(notes={"type": "nested", "properties": {"text": TEXT}})
    documents = {i: d | {"notes": [{"text": d.get("text")}]} for i, d in DOCUMENTS.items()}
    with checked(nested, documents, dict(list(documents.items())[:20])) as check:
        check.engine.request("PUT", f"/{check.name}/_alias/{check.name}-all")
        result = check(index=f"{check.name}-all")
    assert "deleted_documents" in causes(result)
    assert "filtered_documents" not in causes(result)
    assert searchable(["text", "notes.text"], Schema.from_body(nested)) == ["text"]


def test_the_queries_that_an_upgrade_reorders_are_those_that_the_engines_reorder(
    checked, each_engine, tmp_path
):
    should = [{"match": {"text": "{{query}}"}}, {"terms": {"tag": ["a"], "boost": 0.8}}]
    template = {"query": {"bool": {"should": should}}}
    with checked(body(), url=each_engine) as check:
        result = check(template=template)
        # Scaling the match by 1 + k1, or by its inverse, is the other form of BM25.
        factor = 1 / 2.2 if check.engine.dialect.legacy_bm25 else 2.2
        should[0] = {"match": {"text": {"query": "{{query}}", "boost": factor}}}
        tops = [r.table.groupby("query").head(10) for r in (result, check(template=template))]
    before, after = (top.groupby("query")["doc"].agg(tuple) for top in tops)
    moved = set(before.index[before != after])
    assert moved
    assert set(causes(result)["k1_factor"]["effect"]["queries"]) == moved


def test_an_analyser_that_changed_after_indexing_fails(checked):
    def analysis(words):
        stop = {"type": "standard", "stopwords": words}
        return {"analysis": {"analyzer": {"mine": stop}}}

    text = {"type": "text", "analyzer": "mine"}
    with checked(with_settings(body(text=text), **analysis(["none"]))) as check:
        reconfigure(check, analysis(["w1", "w2"]))
        result = check()
    assert not result.passed
    assert "Reindex" in causes(result)["indexed_tokens"]["message"]


def test_a_formula_that_is_one_bit_off_fails(checked, monkeypatch):
    prepare = BM25.prepare
    with checked(body()) as check:
        monkeypatch.setattr(
            BM25, "prepare", lambda *given: (prepare(*given)[0] * (1 + 2e-7), *prepare(*given)[1:])
        )
        result = check()
    assert not result.passed
    assert "unexplained" in causes(result)


def test_the_reference_takes_nothing_from_scores(checked, monkeypatch):
    monkeypatch.delattr(Formula, "frequencies")
    monkeypatch.delattr("ranktune.engine.statistics.terms.Terms.postings")
    phrase = {"match_phrase": {"all": "w0 w1"}}
    match = {
        "multi_match": {"query": "{{query}}", "fields": ["all", "title"], "type": "cross_fields"}
    }
    copied = TEXT | {"copy_to": "all"}
    with checked(body(title=copied, text=copied, all=TEXT)) as check:
        result = check(template={"query": {"bool": {"should": [match, phrase]}}})
    assert result.identical == result.scores > 1000


def test_what_could_not_be_counted_is_said(checked, monkeypatch):
    definition = body()
    definition["mappings"]["_source"] = {"excludes": ["text"]}
    fuzzy = {"match": {"title": {"query": "{{query}}", "fuzziness": 1, "boost": 0.3}}}
    template = {"query": {"bool": {"should": [fuzzy, {"match": {"text": "{{query}}"}}]}}}
    with checked(definition) as check:
        monkeypatch.setattr("ranktune.api.check.audit.MOST_COUNTED", 50)
        monkeypatch.setattr("ranktune.engine.statistics.matches.DOCUMENTS_A_FILTER", 40)
        large, opaque = check(top=3), check(template=template)
    assert large.identical == large.scores == 36
    assert "hits only" in large.to_dict()["notes"][0]
    assert "_source lacks text" in large.to_dict()["notes"][1]
    assert opaque.passed
    assert "cannot be taken apart" in opaque.to_dict()["notes"][-1]


def test_an_index_alone_is_enough_and_gives_the_same_every_time(checked):
    with checked(body(shards=2)) as check:
        first, second = (check(queries=None, now="2026-01-01").to_dict() for _ in range(2))
    assert first["identical"] == first["scores"] > 100
    assert first == second


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"engine": "embedded"}, "needs an engine"),
        ({"top": 0}, "--top"),
        ({"set": {"b": 2}}, "b = 2"),
    ],
)
def test_bad_options_are_refused_before_an_engine_starts(recipes, options, words):
    with pytest.raises(InputError, match=words):
        ranktune.check(recipes, **{"engine": "local", "engine_version": "0.0", **options})
