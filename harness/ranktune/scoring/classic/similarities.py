"""The textbook formulas that score a term in one field, and so fit any query."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ranktune.index.postings import ShardStatistics
from ranktune.scoring import bm25
from ranktune.scoring.scripted import ScriptedSimilarity
from ranktune.scoring.similarity import Number, Similarity


@dataclass(frozen=True)
class TfIdf(ScriptedSimilarity):
    monotone = True
    painless = "return query.boost * Math.log((double) field.docCount / term.docFreq) * doc.freq;"
    logarithm = staticmethod(math.log)

    def prepare(self, statistics: ShardStatistics) -> tuple[float, ...]:
        [term] = statistics
        return (self.logarithm(term.doc_count / term.doc_freq) if term.doc_freq else 0.0,)

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        return np.float32(boost * prepared[0] * freq)

    def describe(self, statistics: ShardStatistics) -> dict[str, float]:
        return {**super().describe(statistics), "idf": self.prepare(statistics)[0]}


@dataclass(frozen=True)
class TfIdfLog10(TfIdf):
    painless = TfIdf.painless.replace("Math.log", "Math.log10")
    logarithm = staticmethod(math.log10)  # type: ignore[assignment]


@dataclass(frozen=True)
class ClassicBM25(Similarity):
    """BM25 as it is printed: in double, with the (k1 + 1) factor. It is given exact lengths."""

    parameters = (bm25.K1, bm25.B)
    monotone = True
    pools_phrases = True

    def prepare(self, statistics: ShardStatistics) -> tuple[float, ...]:
        avgdl = statistics[0].total_length / max(statistics[0].doc_count, 1)
        return sum(map(bm25.idf, statistics)), avgdl

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        k1, b = np.float64(parameters[0]), np.float64(parameters[1])
        saturation = freq * (k1 + 1) / (freq + k1 * (1 - b + b * length / prepared[1]))
        return np.float32(boost * prepared[0] * saturation)

    def describe(self, statistics: ShardStatistics) -> dict[str, float]:
        idf, avgdl = self.prepare(statistics)
        return {**super().describe(statistics), "idf": idf, "avgdl": avgdl}


CLASSIC: dict[str, Similarity] = {
    "tfidf": TfIdf(),
    "tfidf-log10": TfIdfLog10(),
    "bm25-classic": ClassicBM25(),
}
