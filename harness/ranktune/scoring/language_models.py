"""The engine's two language models, in double with one rounding a term."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ranktune.index.postings import ShardStatistics
from ranktune.scoring.similarity import Number, Range, Similarity


@dataclass(frozen=True)
class _LanguageModel(Similarity):
    def prepare(self, statistics: ShardStatistics) -> tuple[float, ...]:
        return ((statistics[0].total_freq + 1) / (statistics[0].total_length + 1),)

    def describe(self, statistics: ShardStatistics) -> dict[str, float]:
        return {"collection probability": self.prepare(statistics)[0]}


@dataclass(frozen=True)
class Dirichlet(_LanguageModel):
    parameters = (
        Range("mu", 2000.0, low=1e-6, sweep="10,25,50,100,200,300,500,750,1000,1500,2000,3000"),
    )
    # The score is ln((mu + freq/p) / (mu + dl)): above zero, it falls as mu grows.
    monotone = True
    orderly = True

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        mu = np.float64(parameters[0])
        gain = np.log(1 + freq / (mu * prepared[0])) + np.log(mu / (length + mu))
        return np.float32(np.fmax(boost * gain, 0.0))

    def engine_form(self, values: tuple[float, ...]) -> dict[str, Any]:
        return {"type": "LMDirichlet", "mu": values[0]}


@dataclass(frozen=True)
class JelinekMercer(_LanguageModel):
    parameters = (Range("lambda", 0.1, low=1e-6, high=1.0, sweep="0.05:0.95:0.05"),)
    monotone = True
    orderly = True

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        in_document = (np.float32(1) - parameters[0]) * freq / length
        return np.float32(boost * np.log(1 + in_document / (parameters[0] * prepared[0])))

    def engine_form(self, values: tuple[float, ...]) -> dict[str, Any]:
        return {"type": "LMJelinekMercer", "lambda": values[0]}
