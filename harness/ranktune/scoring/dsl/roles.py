"""The kinds of value that a search body offers for tuning: their limits and default sweeps."""

import math
from dataclasses import dataclass

from ranktune.scoring.similarity import Range


@dataclass(frozen=True)
class Role:
    numeric: bool = True
    low: float = 0.0
    high: float = math.inf
    values: tuple[float, ...] = ()
    """The default sweep."""
    relative: bool = False
    """The default sweep multiplies today's value, whose scale is the user's own."""

    def range(self, name: str, today: float, swept: bool) -> Range:
        scale = today if self.relative and today > 0 else 1.0
        values = {max(self.low, float(f"{value * scale:.4g}")) for value in self.values}
        listed = ",".join(f"{value:g}" for value in sorted(values | {today}))
        return Range(name, today, self.low, self.high, listed if swept and values else "")


BOOST = Role(values=(0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5), relative=True)
CLAUSE_BOOST = Role(values=(0, 0.25, 0.5, 1, 2, 4), relative=True)
WEIGHT = CLAUSE_BOOST
FIELD_WEIGHT = Role(low=1.0, values=(1, 2, 3, 5, 8))
FIELD_WEIGHT_OF_MANY = Role(low=1.0, values=(1, 3))
"""Each combination of `combined_fields` weights needs postings of its own, so they are kept few."""
TIE = Role(high=1.0, values=(0, 0.1, 0.3, 0.5, 0.7, 0.9))
DEMOTION = Role(high=1.0, values=(0.1, 0.25, 0.5, 0.75, 1))
MINIMUM_SHOULD_MATCH = Role(numeric=False)
OPERATOR = Role(numeric=False)
