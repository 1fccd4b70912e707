"""A small index with one field of every kind that scores, and a way to hold a replay to it."""

import json
import random
import uuid
from contextlib import contextmanager

import numpy as np
from ranktune.api.session.rankings import build_ranking
from ranktune.collection.types import Query
from ranktune.engine.connect import connect
from ranktune.engine.index import open_index
from ranktune.engine.statistics.source import EngineSource
from ranktune.options import Options
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import rank
from ranktune.scoring.settings import Case

WORDS = "red blue green fast quick car cars bike wheel new york city tv television the of".split()  # noqa: SIM905
BRANDS = ["acme", "red", "Zenith", "new york"]
NOW = "2026-03-01T10:20:30Z"
SIZE = 160

SIMILARITIES = {
    "default": {"type": "BM25", "k1": 1.37, "b": 0.61},
    "short": {"type": "BM25", "k1": 0.4, "b": 0.23},
    "dfr": {
        "type": "DFR",
        "basic_model": "ine",
        "after_effect": "b",
        "normalization": "h2",
        "normalization.h2.c": 2.3,
    },
    "dirichlet": {"type": "LMDirichlet", "mu": 31.7},
    "jm": {"type": "LMJelinekMercer", "lambda": 0.37},
}
ANALYSIS = {
    "filter": {
        "same": {"type": "synonym_graph", "synonyms": ["fast, quick", "tv, television"]},
        "places": {"type": "synonym_graph", "synonyms": ["city, new york", "bike => two wheel"]},
    },
    "analyzer": {
        "with_synonyms": {"tokenizer": "standard", "filter": ["lowercase", "same"]},
        "with_places": {"tokenizer": "standard", "filter": ["lowercase", "places"]},
    },
}
PROPERTIES = {
    "title": {
        "type": "text",
        "copy_to": "all",
        "fields": {
            "stemmed": {"type": "text", "analyzer": "english", "similarity": "short"},
            "dfr": {"type": "text", "similarity": "dfr"},
            "places": {"type": "text", "analyzer": "standard", "search_analyzer": "with_places"},
        },
    },
    "body": {
        "type": "text",
        "copy_to": "all",
        "fields": {
            "synonyms": {
                "type": "text",
                "analyzer": "standard",
                "search_analyzer": "with_synonyms",
            },
            "dirichlet": {"type": "text", "similarity": "dirichlet"},
            "jm": {"type": "text", "similarity": "jm"},
            "flat": {"type": "text", "norms": False},
        },
    },
    "all": {"type": "text"},
    "name": {"type": "alias", "path": "title"},
    "brand": {
        "type": "keyword",
        "fields": {"lower": {"type": "keyword", "normalizer": "lowercase"}},
    },
    "price": {"type": "float"},
    "sales": {"type": "integer"},
    "stocked": {"type": "boolean"},
    "date": {"type": "date"},
    "day": {"type": "date", "format": "dd/MM/yyyy"},
    "rank": {"type": "rank_feature"},
    "reviews": {"type": "nested", "properties": {"text": {"type": "text"}}},
}


def words(rng, low, high):
    return " ".join(rng.choices(WORDS, range(len(WORDS) + 3, 3, -1), k=rng.randint(low, high)))


def document(rng):
    year, month, day = rng.randint(2023, 2026), rng.randint(1, 12), rng.randint(1, 28)
    fields = {
        "title": words(rng, 1, 7),
        "body": words(rng, 3, 70),
        "brand": rng.choice(BRANDS),
        "price": round(rng.uniform(1, 200), 2),
        "sales": rng.randint(0, 500),
        "stocked": rng.random() < 0.7,
        "date": f"{year}-{month:02}-{day:02}",
        "day": f"{day:02}/{month:02}/{year}",
        "reviews": [{"text": words(rng, 2, 6)} for _ in range(rng.choice([0, 0, 1, 2]))],
        "rank": round(rng.uniform(0.01, 30), 3),
    }
    return {name: value for name, value in fields.items() if rng.random() < 0.92}


class Shop:
    def __init__(self, engine, name, url_params=None):
        self.engine, self.name = engine, name
        self.index = open_index(engine, name, url_params or {})
        self.source = EngineSource(self.index)
        self.evidence = Evidence(self.source)

    def close(self):
        self.source.close()
        self.index.close()

    def ranking(self, template=None, fields=(), **options):
        options = Options(template=template, index=self.name, now=NOW, **options)
        return build_ranking(options, self.source.schema, fields, self.engine)

    def replayed(self, plan, setting, depth=SIZE):
        self.evidence.gather([plan])
        docs, scores = rank(plan, self.evidence, setting, depth)
        return list(zip(self.source.ids(docs.tolist()), np.float32(scores).tolist(), strict=True))

    def searched(self, request, depth=SIZE):
        return [
            (doc, float(np.float32(score))) for doc, score in self.index.search([request], depth)[0]
        ]

    def both(self, ranking, text, depth=SIZE, **changes):
        """The replay's hits and the engine's."""
        query, setting = Query("7", text), baseline(ranking) | changes
        (plan,) = ranking.plans([query], self.source, Case(setting))
        request = ranking.request(query, setting)
        return self.replayed(plan, setting, depth), self.searched(request, depth)


def baseline(ranking):
    return {name: knob.baseline for name, knob in ranking.knobs.items()}


@contextmanager
def open_shop(url, shards, similarities=SIMILARITIES):
    """With some documents overwritten, so that the statistics count deleted ones."""
    rng, name = random.Random(shards), f"shop-{uuid.uuid4().hex[:8]}"
    settings = {"number_of_shards": shards, "number_of_replicas": 0, "analysis": ANALYSIS}
    body = {"settings": {**settings, "similarity": similarities}}
    with connect(Options(engine=url)) as engine:
        engine.request("PUT", f"/{name}", {**body, "mappings": {"properties": PROPERTIES}})
        try:
            for ids in (range(SIZE), range(0, SIZE, 20)):
                lines = [line for i in ids for line in ({"index": {"_id": i}}, document(rng))]
                bulk = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
                assert not engine.request("POST", f"/{name}/_bulk", bulk, {"refresh": "true"})[
                    "errors"
                ]
            shop = Shop(engine, name)
            yield shop
            shop.close()
        finally:
            engine.request("DELETE", f"/{name}")
