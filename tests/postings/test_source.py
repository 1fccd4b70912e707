import json
from base64 import b64decode

import numpy as np
import pytest
from postings.indices import TEXT, WORDS, body, by_id, column, counted, generate, users_index, write
from ranktune.engine.client import Engine
from ranktune.engine.failures import failure
from ranktune.engine.index import open_index
from ranktune.engine.statistics import documents as numbering
from ranktune.engine.statistics import scripts
from ranktune.engine.statistics import source as reading
from ranktune.engine.statistics.source import EngineSource
from ranktune.errors import NotReplayableError, PostingsUnavailableError
from ranktune.index.keys import Clause, Everything, Ids, Lengths, Numbers, Order, Phrase, Term
from ranktune.index.lengths import stored_length
from ranktune.index.source import Token

DOCUMENTS = generate()
REWRITTEN = generate(60, seed=1)
LIVE = DOCUMENTS | REWRITTEN
TERMS = [Term(field, word) for field in ("title", "text") for word in [*WORDS[::4], "absent"]]
PHRASES = [
    Phrase("text", ("w0", "w1"), (0, 1)),
    Phrase("text", ("w0", "w0", "w0"), (0, 1, 2)),
    Phrase("text", ("w2", "w0", "w1"), (0, 3, 4)),
    Phrase("title", ("w0", "absent"), (0, 1)),
]
DFS = {"search_type": "dfs_query_then_fetch"}


def assert_exact(source, documents, keys=(*TERMS, *PHRASES)):
    found = source.postings(keys)
    for key in keys:
        pattern = ([key.text],) if isinstance(key, Term) else (key.terms, key.positions)
        assert by_id(source, found[key]) == counted(column(documents, key.field), *pattern), key
    return found


def engine_order(index, size=1000):
    return [hit.id for hit in index.search([{"query": {"match_all": {}}}], size)[0]]


def our_order(source):
    return source.ids(source.postings([Everything()])[Everything()].docs.tolist())


@pytest.fixture(params=["names", "scripts", "hits"])
def route(request, monkeypatch):
    """Each way of reading, as a large shard or an old engine would call for it."""
    if request.param == "scripts":
        monkeypatch.setattr(numbering, "SMALL_SHARD", 10)
        monkeypatch.setattr(scripts, "MOST_WORDS", 40)
    if request.param == "hits":
        old = {"opensearch": (99,), "elasticsearch": (99,)}
        monkeypatch.setattr("ranktune.engine.statistics.matches._FIRST_NAMED_SCORES", old)


@pytest.fixture(scope="module")
def sharded(each_engine):
    """Three shards, overwritten documents, and so small a window that every read takes pages."""
    definition = body(shards=3)
    definition["settings"]["max_result_window"] = 50
    with users_index(each_engine, definition, DOCUMENTS, REWRITTEN) as found:
        yield found


@pytest.mark.usefixtures("route")
def test_postings_are_exact_on_shards_with_deleted_documents(sharded):
    with open_index(*sharded) as index:
        assert_exact(EngineSource(index), LIVE)


def test_a_large_shard_is_put_in_order_without_listing_its_hits(sharded, monkeypatch):
    monkeypatch.setattr(numbering, "SMALL_SHARD", 10)
    with open_index(*sharded) as index:
        source = EngineSource(index)
        monkeypatch.delattr(numbering.Documents, "_order_by_hits")
        assert_exact(source, LIVE)
        assert our_order(source)[:50] == engine_order(index, 50)


def test_a_script_keeps_its_matches_in_small_arrays(each_engine):
    count = 3 * scripts.PART_BYTES // 8
    documents = {str(number): {"title": "w0"} for number in range(count)}
    with users_index(each_engine, body(), documents) as found, open_index(*found) as index:
        [answer] = index.responses([scripts.scores_search({"term": {"title": "w0"}})])
    parts = [part for state in answer["aggregations"]["packed"]["value"] for part in state]
    assert max(len(b64decode(part)) for part in parts) <= scripts.PART_BYTES
    assert sorted(scripts.unpack_scores(answer)[0]) == list(range(count))


def test_statistics_count_deleted_documents_and_add_up_under_dfs(sharded):
    key = Term("text", "w4")
    with open_index(*sharded) as index, open_index(*sharded, DFS) as summing:
        own, summed = (assert_exact(EngineSource(i), LIVE, [key])[key] for i in (index, summing))
        assert sum(EngineSource(index).shard_sizes) == len(DOCUMENTS) + len(REWRITTEN)
    texts = [
        text.split() for load in (DOCUMENTS, REWRITTEN) for text in column(load, "text").values()
    ]
    counts = [words.count("w4") for words in texts]
    whole = (len(texts), sum(map(len, texts)), np.count_nonzero(counts), sum(counts))
    assert tuple(np.sum(own.statistics, axis=0)[0]) == whole
    assert summed.statistics == ((whole,),) * 3
    assert summed.statistics.local == own.statistics


@pytest.mark.parametrize("params", [{}, DFS])
@pytest.mark.usefixtures("route")
def test_a_clause_has_the_scores_of_the_users_own_search(sharded, params):
    query = {"match_phrase": {"text": {"query": "w19 w3", "slop": 2}}}
    scored, plain = Clause(json.dumps(query), True), Clause(json.dumps(query), False)
    with open_index(*sharded, params) as index:
        source = EngineSource(index)
        found = source.postings([scored, plain])
        hits = index.search([{"query": query}], 50)[0]
        assert 10 < len(hits) < 50
        assert by_id(source, found[scored]) == {id_: (np.float32(s), 1) for id_, s in hits}
        assert by_id(source, found[plain]) == {id_: (1, 1) for id_, _ in hits}


@pytest.mark.usefixtures("route")
def test_columns(sharded):
    keys = [Numbers("price"), Order("tag"), Order("tag", True), Lengths("title"), Ids(("7", "no"))]
    with open_index(*sharded) as index:
        source = EngineSource(index)
        source.postings([Term("title", "w1")])
        prices, least, greatest, lengths, ids = (
            by_id(source, postings) for postings in map(source.postings(keys).get, keys)
        )
    tags = column(LIVE, "tag")
    assert prices == {id_: (price, 1) for id_, price in column(LIVE, "price").items()}
    assert least == {id_: ("abcd".index(min(own)), 1) for id_, own in tags.items()}
    assert greatest == {id_: ("abcd".index(max(own)), 1) for id_, own in tags.items()}
    assert lengths == {id_: (1, len(t.split())) for id_, t in column(LIVE, "title").items()}
    assert list(ids) == ["7"]


@pytest.mark.parametrize(
    "similarity",
    [
        {"type": "BM25", "b": 0},
        {"type": "BM25", "b": 1},
        {"type": "BM25", "k1": 0},
        {"type": "BM25", "k1": 0.001, "b": 0.001},
        {"type": "LMDirichlet"},
        {"type": "DFR", "basic_model": "in", "after_effect": "b", "normalization": "no"},
        {"type": "boolean"},
        {"type": "scripted", "script": {"source": "return query.boost * doc.freq / doc.length"}},
    ],
    ids=lambda similarity: "-".join(map(str, list(similarity.values())[:3]))[:24],
)
def test_any_similarity(each_engine, similarity):
    documents = generate(60)
    with (
        users_index(each_engine, body(similarity=similarity), documents) as found,
        open_index(*found) as index,
    ):
        assert_exact(EngineSource(index), documents, [*TERMS[::3], *PHRASES])


def test_frequencies_that_saturate_the_score(one_engine):
    sizes = [1, 17, 401, 950, 5000, 5001, 30_000]
    documents = {str(size): {"text": "w0 " * size + "w4 " * (size % 7)} for size in sizes}
    with users_index(one_engine, body(), documents) as found, open_index(*found) as index:
        assert_exact(EngineSource(index), documents, [Term("text", "w0")])


def test_kinds_of_field(each_engine):
    variants = {
        "flat": TEXT | {"norms": False},
        "once": TEXT | {"index_options": "docs"},
        "counts": TEXT | {"index_options": "freqs"},
    }
    definition = body(
        title=TEXT | {"copy_to": "all"},
        text=TEXT | {"copy_to": "all", "fields": variants},
        all=TEXT,
        name={"type": "alias", "path": "title"},
        empty=TEXT,
        flag={"type": "boolean"},
    )
    definition["mappings"]["_source"] = {"excludes": ["text"]}
    texts = column(DOCUMENTS, "text")
    flagged = {id_: fields | {"flag": id_ == "0"} for id_, fields in DOCUMENTS.items()}
    plain = counted(texts, ["w3"])
    both = {id_: f"{d.get('title', '')} {d.get('text', '')}" for id_, d in DOCUMENTS.items()}
    expected = {
        Term("all", "w3"): counted(both, ["w3"]),
        Term("text", "w3"): plain,
        Term("text.counts", "w3"): plain,
        Term("text.flat", "w3"): {id_: (freq, 1) for id_, (freq, _) in plain.items()},
        Term("text.once", "w3"): {i: (1, stored_length(len({*texts[i].split()}))) for i in plain},
        Term("name", "w3"): counted(column(DOCUMENTS, "title"), ["w3"]),
        Term("tag", "a"): {
            i: (1, 1) for i, tags in column(DOCUMENTS, "tag").items() if "a" in tags
        },
        Term("flag", "T"): {"0": (1, 1)},
        Term("empty", "w3"): {},
        Term("unmapped", "w3"): {},
    }
    with users_index(each_engine, definition, flagged) as found, open_index(*found) as index:
        source = EngineSource(index)
        postings = source.postings(expected)
        for key, truth in expected.items():
            assert by_id(source, postings[key]) == truth, key
            constant = key.field == "flag"
            assert constant or postings[key].statistics[0][0].doc_freq == len(truth), key
        with pytest.raises(NotReplayableError, match="_source"):
            source.postings([Lengths("text")])


def test_dates_and_features(each_engine):
    definition = body(day={"type": "date"}, rank={"type": "rank_feature"})
    documents = {"a": {"day": ["2021-01-01", "1970-01-02"], "rank": 1.001}, "b": {"price": 0.1}}
    keys = [Numbers("day"), Numbers("rank"), Numbers("price")]
    with users_index(each_engine, definition, documents) as found, open_index(*found) as index:
        source = EngineSource(index)
        assert [by_id(source, p) for p in map(source.postings(keys).get, keys)] == [
            {"a": (86_400_000, 1)},
            {"a": (1, 1)},
            {"b": (float(np.float32(0.1)), 1)},
        ]


@pytest.mark.usefixtures("route")
def test_ordinals_follow_ties_across_an_alias_of_sorted_and_merged_indices(each_engine):
    first, second = body(shards=2), body(shards=3)
    first["settings"]["sort.field"] = "price"
    few = generate(30)
    others = {f"x{id_}": fields for id_, fields in generate(90, seed=2).items()}
    loads = [dict(list(others.items())[part]) for part in np.s_[:10, 10:70, 70:]]
    with (
        users_index(each_engine, first, few, prefix="postings-b") as (engine, one),
        users_index(each_engine, second, *loads, prefix="postings-a") as (_, other),
    ):
        engine.request("POST", f"/{other}/_forcemerge", params={"max_num_segments": 2})
        engine.request("POST", f"/{other}/_refresh")
        engine.request("PUT", f"/{one},{other}/_alias/{one}-both")
        with open_index(engine, f"{one}-both") as index:
            source = EngineSource(index)
            assert our_order(source) == engine_order(index)
            assert_exact(source, few | others, TERMS[:3])
            assert source.ids([source.ordinals(["x5", "none"])["x5"]]) == ["x5"]


@pytest.mark.usefixtures("route")
def test_writes_after_the_view_was_taken_change_nothing(each_engine):
    with users_index(each_engine, body(shards=2), DOCUMENTS) as found, open_index(*found) as index:
        before = assert_exact(EngineSource(index), DOCUMENTS, TERMS)
        write(*found, {f"new{id_}": fields for id_, fields in REWRITTEN.items()} | REWRITTEN)
        after = assert_exact(EngineSource(index), DOCUMENTS, TERMS)
    for key in TERMS:
        for (old,), (new,) in zip(before[key].statistics, after[key].statistics, strict=True):
            assert old[:3] == new[:3] or not old.doc_freq


def test_required_routing_and_nested_documents(one_engine):
    definition = body(parts={"type": "nested"}, number={"type": "long", "fields": {"text": TEXT}})
    documents = {i: d | {"parts": [{"n": 1}] * 2, "number": 7} for i, d in generate(40).items()}
    with users_index(one_engine, definition, documents) as found, open_index(*found) as index:
        source = EngineSource(index)
        assert_exact(source, documents, TERMS)
        assert our_order(source) == engine_order(index)
        seven, word = source.postings([Term("number.text", t) for t in ("7", "no")]).values()
    assert (len(seven), len(word), seven.statistics) == (40, 0, (((40, 40, 40, 40),),))


@pytest.mark.usefixtures("route")
def test_a_shrunk_index_whose_sequence_numbers_repeat(one_engine):
    documents = generate(80)
    with users_index(one_engine, body(2, {"type": "BM25", "b": 1}), documents) as (engine, name):
        engine.request("PUT", f"/{name}/_settings", {"index.blocks.write": True})
        settings = {"index.number_of_shards": 1, "index.number_of_replicas": 0}
        engine.request("POST", f"/{name}/_shrink/{name}-one", {"settings": settings})
        try:
            with open_index(engine, f"{name}-one") as index:
                assert_exact(EngineSource(index), documents, TERMS[::4])
        finally:
            engine.request("DELETE", f"/{name}-one")


def test_a_user_who_may_only_read(one_engine, monkeypatch):
    texts, attempt = ["the State of ny", "", "b a b"], Engine.attempt

    def refusing(engine, method, path, *rest):
        if path.endswith(("_analyze", "_stats/docs", "point_in_time", "_pit")):
            raise failure(path, 403, {"type": "security_exception", "reason": "no permissions"})
        return attempt(engine, method, path, *rest)

    definition = body(shards=2, tag={"type": "keyword", "normalizer": "lowercase"})
    with users_index(one_engine, definition, DOCUMENTS) as found:
        with open_index(*found) as index:
            allowed = EngineSource(index).analyze("english", texts)
        monkeypatch.setattr(Engine, "attempt", refusing)
        with open_index(*found) as index:
            source = EngineSource(index)
            assert source.analyze("english", texts) == allowed
            assert source.analyze("normalizer:lowercase", ["A b"]) == [[Token("a b", 0)]]
            assert sum(source.shard_sizes) == len(DOCUMENTS)
            assert_exact(source, DOCUMENTS, TERMS[::4])


def test_too_many_postings_call_for_a_pool(sharded, monkeypatch):
    monkeypatch.setattr(reading, "MOST_POSTINGS", 100)
    with open_index(*sharded) as index, pytest.raises(PostingsUnavailableError, match="100"):
        EngineSource(index).postings(TERMS)


@pytest.mark.parametrize(
    "analyzer", ["english", "keyword", "normalizer:lowercase", "first", "graph", "html"]
)
def test_texts_analysed_together_come_out_as_each_alone(one_engine, analyzer):
    definition = body()
    definition["settings"]["analysis"] = {
        "filter": {"wide": {"type": "synonym_graph", "synonyms": ["ny, new york"]}},
        "analyzer": {
            "first": {"tokenizer": "standard", "filter": ["limit"]},
            "graph": {"tokenizer": "standard", "filter": ["wide"]},
            "html": {"tokenizer": "standard", "char_filter": ["html_strip"]},
        },
    }
    texts = ["the state of ny", "", "😀😀😀 a b", "of the", "<b>new</b> york <i>", " x", "ny  "]
    with users_index(one_engine, definition) as found, open_index(*found) as index:
        source = EngineSource(index)
        alone = [source.analyze(analyzer, [text])[0] for text in texts]
        assert source.analyze(analyzer, texts) == alone
        assert source.analyze("english", texts)[0] == [Token("state", 0), Token("ny", 2)]
        assert source.analyze("standard", ["a b"] * 6000) == [[Token("a", 0), Token("b", 1)]] * 6000


def test_the_gaps_of_long_phrases_count_toward_the_limit_on_clauses(one_engine):
    words = tuple(WORDS[:8])
    phrases = [Phrase("text", words, tuple(range(0, 8 * step, step))) for step in range(2, 100)]
    with (
        users_index(one_engine, body(), DOCUMENTS) as (engine, name),
        open_index(engine, name) as index,
    ):
        assert_exact(EngineSource(index), DOCUMENTS, phrases)
