"""The queries, split five times into five folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ranktune.collection.types import Query

REPEATS = 5
FOLDS = 5
ALL = REPEATS * FOLDS
"""Training set `repeat * FOLDS + fold` leaves out that fold. The last one, this, is every query."""


@dataclass(frozen=True, eq=False)
class Folds:
    weights: NDArray[np.float64]
    """Each query's share of traffic; they add up to 1."""
    groups: NDArray[np.intp]
    """Duplicate queries share a group, and a group counts as one observation."""
    left_out: NDArray[np.intp]
    """Repeats by queries: the training set that lacks each query."""

    @classmethod
    def of(cls, queries: Sequence[Query], seed: int) -> "Folds":
        # Groups are numbered in sorted order, so the order of a file's lines changes no fold.
        keys = [identity(query) for query in queries]
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
        groups = np.array([numbers[key] for key in keys], dtype=np.intp)
        random = np.random.default_rng(seed)
        left_out = [
            repeat * FOLDS + random.permutation(len(numbers))[groups] % FOLDS
            for repeat in range(REPEATS)
        ]
        weights = np.array([query.weight for query in queries], dtype=np.float64)
        return cls(weights / weights.sum(), groups, np.array(left_out))

    @cached_property
    def training(self) -> NDArray[np.float64]:
        """Training sets by queries: each query's share of the set, which is 0 if it is left out."""
        kept = np.tile(self.weights, (ALL + 1, 1))
        np.put_along_axis(kept, self.left_out, 0.0, axis=0)
        totals = kept.sum(axis=1, keepdims=True)
        np.divide(kept, totals, out=kept, where=totals > 0)
        return kept

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        """Each training set's effective number of queries (Kish), duplicates counting once."""
        squares = np.array([np.square(self.by_group(shares)).sum() for shares in self.training])
        return np.round(1 / np.where(squares > 0, squares, 1.0), 6).astype(np.float64)

    def by_group(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self.groups, values).astype(np.float64)


def identity(query: Query) -> str:
    """Letter case and spacing make no new query. Nor does a filter: the words do the ranking."""
    return " ".join(query.text.casefold().split()) or f"\0{query.id}"
