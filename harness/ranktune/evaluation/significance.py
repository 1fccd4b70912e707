"""Whether a difference between two rankings would hold on other queries."""

from typing import Literal, NamedTuple

import numpy as np

from ranktune.evaluation.formulas import Floats

Direction = Literal["better", "worse", "same"]
NEGLIGIBLE = 1e-9
"""A smaller difference is rounding."""
FEWEST_MOVED = 6
"""Five queries all move the same way by chance more often than one time in twenty."""


class Paired(NamedTuple):
    gain: float
    ci: tuple[float, float]
    """The 95% interval."""
    p_value: float
    wins: int
    losses: int
    ties: int

    @property
    def direction(self) -> Direction:
        """`same` means only that the queries show no difference."""
        if self.wins + self.losses < FEWEST_MOVED or self.ci[0] <= 0 <= self.ci[1]:
            return "same"
        return "better" if self.gain > 0 else "worse"


def t_test(gain: float, error: float, freedom: float) -> tuple[float, float]:
    """Half the width of the 95% interval, and the two-sided p-value."""
    from scipy.special import stdtr, stdtrit

    if error == 0:
        return 0.0, float(gain == 0)
    reach = float(stdtrit(freedom, 0.975)) * error
    return reach, 2.0 * float(stdtr(freedom, -abs(gain) / error))


def paired_test(differences: Floats, weights: Floats) -> Paired:
    """Student's two-sided paired test. Uneven weights leave fewer queries' worth of evidence."""
    differences = np.where(np.abs(differences) > NEGLIGIBLE, differences, 0.0)
    counts = (
        int((differences > 0).sum()),
        int((differences < 0).sum()),
        int((differences == 0).sum()),
    )
    shares = weights / weights.sum()
    gain = float(shares @ differences)
    freedom = 1.0 / float(shares @ shares) - 1.0
    if freedom < NEGLIGIBLE:
        return Paired(gain, (-1.0, 1.0), 1.0, *counts)
    error = float(np.linalg.norm(shares * (differences - gain)) * np.sqrt(1.0 + 1.0 / freedom))
    # A query with much of the traffic pulls the mean to itself, and so hides its own deviation.
    error = max(error, float(differences.std(ddof=1) * np.linalg.norm(shares)))
    reach, p_value = t_test(gain, error, freedom)
    return Paired(gain, (max(gain - reach, -1.0), min(gain + reach, 1.0)), p_value, *counts)
