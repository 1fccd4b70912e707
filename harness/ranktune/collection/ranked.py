"""A run as arrays, so that millions of hits need no Python object each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ranktune.collection.cells import quoted
from ranktune.collection.types import Hit, Hits
from ranktune.errors import InputError

_MIX = np.uint64(0x9E3779B97F4A7C15)
_WIDEST_CELL = 48
_MARK = b"\xff"
"""No text in UTF-8 has this byte."""


class LongIds:
    """Short stand-ins for long ids, since every cell of an array is as wide as its longest."""

    def __init__(self) -> None:
        self._stand_ins: dict[bytes, bytes] = {}
        self._ids: dict[bytes, bytes] = {}

    def __bool__(self) -> bool:
        return bool(self._ids)

    def short(self, id: bytes) -> bytes:
        if len(id) > _WIDEST_CELL and id not in self._stand_ins:
            stand_in = _MARK + b"%x" % len(self._ids)
            self._stand_ins[id], self._ids[stand_in] = stand_in, id
        return self._stand_ins.get(id, id)

    def shortened(self, docs: NDArray[np.bytes_]) -> NDArray[np.bytes_]:
        if docs.itemsize <= _WIDEST_CELL:
            return docs
        return np.array(list(map(self.short, docs.tolist())))

    def restored(self, docs: NDArray[np.bytes_]) -> NDArray[np.bytes_]:
        if not (self and (docs >= _MARK).any()):
            return docs
        return np.array([self._ids.get(id, id) for id in docs.tolist()])


@dataclass(frozen=True)
class Run:
    """The hits of `queries[i]` are `starts[i]:starts[i + 1]` of `docs` and `scores`, best first."""

    queries: list[str]
    starts: NDArray[np.int64]
    docs: NDArray[np.bytes_]
    """Ids in UTF-8, or their stand-ins."""
    scores: NDArray[np.float64]
    long_ids: LongIds

    def grades(self, judged: Mapping[str, Mapping[str, float]]) -> NDArray[np.float64]:
        """The grade of each hit; NaN where it has none."""
        grades = np.full(len(self.docs), np.nan)
        for query, span in self._spans():
            if known := judged.get(query):
                names = sorted(known)
                ids = np.array([name.encode() for name in names])
                docs = self._ids(span)
                at = np.searchsorted(ids, docs).clip(max=len(ids) - 1)
                found = ids[at] == docs
                grades[span][found] = np.array([known[name] for name in names])[at[found]]
        return grades

    def hits(self, depth: int | None = None) -> Hits:
        def top(span: slice) -> list[Hit]:
            docs, scores = self._ids(span)[:depth].tolist(), self.scores[span][:depth].tolist()
            return list(map(Hit, map(bytes.decode, docs), scores))

        return {query: top(span) for query, span in self._spans()}

    def without_self(self) -> "Run":
        """The run without the hits that have their query's id."""
        keep = np.ones(len(self.docs), bool)
        for query, span in self._spans():
            keep[span] = self._ids(span) != query.encode()
        starts = self.starts - np.searchsorted(np.flatnonzero(~keep), self.starts)
        return Run(self.queries, starts, self.docs[keep], self.scores[keep], self.long_ids)

    def _ids(self, span: slice) -> NDArray[np.bytes_]:
        return self.long_ids.restored(self.docs[span])

    def _spans(self) -> Iterator[tuple[str, slice]]:
        starts = self.starts.tolist()
        return zip(self.queries, map(slice, starts, starts[1:]), strict=True)


def ordered_run(
    queries: list[str],
    owners: NDArray[np.int32],
    docs: NDArray[np.bytes_],
    scores: NDArray[np.float64],
    long_ids: LongIds,
    place: Callable[[int], str],
) -> Run:
    """Hits in any order, each with its query's position, put into trec_eval's order."""
    _refuse_repeats(queries, owners, docs, long_ids, place)
    if (owners[1:] < owners[:-1]).any():
        order = np.argsort(owners, kind="stable")
        owners, docs, scores = owners[order], docs[order], scores[order]
    starts = np.searchsorted(owners, np.arange(len(queries) + 1, dtype=owners.dtype))
    same_query = owners[1:] == owners[:-1]
    for query in _distinct(owners[1:][same_query & (scores[1:] > scores[:-1])]):
        span = slice(starts[query], starts[query + 1])
        order = np.argsort(-scores[span])
        docs[span], scores[span] = docs[span][order], scores[span][order]
    _break_ties(docs, same_query & (scores[1:] == scores[:-1]))
    for query in _distinct(owners[docs >= _MARK]) if long_ids else ():
        # Stand-ins do not sort as their ids do.
        span = slice(starts[query], starts[query + 1])
        docs[span] = docs[span][np.lexsort((long_ids.restored(docs[span]), scores[span]))[::-1]]
    return Run(queries, starts.astype(np.int64), docs, scores, long_ids)


def _distinct(ascending: NDArray[np.int32]) -> list[int]:
    return [int(value) for value in ascending[np.diff(ascending, prepend=-1) > 0]]


def _words(docs: NDArray[np.bytes_]) -> NDArray[np.uint64]:
    """A row for each id, of integers that sort as its bytes do."""
    count = -(-docs.itemsize // 8)
    return docs.astype(f"S{8 * count}", copy=False).view(">u8").reshape(-1, count)


def _break_ties(docs: NDArray[np.bytes_], equals_next: NDArray[np.bool_]) -> None:
    """By document id, descending. Only the tied hits are sorted."""
    if not equals_next.any():
        return
    follows = np.concatenate(([False], equals_next))
    tied = np.flatnonzero(follows | np.concatenate((equals_next, [False])))
    order = np.lexsort((*~_words(docs[tied]).T[::-1], np.cumsum(~follows[tied])))
    docs[tied] = docs[tied[order]]


def _refuse_repeats(
    queries: list[str],
    owners: NDArray[np.int32],
    docs: NDArray[np.bytes_],
    long_ids: LongIds,
    place: Callable[[int], str],
) -> None:
    """Hashes find the few suspects, which are then compared in full."""
    hashes = owners.astype(np.uint64)
    for word in _words(docs).T:
        hashes *= _MIX
        hashes ^= hashes >> np.uint64(29)
        hashes += word
    ascending = np.sort(hashes)
    shared = ascending[1:][ascending[1:] == ascending[:-1]]
    if not len(shared):
        return
    seen = set()
    for hit in np.flatnonzero(np.isin(hashes, shared)):
        pair = queries[owners[hit]], long_ids.restored(docs[[hit]])[0].decode()
        if pair in seen:
            raise InputError(
                f"{place(int(hit))}: the query {quoted(pair[0])} has the document"
                f" {quoted(pair[1])} twice. Keep one of the two hits."
            )
        seen.add(pair)
