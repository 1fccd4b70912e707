import random
from contextlib import contextmanager

import pandas as pd
import pytest
import ranktune
from postings.indices import WORDS, body, generate, users_index
from ranktune.api.tune import pooled
from ranktune.engine.statistics import documents as numbering
from ranktune.engine.statistics import source as reading

DOCUMENTS = generate(900)
SWEEP = {"k1": "0,0.6,1.2,3", "b": "0,0.4,0.75,1", "title.boost": "0.3,1,4"}
MATCH = {"query": "{{query}}", "fields": ["title", "text"], "type": "cross_fields"}
SHOP = {
    "query": {
        "function_score": {
            "query": {
                "bool": {
                    "must": {"multi_match": MATCH},
                    "should": {"match_phrase": {"text": "w0 w1"}},
                    "must_not": {"term": {"tag": "d"}},
                }
            },
            "field_value_factor": {"field": "price", "modifier": "ln2p", "missing": 1},
        }
    }
}


def judgments():
    rng = random.Random(0)
    rows = []
    for _ in range(30):
        words = rng.sample(WORDS[3:], 3)
        counts = {i: sum(map(d.get("text", "").split().count, words)) for i, d in DOCUMENTS.items()}
        best = sorted(counts, key=counts.get)[-40:]
        rows += [(" ".join(words), doc, rng.randint(1, 3)) for doc in rng.sample(best, 12)]
    return pd.DataFrame(rows, columns=["query", "docid", "rating"])


@contextmanager
def scripts_forbidden(engine):
    def limit(size):
        settings = {"transient": {"script.max_size_in_bytes": size}}
        engine.request("PUT", "/_cluster/settings", settings)

    limit(1)
    try:
        yield
    finally:
        limit(None)


@pytest.mark.parametrize(
    ("shards", "shape"),
    [(1, {"fields": "title,text"}), (3, {"template": SHOP})],
    ids=["plain", "shop"],
)
def test_without_scripts_a_pool_bounds_every_score_and_finds_the_best(
    each_engine, monkeypatch, shards, shape
):
    with users_index(each_engine, body(shards), DOCUMENTS) as (engine, name):
        options = {"engine": each_engine, "index": name, "qrels": judgments(), "sweep": SWEEP}
        exact = ranktune.tune(**options, **shape)
        monkeypatch.setattr(numbering, "SMALL_SHARD", 100)
        monkeypatch.setattr(reading, "MOST_WITHOUT_SCRIPTS", 1000)
        monkeypatch.setattr(pooled, "FIRST_DEPTH", 10)
        with scripts_forbidden(engine):
            bounded = ranktune.tune(**options, **shape)
    result = bounded.to_dict()
    assert (exact.to_dict()["method"], result["method"]) == ("replay", "pooled")
    assert "upper bounds" in result["method_reason"]
    assert "stopped changing" in result["method_reason"]
    assert any("The engine rescored" in note for note in result["notes"])
    assert result["best"]["params"] == exact.to_dict()["best"]["params"]
    truth, bounds = exact.trials["nDCG@10"], bounded.trials["nDCG@10"]
    assert (bounds >= truth - 1e-6).all()
    assert truth[bounds.idxmax()] > truth.max() - 0.001
    assert result["baseline"]["score"] == pytest.approx(exact.to_dict()["baseline"]["score"])
