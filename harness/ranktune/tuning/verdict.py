"""What the choosing procedure gains on queries that it did not see, and what follows from that."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ranktune.evaluation.significance import t_test
from ranktune.tuning.folds import ALL, Folds

Verdict = Literal["adopt", "keep", "undecided"]

FEWEST_QUERIES = 25
"""With fewer, the interval no longer covers the true gain as often as it claims."""
_WIDENING = 1.1
"""Folds share training queries, so their gains vary more than independent ones would."""
_POWER = 2.8
"""A gain of this many standard errors is proven four times in five."""
NEGLIGIBLE = 1e-7
"""Below the precision of a float32 measure."""


@dataclass(frozen=True)
class HeldOut:
    gain: float
    ci: tuple[float, float]
    """The 95% interval."""
    p_value: float
    """Two-sided, so it is under 0.05 just when the interval leaves out 0."""
    standard_error: float
    queries: int
    """The effective number: duplicates count once, and uneven traffic lowers it."""
    more_queries: int | None
    """How many more would probably prove a gain of this size; None if there is none to prove."""


def held_out_gain(
    values: NDArray[np.float32], baseline: NDArray[np.float32], folds: Folds
) -> HeldOut:
    """`values` is training sets by queries: the measure under each set's own choice."""
    unseen = np.take_along_axis(values, folds.left_out, axis=0)
    return gain_of(unseen.astype(np.float64) - baseline, folds, _WIDENING)


def gain_of(differences: NDArray[np.float64], folds: Folds, widening: float = 1.0) -> HeldOut:
    """A paired t-test on each query's gain, with the mean and variance averaged over the rows."""
    size = float(folds.sizes[ALL])
    gain = float(np.mean([np.sum(folds.weights * row) for row in differences]))
    variance = float(np.mean([_variance_of_mean(row, folds) for row in differences]))
    freedom = max(size - 1, 1)
    error = widening * math.sqrt(variance * size / freedom)
    margin, p_value = t_test(gain, error, freedom)
    if abs(gain) < NEGLIGIBLE or size < 2:
        p_value = 1.0
    more = None
    if gain >= NEGLIGIBLE and (gain <= margin or size < FEWEST_QUERIES):
        more = math.ceil(max(size * (_POWER * error / gain) ** 2, FEWEST_QUERIES) - size)
    return HeldOut(gain, (gain - margin, gain + margin), p_value, error, int(size), more)


def judge(held_out: HeldOut, changed: bool) -> tuple[Verdict, str]:
    """The verdict and its reason. `changed` says that the choice is not the baseline."""
    if held_out.queries < FEWEST_QUERIES:
        lacking = max(held_out.more_queries or 0, FEWEST_QUERIES - held_out.queries)
        return "undecided", (
            f"The judgments amount to {_queries(held_out.queries)}, and a verdict needs at least "
            f"{FEWEST_QUERIES}. Judge about {_rounded(lacking)} more."
        )
    if not changed:
        return "keep", "No setting is clearly better than the baseline, even on the tuning queries."
    if held_out.ci[0] >= NEGLIGIBLE:
        return "adopt", "The gain holds on queries that had no part in the choice."
    if held_out.more_queries is None:
        return "keep", "Tuning gains nothing on queries that had no part in the choice."
    return "keep", (
        f"The gain may be chance. About {_rounded(held_out.more_queries)} more judged queries "
        "would settle it."
    )


def _variance_of_mean(differences: NDArray[np.float64], folds: Folds) -> float:
    """The larger of two estimates, which agree when all queries weigh the same.

    The first lets each query have its own variance, but runs low when a few carry the traffic.
    """
    shares = folds.by_group(folds.weights)
    residuals = folds.by_group(folds.weights * (differences - np.sum(folds.weights * differences)))
    squares = np.square(residuals[shares > 0])
    return float(max(squares.sum(), np.sum(squares / shares[shares > 0]) / folds.sizes[ALL]))


def _queries(count: int) -> str:
    return f"{count} distinct {'query' if count == 1 else 'queries'}"


def _rounded(count: int) -> str:
    """Up to two digits, since the estimate is rough."""
    unit = 10 ** max(len(str(count)) - 2, 0)
    return f"{-(-count // unit) * unit:,}"
