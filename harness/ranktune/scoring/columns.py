"""Leaves that need no term statistics."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ranktune.scoring.similarity import Number, Similarity


@dataclass(frozen=True)
class Constant(Similarity):
    """Every match scores its boost."""

    monotone = True
    orderly = True

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        return boost


@dataclass(frozen=True)
class Column(Similarity):
    """A stored value, never negative, times its weight. It stays double, as functions do."""

    monotone = True
    orderly = True

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        return np.float64(boost) * freq
