"""What a leaf can score between two corners of the settings, worked out once for all queries."""

from functools import cache
from itertools import product

import numpy as np

from ranktune.scoring.evidence import Evidence
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.tree import Leaf
from ranktune.scoring.values import Columns, Value, resolve
from ranktune.tuning.kernel.program import PREPARED, prepared_numbers


class LeafRanges:
    def __init__(self, evidence: Evidence, corners: Columns) -> None:
        self._evidence, self._corners = evidence, corners
        self._ends = cache(self._ends_of)
        self.numbers = cache(self._numbers)
        self.ceiling = cache(self._ceiling)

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

    def _ceiling(self, leaf: Leaf, levelled: bool) -> float:
        postings, boost = self._evidence[leaf.key], np.float32(self.greatest(leaf.boost))
        corners = np.array(list(product(*map(self._ends, leaf.parameters))), dtype=np.float32)
        by_shard = np.array(self.numbers(leaf, levelled))
        edges = postings.docs.searchsorted(self._evidence.source.shard_starts)
        freq, length, tops = postings.freq, postings.length, [0.0]
        if leaf.similarity.orderly:
            # Kinds usually ascend, so this leaves the shortest of each frequency.
            outdone = np.append(False, (freq[1:] <= freq[:-1]) & (length[1:] >= length[:-1]))
            freq, length = freq[~outdone], length[~outdone]
        for numbers in by_shard[np.diff(edges) > 0]:
            with np.errstate(all="ignore"):
                scores = leaf.similarity.score(
                    numbers, tuple(corners.T[:, :, None]), boost, freq, length
                )
            tops.append(np.max(scores) + numbers[PREPARED])
        return float(np.nan_to_num(np.max(tops), nan=np.inf))


@cache
def _for_bounds(similarity: Similarity, levelled: bool) -> Similarity:
    return (similarity.levelled() if levelled else None) or similarity
