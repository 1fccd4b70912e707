"""What a source knows about one thing that a query looks for."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ordinals = NDArray[np.int32]
"""Documents, numbered across the whole index in tie order: by shard, then by index order."""


class TermStatistics(NamedTuple):
    doc_count: int
    """N: the documents with at least one token in the field."""
    total_length: int
    """The field's sumTotalTermFreq."""
    doc_freq: int
    total_freq: int


ShardStatistics = tuple[TermStatistics, ...]
"""One entry for a term, one per position for a phrase, and none for a stored column."""


@dataclass(frozen=True, eq=False)
class Postings:
    """The matching documents, ascending, each with a frequency and a length.

    Few distinct pairs occur, so a document holds only its `kind`: an index into `freq` and
    `length`. That halves the memory, and a formula is worked out once a kind. A stored column
    keeps its value in `freq`.
    """

    docs: Ordinals
    kinds: NDArray[np.uint16] | NDArray[np.int32]
    freq: NDArray[np.float64]
    length: NDArray[np.float64]
    """The length that scoring uses: for an engine, after its one-byte encoding."""
    statistics: tuple[ShardStatistics, ...] = ()
    """By shard. Empty for a stored column."""

    @classmethod
    def of(
        cls,
        docs: ArrayLike,
        freq: ArrayLike = 1.0,
        length: ArrayLike = 1.0,
        statistics: tuple[ShardStatistics, ...] = (),
    ) -> "Postings":
        """From one frequency and length a document, or one for all."""
        ordinals = np.asarray(docs, dtype=np.int32)
        pairs = np.empty(len(ordinals), dtype=np.complex128)
        pairs.real, pairs.imag = freq, length
        distinct, kinds = np.unique(pairs, return_inverse=True)
        narrow = kinds.astype(np.uint16) if len(distinct) < 2**16 else kinds.astype(np.int32)
        return cls(ordinals, narrow, distinct.real.copy(), distinct.imag.copy(), statistics)

    def of_shard(self, shard: int) -> ShardStatistics:
        return self.statistics[shard] if self.statistics else ()

    def __len__(self) -> int:
        return len(self.docs)
