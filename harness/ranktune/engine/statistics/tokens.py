"""The engine's own analysis, of query texts and of stored documents."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from itertools import accumulate

import orjson

from ranktune.engine.bodies import Json
from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import RefusedError, failure
from ranktune.engine.statistics.documents import Documents
from ranktune.engine.statistics.matches import in_batches
from ranktune.errors import NotReplayableError
from ranktune.index.inverted import InvertedField
from ranktune.index.postings import Ordinals
from ranktune.index.schema import Field, Schema, is_true
from ranktune.index.source import Token

_CHARACTERS_A_REQUEST = 30_000
_BYTES_A_REQUEST = 400_000


def analyze(engine: Engine, index: str, analyzer: str, texts: Sequence[str]) -> list[list[Token]]:
    """Each text's tokens, with positions counted from its first.

    A keyword field's normalizer is named as `normalizer:NAME`.
    """
    name = analyzer.removeprefix("normalizer:")
    chain = {"analyzer" if name == analyzer else "normalizer": name}

    def tokens_of(some: Sequence[str]) -> list[list[Token]]:
        # An analyser that stops early shifts the later offsets. One text at both ends shows that.
        witness = max(some, key=len)
        values = [witness, *some, witness] if len(some) > 1 else [witness]
        try:
            body = {**chain, "text": values}
            answer = engine.request("POST", path_of(index, "_analyze"), body)
        except RefusedError as error:
            if len(some) == 1:
                raise NotReplayableError(f"The engine would not analyse: {error.reason}") from error
        else:
            split = _split(answer["tokens"], values)
            if len(some) == 1 or split[0] == split[-1] != []:
                return [[token for token, _ in tokens] for tokens in split[1:-1] or split]
        return tokens_of(some[: len(some) // 2]) + tokens_of(some[len(some) // 2 :])

    batches = [texts[batch] for batch in in_batches(map(len, texts), _CHARACTERS_A_REQUEST)]
    return [tokens for batch in engine.limits.map(tokens_of, batches) for tokens in batch]


def invert(documents: Documents, schema: Schema, field: Field, docs: Ordinals) -> InvertedField:
    """An index of just these documents' tokens, made from their sources and not from scores."""
    if not in_source(schema, field):
        raise NotReplayableError(f"{field.name} is left out of _source, so it cannot be counted.")
    # A data stream parses no document without its timestamp.
    body = {"_source": [*_origins(schema, field), "@timestamp"]}
    sources = {doc: hit.get("_source", {}) for doc, hit in documents.fetch(docs, body, "_source")}
    return InvertedField.from_tokens(
        _tokens_of_sources(documents, field, [sources[doc] for doc in docs.tolist()]),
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


def _tokens_of_sources(
    documents: Documents, field: Field, sources: list[Json]
) -> Iterator[list[Token]]:
    """Sent back as made-up documents, since only those get their `copy_to` applied."""
    shard = documents.shard
    asked = {"fields": [field.name], "offsets": False, "field_statistics": False}

    def tokens_of(some: list[Json]) -> list[list[Token]]:
        body = {"docs": [{"doc": source, "routing": "ranktune", **asked} for source in some]}
        answer = shard.engine.attempt("POST", path_of(shard.index, "_mtermvectors"), body)
        return [_tokens_in(vectors, field) for vectors in answer["docs"]]

    limits = shard.engine.limits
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


def _split(tokens: list[Json], values: Sequence[str]) -> list[list[tuple[Token, int]]]:
    """Each value's tokens, with their offsets in it."""
    # Offsets count UTF-16 units, and the engine leaves a gap of one between values.
    starts = [0, *accumulate(len(value.encode("utf-16-le")) // 2 + 1 for value in values[:-1])]
    split: list[list[tuple[Token, int]]] = [[] for _ in values]
    firsts: dict[int, int] = {}
    for token in tokens:
        value = bisect_right(starts, token["start_offset"]) - 1
        position = token["position"] - firsts.setdefault(value, token["position"])
        own = Token(token["token"], position, token.get("positionLength", 1))
        split[value].append((own, token["start_offset"] - starts[value]))
    return split
