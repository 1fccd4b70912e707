"""Every match of many queries in one shard, with its score, by the quickest way that is open."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.engine.bodies import Json
from ranktune.engine.index import hits_of
from ranktune.engine.statistics import documents as numbering
from ranktune.engine.statistics import scripts
from ranktune.engine.statistics.documents import Documents
from ranktune.engine.statistics.shards import BARE_HITS, filtered, hit_parts
from ranktune.index.postings import Ordinals
from ranktune.index.source import Dialect

MOST_CLAUSES = 900
"""Under the engines' least default limit, 1024, with room for filters."""
DOCUMENTS_A_FILTER = 10_000
_HITS_A_REQUEST = 100_000
_FIRST_NAMED_SCORES = {"elasticsearch": (8, 8), "opensearch": (2, 13)}


class Wanted(NamedTuple):
    query: Json
    most: int
    """It matches no more documents of the shard than this."""
    clauses: int | None = 1
    """None for a user's clause, which may expand to any number."""


class Matches(NamedTuple):
    """Ascending by `asked`, then by document."""

    asked: NDArray[np.int32]
    """The place of the query among those wanted."""
    docs: Ordinals
    scores: NDArray[np.float32]

    @classmethod
    def join(cls, parts: Iterable["Matches"]) -> "Matches":
        none = cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
        asked, docs, scores = map(np.concatenate, zip(none, *parts, strict=True))
        if np.any((asked[1:] < asked[:-1]) | (asked[1:] == asked[:-1]) & (docs[1:] < docs[:-1])):
            order = np.argsort(asked.astype(np.int64) << 32 | docs, kind="stable")
            asked, docs, scores = asked[order], docs[order], scores[order]
        return cls(asked, docs, scores)

    def edges(self, wanted: int) -> NDArray[np.intp]:
        """Where the matches of each of so many queries start, and where the last end."""
        return self.asked.searchsorted(np.arange(wanted + 1, dtype=np.int32))

    def where(self, chosen: NDArray[np.bool_] | slice) -> "Matches":
        return Matches(self.asked[chosen], self.docs[chosen], self.scores[chosen])


def read_matches(
    documents: Documents, wanted: Sequence[Wanted], within: Ordinals | None = None
) -> Matches:
    """With `within`, only those documents are looked at."""
    asked = [place for place, each in enumerate(wanted) if each.most]
    if not asked or (within is not None and not len(within)):
        return Matches.join([])
    if within is not None and len(within) > DOCUMENTS_A_FILTER:
        parts = np.array_split(within, -(-len(within) // DOCUMENTS_A_FILTER))
        return Matches.join(read_matches(documents, wanted, part) for part in parts)
    size = documents.size if within is None else len(within)
    condition = None if within is None else documents.only(within)
    named = _names_have_scores(documents.shard.engine.dialect)
    simple = [place for place in asked if named and wanted[place].clauses]
    others = [place for place in asked if not (named and wanted[place].clauses)]

    by_hits = sum(min(wanted[place].most, size) for place in others) <= _HITS_A_REQUEST
    large = size > numbering.SMALL_SHARD
    if within is None and (large or not by_hits) and documents.scriptable:
        return Matches.join(_by_script(documents, wanted, asked))
    return Matches.join(
        chain(
            _by_name(documents, wanted, simple, condition),
            _by_hits(documents, wanted, others, condition, size),
        )
    )


def in_batches(weights: Iterable[int], limit: int) -> Iterator[slice]:
    """Runs of items whose weights stay within the limit, or a heavier item alone."""
    start = total = end = 0
    for end, weight in enumerate(weights, start=1):
        if total + weight > limit and end - 1 > start:
            yield slice(start, end - 1)
            start, total = end - 1, 0
        total += weight
    if end > start:
        yield slice(start, end)


def _names_have_scores(dialect: Dialect) -> bool:
    return dialect.version >= _FIRST_NAMED_SCORES[dialect.product]


def _by_name(
    documents: Documents, wanted: Sequence[Wanted], places: list[int], condition: Json | None
) -> Iterator[Matches]:
    """Hundreds of queries in one search: each hit lists those that match it, with their scores."""
    for batch in in_batches((wanted[place].clauses or 1 for place in places), MOST_CLAUSES):
        named = [{"bool": {"must": wanted[at].query, "_name": str(at)}} for at in places[batch]]
        query = {"bool": {"filter": [{"bool": {"should": named}}, *filter(None, [condition])]}}
        params = {"include_named_queries_score": True}
        for hits in documents.shard.pages({"query": query}, ["matched_queries"], params):
            matched = [hit["matched_queries"] for hit in hits]
            yield Matches(
                np.fromiter(map(int, chain.from_iterable(matched)), np.int32),
                np.repeat(documents.of_hits(hits), list(map(len, matched))),
                np.fromiter(chain.from_iterable(map(dict.values, matched)), np.float32),
            )


def _by_script(
    documents: Documents, wanted: Sequence[Wanted], places: list[int]
) -> Iterator[Matches]:
    most = scripts.MOST_WORDS
    parts = documents.parts(most) if any(wanted[at].most > most for at in places) else []
    searches = [
        (at, scripts.scores_search(filtered(wanted[at].query, part)))
        for at in places
        for part in (parts if wanted[at].most > most else [None])
    ]
    for batch in in_batches((min(wanted[at].most, most) for at, _ in searches), most):
        answers = documents.shard.searches([body for _, body in searches[batch]], scripts.PACKED)
        for (at, _), answer in zip(searches[batch], answers, strict=True):
            sequence, scores = scripts.unpack_scores(answer)
            docs = documents.of_sequence(sequence)
            yield Matches(np.full(len(docs), at, np.int32), docs, scores)


def _by_hits(
    documents: Documents,
    wanted: Sequence[Wanted],
    places: list[int],
    condition: Json | None,
    size: int,
) -> Iterator[Matches]:
    shard = documents.shard
    sizes = [min(shard.page, min(wanted[at].most, size) + 1) for at in places]
    for batch in in_batches(sizes, _HITS_A_REQUEST):
        bodies = [
            BARE_HITS
            | {"query": filtered(wanted[at].query, condition), "size": page, "track_scores": True}
            for at, page in zip(places[batch], sizes[batch], strict=True)
        ]
        answers = shard.searches(bodies, hit_parts("_score"))
        for at, body, answer in zip(places[batch], bodies, answers, strict=True):
            hits = hits_of(answer)
            if len(hits) == body["size"]:
                later = shard.pages(body | {"search_after": hits[-1]["sort"]}, ["_score"])
                hits += chain.from_iterable(later)
            scores = np.array([hit["_score"] for hit in hits], dtype=np.float32)
            yield Matches(np.full(len(hits), at, np.int32), documents.of_hits(hits), scores)
