"""What a leaf's bounds need between two corners of the settings, once for all queries."""

from functools import cache

import numpy as np

from ranktune.scoring.evidence import Evidence
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.tree import Leaf
from ranktune.scoring.values import Columns, Value, resolve
from ranktune.tuning.kernel.program import prepared_numbers


class LeafRanges:
    def __init__(self, evidence: Evidence, corners: Columns) -> None:
        self._evidence, self._corners = evidence, corners
        self._ends = cache(self._ends_of)
        self.numbers = cache(self._numbers)

    def greatest(self, value: Value) -> float:
        return self._ends(value)[1]

    def _ends_of(self, value: Value) -> list[float]:
        return list(np.broadcast_to(resolve(value, self._corners), 2).tolist())

    def _numbers(self, leaf: Leaf, levelled: bool) -> list[tuple[float, ...]]:
        """By shard: the prepared numbers for bounds, then the rounding error."""
        postings, similarity = self._evidence[leaf.key], _for_bounds(leaf.similarity, levelled)
        highs, boost = list(map(self.greatest, leaf.parameters)), self.greatest(leaf.boost)
        by_shard = prepared_numbers(similarity, postings, self._evidence.source.shard_starts)
        return [(*own, similarity.rounding_error(own, highs, boost)) for own in by_shard]


@cache
def _for_bounds(similarity: Similarity, levelled: bool) -> Similarity:
    return (similarity.levelled() if levelled else None) or similarity
