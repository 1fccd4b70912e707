"""The base class of everything that turns a posting into a score."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from ranktune.errors import InputError
from ranktune.index.postings import ShardStatistics

Number = Any
"""A NumPy scalar in the kernel, and an array of them in the reference scorer."""


@dataclass(frozen=True)
class Range:
    """A similarity's parameter: its default, what is allowed, and what is worth sweeping."""

    name: str
    default: float
    low: float = 0.0
    high: float = math.inf
    sweep: str = ""
    """The default sweep, spelled as for `--sweep`."""

    def check(self, value: float, spelled: str | None = None) -> None:
        if not (self.low <= value <= self.high):
            limit = f"from {self.low:g} to {self.high:g}"
            allowed = f"{self.low:g} or more" if math.isinf(self.high) else limit
            raise InputError(f"{spelled or self.name} = {value:g} is out of range. Use {allowed}.")


@dataclass(frozen=True)
class Similarity(ABC):
    """A formula for one term in one document. Subclasses are frozen dataclasses.

    `score` is written once and runs in two ways: plainly on NumPy arrays, and compiled by numba on
    scalars. So it uses NumPy functions and no branches, and casts each literal that must stay
    float32, since numba widens where NumPy does not.
    """

    parameters: ClassVar[tuple[Range, ...]] = ()
    """At most three."""
    monotone: ClassVar[bool] = False
    """True if the score never falls as the boost grows, and moves one way along each parameter
    while all else is fixed. The sweep then has bounds, and skips documents that cannot rank."""
    orderly: ClassVar[bool] = False
    """True if the score never falls with `freq` and never rises with `length`, as Lucene asks."""
    pools_phrases: ClassVar[bool] = False
    """True if a phrase is one call with all its terms' statistics, not a sum over its terms."""

    def prepare(self, statistics: ShardStatistics) -> tuple[float, ...]:
        """At most four numbers that depend on neither the document nor the setting."""
        return ()

    @staticmethod
    @abstractmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        """`prepared[i]`, `freq` and `length` are float64; `parameters[i]` and `boost` are float32.

        Index the two tuples, which may be padded, rather than unpack them. Round the result to
        float32 wherever the engine does.
        """

    def levelled(self) -> "Similarity | None":
        """The same formula times (1 + its first parameter), if that moves less along it."""
        return None

    def rounding_error(self, prepared: Any, parameters: Any, boost: float) -> float:
        """For a formula that subtracts: the most that rounding moves a score, up to these values.

        Bounds already allow for an error in proportion to the score itself.
        """
        return 0.0

    def engine_form(self, values: tuple[float, ...]) -> dict[str, Any] | None:
        """The `index.similarity` definition for these parameter values, if there is one."""
        return None

    def describe(self, statistics: ShardStatistics) -> dict[str, float]:
        """The statistics that `explain` shows."""
        if len(statistics) != 1:
            return {}
        return {"n": statistics[0].doc_freq, "N": statistics[0].doc_count}
