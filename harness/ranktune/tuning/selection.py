"""The selection rule, run on every training set at once while chunks stream past.

It takes the setting with the highest mean gain over the baseline, less that mean's standard error.
The baseline scores 0. Of equals it takes the one with the fewest and smallest changes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ranktune.scoring.settings import Rows, Settings
from ranktune.scoring.values import Setting
from ranktune.tuning.evaluator import Chunk
from ranktune.tuning.folds import ALL, FOLDS, Folds
from ranktune.tuning.sums import gains_of

BASELINE = -1
"""The row of a winner that is the baseline itself."""
_COLUMNS_AT_ONCE = 2048
"""Few enough that their figures stay in the processor's cache."""
_FAR = 1e6
"""Stands for an infinite value, such as p-norm's p, in distances."""


@dataclass(frozen=True)
class Winners:
    """One for each training set."""

    rows: NDArray[np.intp]
    values: NDArray[np.float32]
    """Training sets by queries: the winner's measure on every query, held out or not."""


class Selection:
    def __init__(
        self,
        folds: Folds,
        baseline: NDArray[np.float32],
        distances: NDArray[np.float64],
        eligible: NDArray[np.bool_] | None = None,
        baseline_eligible: bool = True,
    ) -> None:
        """`eligible` is training sets by settings. The baseline stays where no setting is."""
        self._folds, self._baseline, self._eligible = folds, baseline, eligible
        self._distances, self._baseline_eligible = distances, baseline_eligible
        self._leaders = [(0.0 if baseline_eligible else -np.inf, 0.0, -BASELINE)] * (ALL + 1)
        self._trained = np.zeros((ALL, len(distances)), dtype=np.float32)
        self.gains = np.zeros(len(distances))
        """Each setting's mean gain on all queries."""
        self.winners = Winners(np.full(ALL + 1, BASELINE), np.tile(baseline, (ALL + 1, 1)))

    def take(self, chunk: Chunk) -> None:
        for start in range(0, len(chunk.rows), _COLUMNS_AT_ONCE):
            part = slice(start, start + _COLUMNS_AT_ONCE)
            self._take(Chunk(chunk.rows[part], chunk.values[:, part]))

    def _take(self, chunk: Chunk) -> None:
        rows = chunk.rows
        mean, penalised = gains_of(chunk.values, self._baseline, self._folds)
        self.gains[rows], self._trained[:, rows] = mean[ALL], mean[:ALL]
        if self._eligible is not None:
            penalised[~self._eligible[:, rows]] = -np.inf
        for kept, top in enumerate(penalised.max(axis=1, initial=-np.inf).tolist()):
            if top >= self._leaders[kept][0]:
                tied = np.flatnonzero(penalised[kept] == top)
                at = tied[np.lexsort((rows[tied], self._distances[rows[tied]]))[0]]
                contender = (top, -float(self._distances[rows[at]]), -int(rows[at]))
                if contender > self._leaders[kept]:
                    self._leaders[kept] = contender
                    self.winners.rows[kept] = rows[at]
                    self.winners.values[kept] = chunk.values[:, at]

    def finalists(self) -> NDArray[np.bool_]:
        """Training sets by settings: each set's winner, and its highest mean."""
        marked = np.zeros((ALL + 1, len(self.gains)), dtype=bool)
        for kept, means in enumerate([*self._trained, self.gains]):
            if (winner := self.winners.rows[kept]) != BASELINE:
                allowed = True if self._eligible is None else self._eligible[kept]
                marked[kept, [winner, np.where(allowed, means, -np.inf).argmax()]] = True
        return marked

    def among_finalists(self, rows: Rows, values: NDArray[np.float32]) -> "Selection":
        """The same rule on better values for these rows, with each set held to its finalists."""
        again = Selection(
            self._folds, self._baseline, self._distances, self.finalists(), self._baseline_eligible
        )
        again.gains, again._trained = self.gains, self._trained
        again.take(Chunk(rows, values))
        return again

    def plausible(self) -> NDArray[np.bool_]:
        """The settings within two standard errors of the highest mean, query by query.

        The table is gone by now, so the error of each difference is the jackknife's over the folds.
        """
        best = int(self.gains.argmax())
        behind = (self.gains - self.gains[best]).astype(np.float32)
        squares = np.zeros_like(behind)
        for trained in self._trained:
            squares += np.square(trained - trained[best] - behind)
        near: NDArray[np.bool_] = -behind <= 2 * np.sqrt(squares * ((FOLDS - 1) / ALL))
        return near


def distances_from(
    baseline: Setting, settings: Settings, names: tuple[str, ...]
) -> NDArray[np.float64]:
    """The number of knobs that each setting changes, plus a fraction for how far they move."""
    distances = np.zeros(len(settings))
    for name in names:
        column, today = settings.columns[name], baseline[name]
        distances += column != today
        if column.dtype != object and not isinstance(today, str):
            moved = np.abs(np.minimum(column, _FAR) - min(today, _FAR))
            distances += moved / (len(names) * (moved.max() or 1.0) * 2)
    return distances
