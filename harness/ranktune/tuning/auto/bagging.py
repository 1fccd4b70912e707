"""A choice for new queries: the middle of the winners under many weightings of the known ones."""

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.folds import ALL, Folds

WEIGHTINGS = 200


def bagged_choices(
    gains: NDArray[np.float32], eligible: NDArray[np.bool_], folds: Folds, seed: int
) -> NDArray[np.intp]:
    """A column of `gains` (queries by candidates) for each contest and training set.

    `eligible` is contests by training sets by candidates. Each random weighting elects the
    candidate with the highest penalised gain, or the first of equals. The choice is the elected one
    whose gains, query by query, lie nearest to the mean of theirs. That needs no distance between
    settings, so it serves for analysers and query shapes as it does for numbers.
    """
    random = np.random.default_rng(seed)
    draws = random.exponential(size=(WEIGHTINGS, folds.groups.max() + 1))[:, folds.groups]
    squares = np.square(gains)
    choices = np.empty(eligible.shape[:2], dtype=np.intp)
    for kept in range(ALL + 1):
        shares = draws * folds.training[kept]
        shares = (shares / shares.sum(axis=1, keepdims=True).clip(1e-300)).astype(np.float32)
        mean = shares @ gains
        variance = np.maximum(shares @ squares - np.square(mean), 0)
        penalised = mean - np.sqrt(variance / np.float32(max(folds.sizes[kept] - 1, 1)))
        for contest, allowed in enumerate(eligible[:, kept]):
            votes = np.where(allowed, penalised, -np.inf).argmax(axis=1)
            elected, counts = np.unique(votes, return_counts=True)
            centre = gains[:, elected] @ (counts / WEIGHTINGS)
            distances = folds.training[kept] @ np.square(gains[:, elected] - centre[:, None])
            choices[contest, kept] = elected[distances.argmin()]
    return choices
