"""Each setting's gain over the baseline on every training set, from one pass over a chunk."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.folds import ALL, FOLDS, REPEATS, Folds

_TILE = 128
_ROUNDING = 1e-9
"""Measures arrive as float32, whose last bits must not decide between two settings."""


class Gains(NamedTuple):
    """Training sets by settings."""

    mean: NDArray[np.float64]
    penalised: NDArray[np.float64]
    """The mean less its standard error."""


def gains_of(values: NDArray[np.float32], baseline: NDArray[np.float32], folds: Folds) -> Gains:
    """A setting's figures depend on its own column alone, to the last bit.

    A matrix product could not promise that, and its threads would compete with the sweep's.
    """
    gains = Gains(*np.empty((2, ALL + 1, values.shape[1])))
    _fill(
        np.ascontiguousarray(values, dtype=np.float32),
        np.ascontiguousarray(baseline, dtype=np.float32),
        folds.weights,
        folds.left_out,
        folds.sizes,
        *gains,
    )
    return gains


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _fill(
    values: Any, baseline: Any, weights: Any, left_out: Any, sizes: Any, mean: Any, penalised: Any
) -> None:
    shares = np.zeros(ALL + 1)
    for repeat in range(REPEATS):
        for query in range(len(weights)):
            shares[left_out[repeat, query]] += weights[query]
    # A setting's sum and its sum of squares lie _TILE apart, so that one loop adds both.
    terms, sums = np.zeros(2 * _TILE), np.zeros((ALL + 1, 2 * _TILE))
    total = np.zeros(2 * _TILE)
    for start in range(0, values.shape[1], _TILE):
        width = min(_TILE, values.shape[1] - start)
        sums[:] = 0.0
        for query in range(len(weights)):
            row = values[query, start : start + width]
            before, weight = np.float64(baseline[query]), weights[query]
            for at in range(width):
                difference = np.float64(row[at]) - before
                terms[at] = weight * difference
                terms[_TILE + at] = weight * difference * difference
            for repeat in range(REPEATS):
                fold = sums[left_out[repeat, query]]
                for at in range(2 * _TILE):
                    fold[at] += terms[at]
        for kept in range(ALL + 1):
            # Adding up the other folds, where a total less this fold would do, keeps even the
            # rounding free of held-out queries.
            total[:] = 0.0
            share = 0.0
            first = kept % ALL // FOLDS * FOLDS
            for other in range(first, first + FOLDS):
                if other != kept:
                    share += shares[other]
                    for at in range(2 * _TILE):
                        total[at] += sums[other, at]
            scale, spread = 1 / max(share, 1e-300), 1 / max(sizes[kept] - 1, 1.0)
            means, penalties = mean[kept, start:], penalised[kept, start:]
            for at in range(width):
                gain = total[at] * scale
                variance = max(total[_TILE + at] * scale - gain * gain, 0.0)
                means[at] = gain
                penalty = np.sqrt(variance * spread)
                penalties[at] = np.rint((gain - penalty) * (1 / _ROUNDING)) * _ROUNDING
