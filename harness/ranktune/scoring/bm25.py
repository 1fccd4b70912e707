"""The engine's BM25, to the bit."""

import math
from dataclasses import dataclass, replace
from typing import Any

from numpy import float32

from ranktune.index.postings import ShardStatistics, TermStatistics
from ranktune.scoring.similarity import Number, Range, Similarity

K1 = Range("k1", 1.2, sweep="0.2:3:0.2")
B = Range("b", 0.75, high=1.0, sweep="0:1:0.05")


def idf(term: TermStatistics) -> float:
    return math.log(1 + (term.doc_count - term.doc_freq + 0.5) / (term.doc_freq + 0.5))


@dataclass(frozen=True)
class BM25(Similarity):
    legacy: bool = False
    """Scores carry the (k1 + 1) factor, as in Elasticsearch and OpenSearch 2."""
    type_name: str = "BM25"
    """OpenSearch 3 calls the legacy form `LegacyBM25`."""

    parameters = (K1, B)
    monotone = True
    orderly = True
    pools_phrases = True

    def prepare(self, statistics: ShardStatistics) -> tuple[float, ...]:
        summed_idf = sum(float(float32(idf(term))) for term in statistics)
        avgdl = statistics[0].total_length / max(statistics[0].doc_count, 1)
        return float(float32(summed_idf)), float(float32(avgdl)), float(self.legacy)

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        one = float32(1)
        idf, avgdl, legacy = float32(prepared[0]), float32(prepared[1]), float32(prepared[2])
        k1, b = parameters[0], parameters[1]
        weight = boost * (one + legacy * k1) * idf
        inverse_norm = one / (k1 * ((one - b) + b * float32(length) / avgdl))
        return weight - weight / (one + float32(freq) * inverse_norm)

    def levelled(self) -> "BM25 | None":
        return None if self.legacy else replace(self, legacy=True)

    def rounding_error(self, prepared: Any, parameters: Any, boost: float) -> float:
        return float(2**-20 * boost * (1 + self.legacy * parameters[0]) * prepared[0])

    def engine_form(self, values: tuple[float, ...]) -> dict[str, Any]:
        return {"type": self.type_name, "k1": values[0], "b": values[1]}

    def describe(self, statistics: ShardStatistics) -> dict[str, float]:
        summed_idf, avgdl, _ = self.prepare(statistics)
        return {**super().describe(statistics), "idf": summed_idf, "avgdl": avgdl}
