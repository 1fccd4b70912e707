"""Measures of a set of rankings, and the figures that say how far to trust them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ranktune.collection.types import Hits, Judgments, Query
from ranktune.evaluation.formulas import Floats
from ranktune.evaluation.measures import Measure
from ranktune.evaluation.placing import Placing, place_all


class Scores:
    """One measure of each query: as ranked, and with tied hits in other orders."""

    def __init__(self, placings: Sequence[Placing], measure: Measure, top_grade: float) -> None:
        self._queries = [
            (at, measure.weights(at.grades, len(at.scores), top_grade)) for at in placings
        ]
        self.values: Floats = np.array([at.value(weights) for at, weights in self._queries])

    @property
    def worst(self) -> Floats:
        return self._ranges[:, 0]

    @property
    def best(self) -> Floats:
        return self._ranges[:, 1]

    @cached_property
    def tie_neutral(self) -> Floats:
        """Values that no choice of ids or index order can move."""
        values = self.values.copy()
        for row in np.flatnonzero(self.worst != self.best).tolist():
            at, weights = self._queries[row]
            values[row] = at.value_by_chance(weights)
        return values

    def tie_share(self, queries: Sequence[Query]) -> float:
        best = mean_of(self.best, queries)
        return max(1.0 - mean_of(self.worst, queries) / best, 0.0) if best else 0.0

    @cached_property
    def _ranges(self) -> Floats:
        ranges = np.column_stack((self.values, self.values))
        for row, (at, weights) in enumerate(self._queries):
            if at.first_tie < len(weights.discount):
                ranges[row] = at.value_range(weights)
        return ranges


def score_hits(
    hits: Hits, queries: Sequence[Query], judgments: Judgments, measure: Measure
) -> Floats:
    """Each query's value. A query with no hits scores 0."""
    return tie_scores(hits, queries, judgments, measure).values


def tie_scores(
    hits: Hits, queries: Sequence[Query], judgments: Judgments, measure: Measure
) -> Scores:
    """A tie across the cut-off is seen only if `hits` go deeper than the measure does."""
    return Scores(place_all(hits, queries, judgments), measure, top_grade(judgments))


def tie_share(
    hits: Hits, queries: Sequence[Query], judgments: Judgments, measure: Measure
) -> float:
    """The share of the score that the order of tied hits decides."""
    return tie_scores(hits, queries, judgments, measure).tie_share(queries)


def coverage(hits: Hits, queries: Sequence[Query], judgments: Judgments, depth: int) -> float:
    return judged_share(place_all(hits, queries, judgments), depth)


def judged_share(placings: Sequence[Placing], depth: int) -> float:
    """The share of all the hits down to `depth` that have a judgment."""
    shown = sum(min(len(at.scores), depth) for at in placings)
    return sum(int(at.ranks.searchsorted(depth)) for at in placings) / shown if shown else 0.0


def mean_of(values: ArrayLike, queries: Sequence[Query]) -> float:
    return float(np.average(np.asarray(values, dtype=np.float64), weights=traffic(queries)))


def traffic(queries: Sequence[Query]) -> Floats:
    return np.array([query.weight for query in queries], dtype=np.float64)


def top_grade(judgments: Judgments) -> float:
    return max((max(grades.values()) for grades in judgments.grades.values() if grades), default=0)
