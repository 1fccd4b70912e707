"""How far raters agree with each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import fsum

RELIABLE_ALPHA = 0.667
"""Krippendorff's lowest level for drawing even tentative conclusions."""


@dataclass(frozen=True)
class Agreement:
    pairs: int
    """Query-document pairs that were rated more than once."""
    unanimous: float
    """The share of those on which all ratings are equal."""
    alpha: float | None
    """Krippendorff's alpha for interval data: 1 is perfect, 0 is chance. None with one grade."""


def agreement_of(ratings_by_pair: Iterable[Sequence[float]]) -> Agreement | None:
    units = [grades for grades in ratings_by_pair if len(grades) > 1]
    if not units:
        return None
    pooled = [grade for grades in units for grade in grades]
    observed = fsum(len(grades) * _variance(grades) for grades in units) / len(pooled)
    alpha = 1 - observed / _variance(pooled) if len(set(pooled)) > 1 else None
    return Agreement(len(units), sum(len(set(g)) == 1 for g in units) / len(units), alpha)


def _variance(grades: Sequence[float]) -> float:
    mean = fsum(grades) / len(grades)
    return fsum((grade - mean) ** 2 for grade in grades) / (len(grades) - 1)
