import json

import pytest
from embedded.helpers import call, engine_index
from ranktune.collection.loading import read_corpus
from ranktune.errors import InputError, NotReplayableError
from ranktune.index import cache
from ranktune.index.building import FieldBuilder
from ranktune.index.embedded import open_embedded
from ranktune.index.keys import Clause, Lengths, Numbers, Order, Phrase, Term

DOCUMENTS = {
    "a": {"title": "Red wine", "tags": ["x", "b c"], "n": [7, 3], "day": "2020-01-02T10:00:00Z"},
    "b": {"title": ["red", "wines"], "tags": "a", "n": "5", "day": "2020-01-02", "f": 0.1},
    "c": {"shop": [{"city": "Old Town"}], "n": 5.9, "day": 1600000000000, "sold": True, "r": 1.1},
    "d": {"title": "", "shop.city": "New Town", "tags": "too long to keep", "sold": "false"},
}
PROPERTIES = {
    "title": {
        "type": "text",
        "analyzer": "english",
        "copy_to": "all",
        "fields": {"raw": {"type": "keyword", "normalizer": "lowercase"}},
    },
    "shop": {"properties": {"city": {"type": "text", "copy_to": "all"}}},
    "all": {"type": "text", "norms": False},
    "tags": {"type": "keyword", "ignore_above": 5},
    "n": {"type": "long"},
    "f": {"type": "float"},
    "r": {"type": "rank_feature"},
    "day": {"type": "date"},
    "sold": {"type": "boolean"},
}
BODY = {"mappings": {"properties": PROPERTIES}}
FILTERS = [
    *({"term": each} for each in ({"tags": "b c"}, {"n": 5}, {"f": 0.1}, {"sold": False})),
    *({"term": each} for each in ({"title": "wine"}, {"day": "2020-01-02"}, {"absent": 1})),
    {"term": {"title.raw": {"value": "RED wine", "boost": 2}}},
    {"terms": {"tags": ["a", "x", "too long to keep"]}},
    {"terms": {"n": [3, 4]}},
    {"terms": {"_id": ["b", "z"]}},
    {"range": {"n": {"gt": 3, "lt": 7}}},
    {"range": {"day": {"lte": "2020-01-02"}}},
    {"range": {"day": {"gt": "2020-01-02"}}},
    {"range": {"day": {"gte": "2020-01-02T12:00:00+03:00"}}},
    {"range": {"day": {"lte": "2020-02-02||-1M/d"}}},
    {"range": {"day": {"gt": "02/01/2020", "format": "dd/MM/yyyy"}}},
    {"range": {"tags": {"gte": "b"}}},
    *({"exists": {"field": name}} for name in ("title", "shop", "n", "tags", "absent")),
    {"prefix": {"all": "win"}},
    {"wildcard": {"tags": "b?c"}},
    {"regexp": {"all": "o[k-m]d|ne."}},
    {"match": {"title": {"query": "the red wines", "operator": "AND"}}},
    {"match_phrase": {"title": "red wines"}},
    {
        "bool": {
            "should": [{"term": {"n": 5}}, {"term": {"n": 7}}],
            "must_not": {"term": {"f": 0.1}},
        }
    },
    {"bool": {"must_not": [{"ids": {"values": ["a"]}}]}},
]


def opened(documents=DOCUMENTS, body=BODY):
    return open_embedded(read_corpus(documents), body)


def found(index, key):
    postings = index.postings([key])[key]
    pairs = zip(postings.freq[postings.kinds], postings.length[postings.kinds], strict=True)
    return dict(zip(index.ids(postings.docs), pairs, strict=True))


def test_fields_are_read_as_the_mapping_says():
    index = opened()
    assert found(index, Term("title", "wine")) == {"a": (1, 2), "b": (1, 2)}
    assert found(index, Phrase("title", ("red", "wine"), (0, 1))) == {"a": (1, 2)}
    assert found(index, Term("all", "town")) == {"c": (1, 1), "d": (1, 1)}
    assert found(index, Lengths("shop.city")) == {"c": (1, 2), "d": (1, 2)}
    assert found(index, Numbers("n")) == {"a": (3, 1), "b": (5, 1), "c": (5, 1)}
    assert found(index, Numbers("r")) == {"c": (1.09765625, 1)}
    assert found(index, Order("n", greatest=True)) == {"a": (2, 1), "b": (1, 1), "c": (1, 1)}
    assert found(index, Order("tags")) == {"a": (1, 1), "b": (0, 1)}
    assert found(index, Term("sold", "F")) == {"d": (1, 1)}
    assert index.documents(["b", "z"]) == {"b": DOCUMENTS["b"]}


def test_filters_match_what_the_engine_matches(one_engine):
    index = opened()
    with engine_index(one_engine, BODY, DOCUMENTS) as url:
        for clause in FILTERS:
            hits = call(f"{url}/_search", "POST", {"query": clause})["hits"]["hits"]
            ours = found(index, Clause(json.dumps(clause), scored=False))
            assert set(ours) == {hit["_id"] for hit in hits}, clause


@pytest.mark.parametrize(
    "key",
    [
        Clause('{"fuzzy": {"title": "wine"}}', scored=False),
        Clause('{"term": {"tags": {"value": "A", "case_insensitive": true}}}', scored=False),
        Clause('{"prefix": {"title": "wi"}}', scored=True),
        Phrase("tags", ("a", "b"), (0, 1)),
    ],
)
def test_what_only_an_engine_can_answer_is_refused(key):
    with pytest.raises(NotReplayableError, match="embedded engine does not have"):
        opened().postings([key])


def test_a_bad_value_names_its_document():
    with pytest.raises(InputError, match='Document z: "soon" in "day"'):
        opened({"z": {"day": "soon"}}).postings([Numbers("day")])


def test_the_cache_goes_by_content(monkeypatch, own_index_cache):
    builds = []
    build = FieldBuilder.build
    monkeypatch.setattr(FieldBuilder, "build", lambda self: builds.append(1) or build(self))
    key = Term("title", "wine")
    first = found(opened(), key)
    assert (found(opened(), key), len(builds)) == (first, 1)
    assert set(found(opened({**DOCUMENTS, "a": {"title": "beer"}}), key)) == {"b"}
    unstemmed = {"mappings": {"properties": {"title": {"type": "text"}}}}
    assert set(found(opened(body=unstemmed), key)) == {"a"}
    for file in own_index_cache.iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert found(opened(), key) == first


def test_the_cache_drops_what_was_used_least(monkeypatch, own_index_cache):
    monkeypatch.setattr(cache, "_MOST_BYTES", 3000)
    for number in range(10):
        opened({"a": {"title": f"wine {number}"}}).postings([Term("title", "wine")])
    assert 0 < len(list(own_index_cache.iterdir())) < 8
