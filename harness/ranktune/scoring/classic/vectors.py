"""The vector models: a query and a document are each one bag of words."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ranktune.collection.types import Query
from ranktune.index.embedded import EmbeddedIndex
from ranktune.index.source import Source
from ranktune.scoring.classic.base import WholeQuery, search_terms
from ranktune.scoring.classic.weights import Weighted, Weighting
from ranktune.scoring.combiners import SUM
from ranktune.scoring.settings import Case
from ranktune.scoring.tree import Branch, Leaf, Plan


@dataclass(frozen=True)
class VectorRanking(WholeQuery):
    weighting: Weighting

    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]:
        index = self.embedded(source)
        return [self.plan(query, Branch(SUM, self._leaves(query.text, index))) for query in queries]

    def _leaves(self, text: str, index: EmbeddedIndex) -> tuple[Leaf, ...]:
        weights: dict[str, float] = dict(Counter(search_terms(index, self.fields[0], text)))
        if self.weighting.divisor == "vector length":
            weights = unit(weights, self.weighting.idfs(index.inverted(*self.fields), weights))
        return tuple(
            Leaf(
                Weighted(self.fields, self.weighting, (term,)), self.weighting, boost=float(weight)
            )
            for term, weight in weights.items()
        )


def unit(counts: dict[str, float], idfs: dict[str, float]) -> dict[str, float]:
    """The tf * idf vector, at length 1. A term with no idf is in no document, and is left out."""
    weights = {term: count * idfs[term] for term, count in counts.items() if term in idfs}
    length = math.hypot(*weights.values()) or 1.0
    return {term: weight / length for term, weight in weights.items()}
