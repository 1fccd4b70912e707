"""The tokens of stored documents, as the engine's own analysers give them."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial

import orjson

from ranktune.engine.bodies import Json
from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import failure
from ranktune.engine.statistics.documents import Documents
from ranktune.engine.statistics.matches import in_batches
from ranktune.errors import NotReplayableError
from ranktune.index.inverted import InvertedField
from ranktune.index.postings import Ordinals
from ranktune.index.schema import Field, Schema, is_true
from ranktune.index.source import Token

_BYTES_A_REQUEST = 400_000


def invert(documents: Documents, schema: Schema, field: Field, docs: Ordinals) -> InvertedField:
    """An index of just these documents' tokens, made from their sources and not from scores."""
    if not in_source(schema, field):
        raise NotReplayableError(f"{field.name} is left out of _source, so it cannot be counted.")
    # A data stream parses no document without its timestamp.
    body = {"_source": [*_origins(schema, field), "@timestamp"]}
    sources = {doc: hit.get("_source", {}) for doc, hit in documents.fetch(docs, body, "_source")}
    return InvertedField.from_tokens(
        tokens_of_sources(
            documents.shard.engine,
            documents.shard.index,
            field,
            [sources[doc] for doc in docs.tolist()],
        ),
        frequencies=field.index_options != "docs",
        discount_overlaps=schema.discounts_overlaps(field),
    )


def in_source(schema: Schema, field: Field) -> bool:
    """Whether `_source` keeps all the text that went into the field."""
    kept = schema.body.get("mappings", {}).get("_source", {})

    def named(name: str, patterns: list[str]) -> bool:
        return any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}.*") for each in patterns)

    return is_true(kept.get("enabled", True)) and all(
        named(name, kept.get("includes") or ["*"]) and not named(name, kept.get("excludes", []))
        for name in _origins(schema, field)
    )


def _origins(schema: Schema, field: Field) -> list[str]:
    parent = schema.fields.get(field.source, field)
    return [field.source, *(schema.fields[name].source for name in parent.copied_from)]


def tokens_of_sources(
    engine: Engine, index: str, field: Field, sources: list[Json], analyzer: str | None = None
) -> Iterator[list[Token]]:
    """Sent back as made-up documents, since only those get their `copy_to` applied."""
    asked: Json = {"fields": [field.name], "offsets": False, "field_statistics": False}
    if analyzer:
        asked["per_field_analyzer"] = {field.name: analyzer}

    def tokens_of(some: list[Json]) -> list[list[Token]]:
        body = {"docs": [{"doc": source, "routing": "ranktune", **asked} for source in some]}
        answer = engine.attempt("POST", path_of(index, "_mtermvectors"), body)
        return [_tokens_in(vectors, field) for vectors in answer["docs"]]

    limits = engine.limits
    batches = [sources[batch] for batch in in_batches(map(_size, sources), _BYTES_A_REQUEST)]
    for start in range(0, len(batches), limits.concurrency):
        for tokens in limits.map(
            lambda some: limits.retrying(partial(tokens_of, some)),
            batches[start : start + limits.concurrency],
        ):
            yield from tokens


def _size(source: Json) -> int:
    return len(orjson.dumps(source)) + _BYTES_A_REQUEST // 500


def _tokens_in(vectors: Json, field: Field) -> list[Token]:
    if "error" in vectors:
        busy = "rejected_execution" in str(vectors["error"])
        raise failure(f"Analysing {field.name}", 429 if busy else 400, vectors["error"])
    terms = vectors.get("term_vectors", {}).get(field.name, {}).get("terms", {})
    return [Token(text, at["position"]) for text, term in terms.items() for at in term["tokens"]]
