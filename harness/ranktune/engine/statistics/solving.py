"""Frequencies and lengths, worked back from float32 BM25 scores and checked by scoring again."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ranktune.index.lengths import decode_length
from ranktune.scoring.bm25 import BM25

Floats = NDArray[np.float32]
UNKNOWN = -1
LENGTHS = decode_length(np.arange(256)).astype(np.float32)

_ROUNDING = 3e-7
"""A score is within this share of the term's weight of its exact value."""
_TABLE_FREQ = 400
_TRUSTED_FREQ = 16
"""Few pairs have so low a frequency, so a pair beyond the table all but never passes for one."""
_MOST_CANDIDATES = 8


@dataclass(frozen=True)
class Formula:
    """BM25 as one shard scores one field."""

    k1: float
    b: float
    legacy: bool
    avgdl: float
    longest: int
    """No document is longer than this."""

    def lengths(self, idf: Floats, scores: Floats) -> NDArray[np.int16]:
        """Each score's length byte, or UNKNOWN unless just one frequency and length give it."""
        ratios, freqs, codes = _pairs(self)
        weight, rest = self._split(idf, scores)
        slack = weight * _ROUNDING
        low = ratios.searchsorted(weight / (rest + slack) - 1)
        high = ratios.searchsorted(weight / np.maximum(rest - slack, 1e-30) - 1, side="right")
        counts = np.where(high - low > _MOST_CANDIDATES, 0, high - low)
        owner = np.repeat(np.arange(len(scores)), counts)
        pair = np.arange(len(owner)) + np.repeat(low - (np.cumsum(counts) - counts), counts)
        fits = self._score(idf[owner], freqs[pair], LENGTHS[codes[pair]]) == scores[owner]
        owner, pair = owner[fits], pair[fits]
        sure = (np.bincount(owner, minlength=len(scores))[owner] == 1) & (
            freqs[pair] <= _TRUSTED_FREQ
        )
        solved = np.full(len(scores), UNKNOWN, dtype=np.int16)
        solved[owner[sure]] = codes[pair[sure]]
        return solved

    def frequencies(self, idf: Floats, scores: Floats, codes: NDArray[np.int16]) -> Floats:
        """Each score's frequency at that length, or UNKNOWN unless just one gives it."""
        weight = idf * self._factor
        norm = self._norms().astype(np.float32).take(codes)
        with np.errstate(all="ignore"):
            share = (weight - scores) / weight
            freq = np.rint(scores / weight / share * norm)
            # Near saturation, the next frequency may round to the same score.
            distinct = share * share > norm * np.float32(4 * _ROUNDING)
            fits = self._score(idf, freq, LENGTHS.take(codes)) == scores
        return np.where(fits & distinct, freq, np.float32(UNKNOWN))

    @property
    def _factor(self) -> np.float32:
        return np.float32(1) + np.float32(self.legacy) * np.float32(self.k1)

    def _norms(self) -> NDArray[np.float64]:
        """What a frequency is divided by, for each length byte."""
        k1, b, avgdl = map(np.float32, (self.k1, self.b, self.avgdl))
        return np.asarray(k1 * ((1 - b) + b * LENGTHS / avgdl), dtype=np.float64)

    def _split(self, idf: Floats, scores: Floats) -> tuple[Any, Any]:
        weight = (idf * self._factor).astype(np.float64)
        return weight, weight - scores

    def _score(self, idf: Floats, freq: Any, length: Floats) -> Any:
        parameters = np.float32(self.k1), np.float32(self.b)
        return BM25.score((idf, self.avgdl, self.legacy), parameters, np.float32(1), freq, length)


def saturated_frequencies(scores: Floats) -> Floats:
    """From the scores of an `intervals` query, freq / (freq + 1) whatever the similarity."""
    with np.errstate(all="ignore"):
        freq = np.rint(scores / (1 - scores.astype(np.float64)))
    return np.where((freq >= 1) & (freq <= 1000), freq, UNKNOWN).astype(np.float32)


@lru_cache(maxsize=16)
def _pairs(formula: Formula) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.intp]]:
    """The likely pairs of frequency and length byte, by the ratio that decides their score."""
    freqs = np.arange(_TABLE_FREQ + 1)[:, None]
    # Stacked tokens can make a frequency exceed the length.
    likely = (freqs > 0) & (freqs <= 4 * LENGTHS + 16) & (LENGTHS > 0)
    freq, code = np.nonzero(likely & (formula.longest >= LENGTHS))
    with np.errstate(all="ignore"):
        ratios = freq / formula._norms()[code]
    order = np.argsort(ratios)
    return ratios[order], freq[order], code[order]
