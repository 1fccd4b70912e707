"""Whether hits that nobody has rated could overturn a comparison, and which to rate first."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode
from typing import NamedTuple

import numpy as np

from ranktune.collection.types import Hit, Hits, Judgments, Query
from ranktune.evaluation.formulas import Floats
from ranktune.evaluation.measures import Measure
from ranktune.evaluation.placing import grades_of, place
from ranktune.evaluation.scores import score_hits, top_grade, traffic
from ranktune.evaluation.significance import paired_test

OUTLOOKS = np.array([(1.0, 1.0), (0.5, 1.0), (1.0, 0.5)])
"""For each side, the chance that an unjudged hit of its own is as good as a judged hit."""
PLAUSIBLE = 0.25
"""The share of one outlook's draws that have to reach another conclusion."""
_OUTCOMES = {
    "better": "may prove to be a real gain",
    "worse": "may prove to be a real loss",
    "same": "may then be too small or too uneven to tell from chance",
}


class Pair(NamedTuple):
    query: str
    doc: str
    influence: float


class Claim(NamedTuple):
    gain: float
    """On held-out queries."""
    proven: bool


@dataclass(frozen=True)
class Unjudged:
    could_reverse: bool
    pairs: list[Pair]
    """The unjudged pairs that bear on the difference, the weightiest first."""
    gain_range: tuple[float, float]
    """Where the gain may plausibly end once they are rated."""
    message: str


def assess_unjudged(
    before: Hits,
    after: Hits,
    queries: Sequence[Query],
    judgments: Judgments,
    measure: Measure,
    seed: int,
    differences: Floats | None = None,
    claim: Claim | None = None,
) -> Unjudged:
    """Draw grades for the unjudged hits from those of judged hits, and test again.

    Give each query's `differences` where the hits do not go as deep as the measure. Give the
    `claim` where these queries chose `after`, and so overstate its gain.
    """

    def differences_of(old: Hits, new: Hits) -> Floats:
        scores = [score_hits(hits, queries, judgments, measure) for hits in (old, new)]
        return scores[1] - scores[0]

    differences = differences_of(before, after) if differences is None else differences
    weights = traffic(queries)
    optimism = float(np.average(differences, weights=weights)) - claim.gain if claim else 0.0
    observed = paired_test(differences - optimism, weights)
    open_to_doubt = judgments.rated and measure.family != "Judged"
    pairs = unjudged_pairs(before, after, queries, judgments, measure) if open_to_doubt else []
    if not pairs:
        return Unjudged(False, [], (observed.gain, observed.gain), "")

    affected = {pair.query for pair in pairs}
    # Many queries average their own luck out, so they need fewer draws.
    draws = min(max(2000 // len(affected), 2), 20)
    reach = _reach(measure, queries)
    before, after = (
        {query: page[:reach] for query, page in side.items()} for side in (before, after)
    )
    further_down = differences - differences_of(before, after)
    guess = _Guess(before, after, judgments, measure, np.repeat(OUTLOOKS, draws, axis=0), seed)
    worlds = np.tile(differences, (len(OUTLOOKS) * draws, 1))
    for column, query in enumerate(queries):
        if query.id in affected:
            worlds[:, column] = guess.differences(query.id) + further_down[column]
    tests = [paired_test(world - optimism, weights) for world in worlds]
    directions = np.array([test.direction for test in tests])
    # A gain that is not proven stays so, however much smaller it may get.
    overturned = (
        (directions == "better") != claim.proven if claim else directions != observed.direction
    )
    could_reverse = bool(overturned.reshape(-1, draws).mean(axis=1).max() >= PLAUSIBLE)
    gains = np.reshape([test.gain for test in tests], (-1, draws))
    low, high = np.quantile(gains, [PLAUSIBLE, 1 - PLAUSIBLE], axis=1)
    low, high = min(low.min(), observed.gain), max(high.max(), observed.gain)
    outcome = "which would not change the verdict"
    if could_reverse:
        outcome = f"and {_OUTCOMES[mode(directions[overturned])]}. Rate them before you decide"
    message = (
        f"{len(pairs):,} hits that moved are unjudged. Once they are rated, the "
        f"{'held-out gain' if claim else 'difference'} of {observed.gain:+.3f} could be "
        f"{low:+.3f} to {high:+.3f}, {outcome}."
    )
    return Unjudged(could_reverse, pairs, (float(low), float(high)), message)


def unjudged_pairs(
    before: Hits, after: Hits, queries: Sequence[Query], judgments: Judgments, measure: Measure
) -> list[Pair]:
    """By how much more one side's rank counts than the other's. `before` may be empty."""
    all_relevant = np.full(measure.depth, measure.threshold)
    discount = measure.weights(all_relevant, measure.depth, measure.threshold).discount
    if measure.cutoff is None and discount[0] == discount[-1]:
        # Bpref and Rprec count every rank alike, yet it is the early hits that move them.
        discount = 1.0 / np.arange(1, len(discount) + 1)
    worth = discount[: _reach(measure, queries)].tolist()
    pairs = []
    for query in queries:
        change: dict[str, float] = {}
        for sign, side in ((1, after), (-1, before)):
            for hit, value in zip(side.get(query.id, ()), worth, strict=False):
                change[hit.id] = change.get(hit.id, 0.0) + sign * value
        judged = judgments.grades.get(query.id, {})
        pairs += [
            Pair(query.id, doc, abs(amount) * query.weight)
            for doc, amount in change.items()
            if amount and doc not in judged
        ]
    return sorted(pairs, key=lambda pair: -pair.influence)


def _reach(measure: Measure, queries: Sequence[Query]) -> int:
    """How far down hits are worth rating: nobody rates a million of them."""
    return min(measure.depth, 100 if len(queries) <= 1000 else 20)


class _Guess:
    """One query's difference in each of many worlds in which all its hits have been rated."""

    def __init__(
        self,
        before: Hits,
        after: Hits,
        judgments: Judgments,
        measure: Measure,
        chances: Floats,
        seed: int,
    ) -> None:
        self._sides, self._grades, self._measure = (before, after), judgments.grades, measure
        self._chances, self._top = chances, top_grade(judgments)
        self._random = np.random.default_rng(abs(seed))
        shown = [grade for query in self._grades for grade in self._shown_grades(query)]
        self._anywhere = np.array(shown or [self._top, 0.0])

    def differences(self, query: str) -> Floats:
        pages = self._pages(query)
        on_page = [{hit.id for hit in page} for page in pages]
        judged = self._grades.get(query, {})
        unknown = sorted((on_page[0] | on_page[1]) - judged.keys())
        shown_by = np.array([[doc in ids for doc in unknown] for ids in on_page], dtype=float)
        chance = self._chances @ (shown_by / shown_by.sum(axis=0))
        drawn = self._draw(np.array(self._shown_grades(query)), chance.shape)
        drawn *= self._random.random(chance.shape) < chance

        known = grades_of(judged)
        old, new = (place(page, {**judged, **dict.fromkeys(unknown, 0.0)}) for page in pages)
        differences = []
        for guessed in drawn:
            grades = np.concatenate((known, guessed))
            old_value, new_value = (
                at.value(self._measure.weights(grades, len(at.scores), self._top))
                for at in (old, new)
            )
            differences.append(new_value - old_value)
        return np.array(differences)

    def _draw(self, own: Floats, shape: tuple[int, ...]) -> Floats:
        """From the query's judged hits; the fewer it has, the more from those of all queries."""
        drawn: Floats = self._random.choice(self._anywhere, shape).astype(np.float64)
        from_own = self._random.random(shape) < len(own) / (len(own) + 1)
        drawn[from_own] = self._random.choice(own, from_own.sum())
        return drawn

    def _pages(self, query: str) -> list[list[Hit]]:
        return [side.get(query, []) for side in self._sides]

    def _shown_grades(self, query: str) -> list[float]:
        judged = self._grades.get(query, {})
        return [judged[hit.id] for page in self._pages(query) for hit in page if hit.id in judged]
