"""A run as arrays, so that millions of hits need no Python object each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ranktune.collection.cells import quoted
from ranktune.collection.types import Hit, Hits
from ranktune.errors import InputError

_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Run:
    """The hits of `queries[i]` are `starts[i]:starts[i + 1]` of `docs` and `scores`, best first."""

    queries: list[str]
    starts: NDArray[np.int64]
    docs: NDArray[np.bytes_]
    """Ids in UTF-8."""
    scores: NDArray[np.float64]

    def grades(self, judged: Mapping[str, Mapping[str, float]]) -> NDArray[np.float64]:
        """The grade of each hit; NaN where it has none."""
        grades = np.full(len(self.docs), np.nan)
        for query, span in self._spans():
            if known := judged.get(query):
                names = sorted(known)
                ids = np.array([name.encode() for name in names])
                at = np.searchsorted(ids, self.docs[span]).clip(max=len(ids) - 1)
                found = ids[at] == self.docs[span]
                grades[span][found] = np.array([known[name] for name in names])[at[found]]
        return grades

    def hits(self, depth: int | None = None) -> Hits:
        def top(span: slice) -> list[Hit]:
            docs, scores = self.docs[span][:depth].tolist(), self.scores[span][:depth].tolist()
            return list(map(Hit, map(bytes.decode, docs), scores))

        return {query: top(span) for query, span in self._spans()}

    def without_self(self) -> "Run":
        """The run without the hits that have their query's id."""
        keep = np.ones(len(self.docs), bool)
        for query, span in self._spans():
            keep[span] = self.docs[span] != query.encode()
        starts = self.starts - np.searchsorted(np.flatnonzero(~keep), self.starts)
        return Run(self.queries, starts, self.docs[keep], self.scores[keep])

    def _spans(self) -> Iterator[tuple[str, slice]]:
        starts = self.starts.tolist()
        return zip(self.queries, map(slice, starts, starts[1:]), strict=True)


def ordered_run(
    queries: list[str],
    owners: NDArray[np.int32],
    docs: NDArray[np.bytes_],
    scores: NDArray[np.float64],
    place: Callable[[int], str],
) -> Run:
    """Hits in any order, each with its query's position, put into trec_eval's order."""
    _refuse_repeats(queries, owners, docs, place)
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
    return Run(queries, starts.astype(np.int64), docs, scores)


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
        pair = queries[owners[hit]], docs[hit].decode()
        if pair in seen:
            raise InputError(
                f"{place(int(hit))}: the query {quoted(pair[0])} has the document"
                f" {quoted(pair[1])} twice. Keep one of the two hits."
            )
        seen.add(pair)
