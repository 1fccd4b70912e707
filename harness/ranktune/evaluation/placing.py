"""Where a query's judged documents stand among its hits, which is all that a measure reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ranktune.collection.types import Hit, Hits, Judgments, Query
from ranktune.evaluation.formulas import Floats
from ranktune.evaluation.weights import Weights

Positions = NDArray[np.intp]
_SHUFFLES = 64


@dataclass(eq=False)
class Placing:
    grades: Floats
    """Of all the query's judged documents."""
    found: Positions
    """Which of those were retrieved, best first."""
    ranks: Positions
    """Where, counting from 0."""
    scores: Floats
    """Of all the hits."""

    def value(self, weights: Weights) -> float:
        return _total(weights, self.found, self.ranks)

    def value_range(self, weights: Weights) -> tuple[float, float]:
        """The value with the worst and with the best order of the hits that have equal scores."""
        starts, stops = self._ties
        found = self.found[np.lexsort((-weights.gain[self.found], starts))]
        place = np.arange(len(found))
        from_start = starts + place - starts.searchsorted(starts)
        from_stop = stops + place - starts.searchsorted(starts, side="right")
        best = np.where(weights.gain[found] > 0, from_start, from_stop)
        worst = starts + stops - 1 - best
        order = np.argsort(worst)
        return _total(weights, found[order], worst[order]), _total(weights, found, best)

    def value_by_chance(self, weights: Weights) -> float:
        """The mean value over random orders of the hits that have equal scores."""
        starts, stops = self._ties
        found = self.found[np.lexsort((self.grades[self.found], starts))]
        if weights.mark is None:
            reached = np.concatenate(([0.0], np.cumsum(weights.discount)))
            spans = reached.take(stops, mode="clip") - reached.take(starts, mode="clip")
            return float(weights.gain[found] @ (spans / (stops - starts)))
        # Here a document's worth depends on those above it, so orders are sampled.
        random = np.random.default_rng(0)
        ranks = np.tile(starts, (_SHUFFLES, 1))
        for start, stop in sorted(set(zip(starts.tolist(), stops.tolist(), strict=True))):
            tied = starts == start
            places = random.random((_SHUFFLES, stop - start)).argsort()
            ranks[:, tied] += places[:, : tied.sum()]
        return float(
            np.mean([_total(weights, found[row.argsort()], np.sort(row)) for row in ranks])
        )

    @cached_property
    def first_tie(self) -> float:
        """The rank at which the first tie that holds a judged document starts, if any does."""
        starts, stops = self._ties
        tied = starts[stops - starts > 1]
        return int(tied[0]) if len(tied) else np.inf

    @cached_property
    def _ties(self) -> tuple[Positions, Positions]:
        """For each document found, where its group of equal scores starts and stops."""
        # Neighbours are compared, as a page sorted by a field is not in the order of its scores.
        changes = np.concatenate(([True], self.scores[1:] != self.scores[:-1], [True]))
        edges = np.flatnonzero(changes)
        group = edges.searchsorted(self.ranks, side="right")
        return edges[group - 1], edges[group]


def place(hits: Sequence[Hit], grades: Mapping[str, float]) -> Placing:
    unseen = dict(zip(grades, range(len(grades)), strict=True))
    # An alias over several indices can return one id twice, and it may count only once.
    found = [(rank, unseen.pop(hit[0])) for rank, hit in enumerate(hits) if hit[0] in unseen]
    ranks, which = np.array(found, dtype=np.intp).reshape(-1, 2).T
    scores = np.array([hit[1] for hit in hits], dtype=np.float64)
    return Placing(grades_of(grades), which, ranks, scores)


def place_all(hits: Hits, queries: Sequence[Query], judgments: Judgments) -> list[Placing]:
    return [place(hits.get(query.id, ()), judgments.grades.get(query.id, {})) for query in queries]


def place_graded(hit_grades: Floats, scores: Floats, grades: Mapping[str, float]) -> Placing:
    """From each hit's grade, NaN if unjudged: no measure tells equally graded documents apart."""
    ranks = np.flatnonzero(~np.isnan(hit_grades))
    ordered = np.sort(grades_of(grades))
    return Placing(ordered, ordered.searchsorted(hit_grades[ranks]), ranks, scores)


def grades_of(grades: Mapping[str, float]) -> Floats:
    return np.fromiter(grades.values(), np.float64, len(grades))


def _total(weights: Weights, found: Positions, ranks: Positions) -> float:
    counted = ranks.searchsorted(len(weights.discount))
    found = found[:counted]
    terms = weights.gain[found] * weights.discount[ranks[:counted]]
    if weights.mark is not None:
        marks = weights.mark[found]
        above = np.cumsum(marks) - marks
        terms *= np.exp(-above) if weights.table is None else weights.table[above.astype(np.intp)]
    # Rounding can carry a perfect ranking one step past 1.
    return min(float(terms.sum()), 1.0)
