"""Each measure, written once as the weights of one query's judged documents."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.evaluation.weights import Weights

Floats = NDArray[np.float64]


class Page(NamedTuple):
    """What a formula may know of one query."""

    grades: Floats
    cutoff: int | None
    depth: int
    hits: int
    """How many hits were returned, up to `depth`."""
    threshold: float
    """The lowest grade that counts as relevant."""
    top_grade: float
    style: str

    @property
    def relevant(self) -> Floats:
        return (self.grades >= self.threshold).astype(np.float64)


def ndcg(page: Page) -> Weights:
    gain = np.maximum(page.grades, 0.0)
    if page.style != "trec":
        gain = _exponential(gain, gain.max(initial=0.0))
    ideal_cut = {"rank_eval": page.hits, "quepid": None}.get(page.style, page.cutoff)
    ideal = np.sort(gain)[::-1][:ideal_cut]
    return Weights(_over(gain, ideal @ _logarithmic(len(ideal))), _logarithmic(page.depth))


def average_precision(page: Page) -> Weights:
    relevant = page.relevant
    found = np.arange(1.0, len(relevant) + 2)
    return Weights(_over(relevant, relevant.sum()), _reciprocal(page.depth), relevant, found)


def reciprocal_rank(page: Page) -> Weights:
    return _first_relevant(page, _reciprocal(page.depth))


def success(page: Page) -> Weights:
    return _first_relevant(page, _level(page.depth))


def precision(page: Page) -> Weights:
    return Weights(page.relevant / page.depth, _level(page.depth))


def recall(page: Page) -> Weights:
    relevant = page.relevant
    return Weights(_over(relevant, relevant.sum()), _level(page.depth))


def r_precision(page: Page) -> Weights:
    relevant = page.relevant
    count = int(relevant.sum())
    return Weights(_over(relevant, count), _level(max(1, min(count, page.depth))))


def judged(page: Page) -> Weights:
    return Weights(_over(np.ones(len(page.grades)), page.hits), _level(page.depth))


def expected_reciprocal_rank(page: Page) -> Weights:
    satisfied = _exponential(np.clip(page.grades, 0.0, page.top_grade), page.top_grade)
    # On a scale of 0 to 100 the chance of reading on rounds to 0, which has no logarithm.
    reads_on = np.maximum(1.0 - satisfied, np.finfo(np.float64).eps)
    return Weights(satisfied, _reciprocal(page.depth), -np.log(reads_on), cascade=True)


def binary_preference(page: Page) -> Weights:
    relevant = page.relevant
    # As in trec_eval, a negative grade means that the document was pooled but not judged.
    rejected = (page.grades >= 0) - relevant
    count = relevant.sum()
    above = np.minimum(np.arange(len(relevant) + 1.0), min(count, rejected.sum()))
    table = 1.0 - _over(above, above[-1])
    return Weights(_over(relevant, count), _level(page.depth), rejected, table)


def _first_relevant(page: Page, discount: Floats) -> Weights:
    relevant = page.relevant
    only_first = np.zeros(len(relevant) + 1)
    only_first[0] = 1.0
    return Weights(relevant, discount, relevant, only_first)


def _exponential(grades: Floats, top: float) -> Floats:
    """(2^grade - 1) / 2^top, in a form that large grades cannot overflow."""
    scaled: Floats = np.exp2(grades - top) - np.exp2(-top)
    return scaled


def _over(values: Floats, total: float) -> Floats:
    return values / total if total > 0 else np.zeros(len(values))


def _by_rank(formula: Callable[[Floats], Floats]) -> Callable[[int], Floats]:
    """Queries share these arrays, so nothing may write to them."""
    return lru_cache(maxsize=256)(lambda depth: formula(np.arange(1.0, depth + 1)))


_logarithmic = _by_rank(lambda ranks: 1.0 / np.log2(ranks + 1))
_reciprocal = _by_rank(lambda ranks: 1.0 / ranks)
_level = _by_rank(np.ones_like)
