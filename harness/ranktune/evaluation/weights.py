"""The one form that every measure takes, so that run files and the sweep kernel share its logic."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Weights(NamedTuple):
    """One query's measure, as a sum over its judged documents that were retrieved:

        gain[doc] * discount[rank of doc] * damping(sum of mark[other] for judged others above doc)

    Ranks count from 0, and those past the end of `discount` add nothing. `damping(x)` is
    `exp(-x)` when `cascade` is set, and otherwise `table[int(x)]`.
    """

    gain: NDArray[np.float64]
    discount: NDArray[np.float64]
    mark: NDArray[np.float64] | None = None
    """None where the documents above make no difference, as in nDCG and precision."""
    table: NDArray[np.float64] | None = None
    cascade: bool = False
