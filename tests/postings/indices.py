"""Generated indices, and their true postings counted from the words alone."""

import random
import secrets
from collections import Counter
from contextlib import contextmanager

import orjson
from ranktune.engine.connect import connect
from ranktune.index.lengths import stored_length
from ranktune.options import Options

WORDS = [f"w{number}" for number in range(60)]
WEIGHTS = [1 / (rank + 1) for rank in range(60)]
TEXT = {"type": "text", "analyzer": "whitespace"}


def words(rng, most):
    return " ".join(rng.choices(WORDS, WEIGHTS, k=rng.randint(1, most)))


def generate(count=200, seed=0):
    rng = random.Random(seed)
    documents = {}
    for number in range(count):
        fields = {"title": words(rng, 6), "text": words(rng, rng.choice([20, 300]))}
        fields |= {"tag": rng.sample("abcd", rng.randint(1, 2)), "price": rng.randint(1, 40) / 8}
        documents[str(number)] = {k: v for k, v in fields.items() if rng.random() < 0.9}
    return documents


def body(shards=1, similarity=None, **properties):
    settings = {"number_of_shards": shards, "number_of_replicas": 0}
    if similarity:
        settings["similarity"] = {"default": similarity}
    fields = {"title": TEXT, "text": TEXT, "tag": {"type": "keyword"}, "price": {"type": "float"}}
    return {"settings": settings, "mappings": {"properties": fields | properties}}


def write(engine, name, documents):
    lines = [
        part for id_, fields in documents.items() for part in ({"index": {"_id": id_}}, fields)
    ]
    payload = b"".join(orjson.dumps(line) + b"\n" for line in lines)
    assert not engine.request("POST", f"/{name}/_bulk", payload, {"refresh": True})["errors"]


@contextmanager
def users_index(url, definition, *loads, prefix="postings"):
    """The engine, and the name of an index to which each load added a segment."""
    name = f"{prefix}-{secrets.token_hex(4)}"
    with connect(Options(engine=url)) as engine:
        engine.request("PUT", f"/{name}", definition)
        try:
            for documents in loads:
                write(engine, name, documents)
            yield engine, name
        finally:
            engine.request("DELETE", f"/{name}")


def counted(texts, terms, positions=(0,)):
    """Each matching id's frequency and stored length."""
    found = {}
    for id_, text in texts.items():
        tokens = text.split()
        starts = Counter(
            at - offset
            for term, offset in zip(terms, positions, strict=True)
            for at, token in enumerate(tokens)
            if token == term
        )
        if freq := sum(count == len(terms) for count in starts.values()):
            found[id_] = (freq, int(stored_length(len(tokens))))
    return found


def column(documents, field):
    return {id_: fields[field] for id_, fields in documents.items() if field in fields}


def by_id(source, postings):
    assert list(postings.docs) == sorted(set(postings.docs))
    pairs = zip(postings.freq[postings.kinds], postings.length[postings.kinds], strict=True)
    return dict(zip(source.ids(postings.docs.tolist()), pairs, strict=True))
