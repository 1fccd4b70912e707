"""What the selection rule reads: each query's measure under each setting, a chunk at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ranktune.scoring.settings import Rows, Settings

if TYPE_CHECKING:
    from ranktune.evaluation.measures import Measure

Method = Literal["replay", "pooled", "engine"]


class Chunk(NamedTuple):
    rows: Rows
    values: NDArray[np.float32]
    """A row per query, in the collection's order, and a column for each of `rows`."""


class Evaluator(Protocol):
    @property
    def method(self) -> Method: ...

    @property
    def reason(self) -> str | None:
        """Why the method is not `replay`."""

    def chunks(self, settings: Settings, measure: "Measure") -> Iterator[Chunk]:
        """Each row once, in any order. A chunk is valid only until the next is asked for."""


def table(evaluator: Evaluator, settings: Settings, measure: "Measure") -> NDArray[np.float32]:
    """The whole table, queries by settings. For a few settings only."""
    chunks = [(rows, values.copy()) for rows, values in evaluator.chunks(settings, measure)]
    order = np.argsort(np.concatenate([rows for rows, _ in chunks]))
    return np.hstack([values for _, values in chunks])[:, order]
