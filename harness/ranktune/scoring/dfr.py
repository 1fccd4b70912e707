"""Divergence from randomness: a basic model, an after-effect and a length normalisation."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ranktune.index.postings import ShardStatistics, TermStatistics
from ranktune.scoring.similarity import Number, Range, Similarity

BASIC_MODELS = ("g", "if", "in", "ine")
AFTER_EFFECTS = ("b", "l")
_LN2 = math.log(2)
_C = Range("c", 1.0, sweep="0.25,0.5,0.75,1,1.5,2,3,4,6,8")


def _log2(value: float) -> float:
    return math.log(value) / _LN2


@dataclass(frozen=True)
class DFR(Similarity):
    """Every variant is `scale * (top - slope / (1 + tfn))`; subclasses differ in `tfn`."""

    basic_model: str = "in"
    after_effect: str = "b"

    normalization: ClassVar[str] = "no"
    monotone = True
    orderly = True

    def prepare(self, statistics: ShardStatistics) -> tuple[float, ...]:
        term = statistics[0]
        effect = (term.total_freq + 2) / (term.doc_freq + 1) if self.after_effect == "b" else 1.0
        if self.basic_model != "g":
            return self._information(term) * effect, 1.0, 1.0, self._reference(term)
        rate = (term.total_freq + 1) / (term.doc_count + term.total_freq + 1)
        top = _log2((1 + rate) / rate)
        return effect, top, top - _log2(rate + 1), self._reference(term)

    def _information(self, term: TermStatistics) -> float:
        count = max(term.doc_count, 1)
        if self.basic_model == "if":
            return _log2(1 + (count + 1) / (term.total_freq + 0.5))
        expected = count * (1 - math.pow((count - 1) / count, term.total_freq))
        return _log2(
            (count + 1) / ((term.doc_freq if self.basic_model == "in" else expected) + 0.5)
        )

    def _reference(self, term: TermStatistics) -> float:
        """What the normalisation holds a document against: the mean length."""
        return term.total_length / max(term.doc_count, 1)

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        return np.float32(boost * (prepared[0] * (prepared[1] - prepared[2] / (1 + freq))))

    def engine_form(self, values: tuple[float, ...]) -> dict[str, Any]:
        form = {"basic_model": self.basic_model, "after_effect": self.after_effect}
        prefix = f"normalization.{self.normalization}."
        own = {prefix + each.name: v for each, v in zip(self.parameters, values, strict=True)}
        return {"type": "DFR", **form, "normalization": self.normalization, **own}


@dataclass(frozen=True)
class DFRH1(DFR):
    normalization = "h1"
    parameters = (_C,)

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        tfn = freq * parameters[0] * (prepared[3] / length)
        return np.float32(boost * (prepared[0] * (prepared[1] - prepared[2] / (1 + tfn))))


@dataclass(frozen=True)
class DFRH2(DFR):
    normalization = "h2"
    parameters = (_C,)

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        tfn = freq * (np.log(1 + parameters[0] * prepared[3] / length) / _LN2)
        return np.float32(boost * (prepared[0] * (prepared[1] - prepared[2] / (1 + tfn))))


@dataclass(frozen=True)
class DFRH3(DFR):
    normalization = "h3"
    parameters = (Range("c", 800.0, sweep="50,100,200,400,800,1600,3200"),)
    monotone = False

    def _reference(self, term: TermStatistics) -> float:
        """The term's share of the field, which the engine works out in float32."""
        one = np.float32(1)
        return float((np.float32(term.total_freq) + one) / (np.float32(term.total_length) + one))

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        mu = parameters[0]
        tfn = (freq + mu * np.float32(prepared[3])) / (length + mu) * mu
        return np.float32(boost * (prepared[0] * (prepared[1] - prepared[2] / (1 + tfn))))


@dataclass(frozen=True)
class DFRZ(DFR):
    normalization = "z"
    parameters = (Range("z", 0.3, low=0.001, high=0.499, sweep="0.05:0.45:0.05"),)

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        tfn = freq * np.power(prepared[3] / length, np.float64(parameters[0]))
        return np.float32(boost * (prepared[0] * (prepared[1] - prepared[2] / (1 + tfn))))


NORMALIZATIONS = {kind.normalization: kind for kind in (DFR, DFRH1, DFRH2, DFRH3, DFRZ)}
