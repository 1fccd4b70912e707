"""One shard's documents, numbered in index order."""

import threading
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ranktune.engine.bodies import Json
from ranktune.engine.failures import RefusedError
from ranktune.engine.index import hits_of
from ranktune.engine.statistics import scripts
from ranktune.engine.statistics.shards import IN_INDEX_ORDER, Shard, hit_parts
from ranktune.index.postings import Ordinals

SMALL_SHARD = 30_000
"""Up to this size, hits are quicker than scripts, which must first be compiled."""
LARGEST_SCRIPTED = 10_000_000
"""One search would take too long to go through a larger shard."""
_DOCUMENTS_A_FETCH = 1000
_LOW_HALF = 2**32 - 1


class Documents:
    """A document's number is Lucene's, which hits show.

    Scripts see only sequence numbers, and listing a large shard's hits to match the two is slow.
    So there a script finds the order, and a document's number is its place in that order.
    """

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        last = hits_of(
            shard.search(
                {"size": 1, "sort": [{"_doc": "desc"}], "stored_fields": "_none_"}, hit_parts()
            )
        )
        self.size: int = last[0]["sort"][0] + 1 if last else 0
        """Above every number."""
        self._sequence = np.full(self.size, -1, dtype=np.int64)
        self._lookup: _Lookup | None = None
        self._scriptable: bool | None = False if self.size > LARGEST_SCRIPTED else None
        self._lock = threading.Lock()
        self._by_place = SMALL_SHARD < self.size <= LARGEST_SCRIPTED and self._order_by_script()

    @property
    def scriptable(self) -> bool:
        """Whether scripts may run here, and their sequence numbers tell the documents apart."""
        with self._lock:
            if self._scriptable is None:
                self._scriptable = self._scripts_run() and self._order_by_hits()
            return self._scriptable

    def number_as_written(self) -> None:
        """For a shard in which each document's number is known to be its sequence number."""
        self._sequence = np.arange(self.size)
        self._lookup = _Lookup(self._sequence)

    def of_hits(self, hits: Sequence[Json], skip: int = 0) -> Ordinals:
        """The numbers of hits whose sort values hold `IN_INDEX_ORDER`, after `skip` others."""
        values = np.array([hit["sort"][skip : skip + 2] for hit in hits], dtype=np.int64).reshape(
            -1, 2
        )
        if self._by_place:
            return self.of_sequence(values[:, 1] & _LOW_HALF)
        self._sequence[values[:, 0]] = values[:, 1]
        return values[:, 0].astype(np.int32)

    def of_sequence(self, low_halves: NDArray[np.integer]) -> Ordinals:
        assert self._lookup is not None
        return self._lookup.numbers(low_halves)

    def only(self, docs: Ordinals) -> Json:
        """A filter for these documents. A shrunk index repeats sequence numbers, and gives more."""
        return {"terms": {"_seq_no": self._sequence[docs].tolist()}}

    def parts(self, most: int) -> list[Json]:
        """Filters that divide the shard into parts of at most this many documents."""
        known = np.sort(self._sequence[self._sequence >= 0])
        return [
            {"range": {"_seq_no": {"gte": int(part[0]), "lte": int(part[-1])}}}
            for part in np.array_split(known, -(-len(known) // most))
        ]

    def fetch(self, docs: Ordinals, body: Json, *parts: str) -> Iterator[tuple[int, Json]]:
        """Each of these documents as a hit of this search, in no set order."""
        for start in range(0, len(docs), _DOCUMENTS_A_FETCH):
            some = docs[start : start + _DOCUMENTS_A_FETCH]
            wanted = set(some.tolist())
            # As a post filter, it stays out of explanations.
            place = "post_filter" if "query" in body else "query"
            search = {"stored_fields": [], "_source": False, **body, place: self.only(some)}
            size = min(self.shard.page, len(some) + 1)
            for hits in self.shard.pages(search | {"size": size}, parts):
                found = zip(self.of_hits(hits).tolist(), hits, strict=True)
                yield from ((doc, hit) for doc, hit in found if doc in wanted)

    def _scripts_run(self) -> bool:
        try:
            self.shard.search(scripts.scores_search({"ids": {"values": ["-"]}}), scripts.PACKED)
        except RefusedError:
            return False
        return True

    def _order_by_hits(self) -> bool:
        if self._lookup is None:
            for hits in self.shard.pages({}):
                self.of_hits(hits)
            self._lookup = _Lookup(self._sequence)
        return self._lookup.unique

    def _order_by_script(self) -> bool:
        try:
            # One shard's refusal would otherwise pass for a partial answer, and be tried again.
            strict = {"allow_partial_search_results": False}
            answer = self.shard.search(scripts.order_search(), scripts.PACKED, strict)
        except RefusedError:
            return False
        segments = scripts.unpack_segments(answer)
        if not _Lookup(np.concatenate(segments)).unique:
            self._scriptable = False
            return False
        by_first = {int(segment[0]): segment for segment in segments}
        search = {"query": {"terms": {"_seq_no": list(by_first)}}, "sort": IN_INDEX_ORDER}
        firsts = [hit["sort"][1] for hits in self.shard.pages(search) for hit in hits]
        self._sequence = np.concatenate([by_first[first] for first in firsts])
        self._lookup, self._scriptable = _Lookup(self._sequence), True
        return True


class _Lookup:
    """From the low half of a sequence number to a document's number."""

    def __init__(self, sequence: NDArray[np.int64]) -> None:
        docs = np.flatnonzero(sequence >= 0)
        halves = sequence[docs] & _LOW_HALF
        order = np.argsort(halves, kind="stable")
        self._halves, self._docs = halves[order], docs[order].astype(np.int32)
        self.unique = bool(np.all(np.diff(self._halves) > 0))
        self._table: Ordinals | None = None
        if len(docs) and self._halves[-1] < 8 * len(docs):
            self._table = np.zeros(self._halves[-1] + 1, dtype=np.int32)
            self._table[self._halves] = self._docs

    def numbers(self, halves: NDArray[np.integer]) -> Ordinals:
        if self._table is not None:
            return self._table.take(halves)
        return self._docs[self._halves.searchsorted(halves)]
