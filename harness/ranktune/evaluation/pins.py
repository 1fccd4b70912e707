"""Pinned expectations: this document is among the first few hits of this query."""

from typing import NamedTuple

from ranktune.collection.types import Hits, Query


class Pin(NamedTuple):
    query: str
    """The query's id."""
    doc: str
    top: int

    def rank_in(self, hits: Hits) -> int | None:
        """Where the document stands, counting from 1."""
        ranks = (rank for rank, hit in enumerate(hits.get(self.query, ()), 1) if hit.id == self.doc)
        return next(ranks, None)

    def holds(self, hits: Hits) -> bool:
        rank = self.rank_in(hits)
        return rank is not None and rank <= self.top


class Pins(NamedTuple):
    pins: list[Pin]
    queries: list[Query]
    """The queries that they name, which need not be judged."""
