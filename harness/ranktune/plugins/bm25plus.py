"""BM25+ (Lv and Zhai, 2011): a match is worth at least `delta` idfs, however long the document."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ranktune.index.postings import ShardStatistics
from ranktune.scoring.scripted import ScriptedSimilarity
from ranktune.scoring.similarity import Number, Range


@dataclass(frozen=True)
class BM25Plus(ScriptedSimilarity):
    parameters = (
        Range("k1", 1.2, sweep="0.2:3:0.2"),
        Range("b", 0.75, high=1.0, sweep="0:1:0.1"),
        Range("delta", 1.0, sweep="0:1.5:0.25"),
    )
    monotone = True
    orderly = True
    painless = """
        double idf = Math.log((field.docCount + 1.0) / term.docFreq);
        double avgdl = (double) field.sumTotalTermFreq / field.docCount;
        double norm = k1 * (1 - b + b * doc.length / avgdl);
        return query.boost * idf * ((k1 + 1) * doc.freq / (norm + doc.freq) + delta);
    """

    def prepare(self, statistics: ShardStatistics) -> tuple[float, ...]:
        [term] = statistics
        idf = math.log((term.doc_count + 1) / max(term.doc_freq, 1))
        return idf, term.total_length / max(term.doc_count, 1)

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        idf, avgdl = prepared[0], prepared[1]
        k1, b = np.float64(parameters[0]), np.float64(parameters[1])
        norm = k1 * (1 - b + b * length / avgdl)
        return np.float32(boost * idf * ((k1 + 1) * freq / (norm + freq) + parameters[2]))
