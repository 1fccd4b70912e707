"""A term's weight in a document: tf * idf, over a divisor that depends on the whole text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ranktune.index.embedded import Computed, EmbeddedIndex
from ranktune.index.inverted import InvertedField
from ranktune.index.postings import Postings, ShardStatistics, TermStatistics
from ranktune.scoring.similarity import Number, Similarity


@dataclass(frozen=True)
class Weighting(Similarity):
    """N counts every document, with text or without."""

    idf: Callable[[int, Any], Any]
    """From N and df."""
    divisor: Literal["vector length", "largest tf"] | None = None

    monotone = True
    pools_phrases = True

    @property
    def length_name(self) -> str:
        """What `explain` calls the divisor, which stands where other models have a length."""
        return self.divisor or "divisor"

    def prepare(self, statistics: ShardStatistics) -> tuple[float, ...]:
        [term] = statistics
        return (float(self.idf(term.doc_count, term.doc_freq)) if term.doc_freq else 0.0,)

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        return boost * prepared[0] * freq / length

    def describe(self, statistics: ShardStatistics) -> dict[str, float]:
        return {**super().describe(statistics), "idf": self.prepare(statistics)[0]}

    def idfs(self, field: InvertedField, terms: Iterable[str]) -> dict[str, float]:
        """For those of the terms that the field has."""
        known = [term for term in terms if term in field.numbers]
        doc_freqs = field.doc_freqs[[field.numbers[term] for term in known]]
        return dict(zip(known, self.idf(len(field.lengths), doc_freqs).tolist(), strict=True))

    def of_matrix(self, field: InvertedField) -> NDArray[np.float64]:
        """The weight of each entry of the field's document-term matrix."""
        terms, docs, freq = field.matrix
        idf = self.idf(len(field.lengths), field.doc_freqs)[terms]
        return np.asarray(self.score((idf,), (), 1.0, freq, _divisors(self, field)[docs]))


@lru_cache(maxsize=8)
def _divisors(weighting: Weighting, field: InvertedField) -> NDArray[np.float64]:
    divisors = np.zeros(len(field.lengths))
    _, docs, freq = field.matrix
    if weighting.divisor == "largest tf":
        np.maximum.at(divisors, docs, freq.astype(np.float64))
    elif weighting.divisor == "vector length":
        squares = Weighting(weighting.idf).of_matrix(field) ** 2
        divisors = np.sqrt(np.bincount(docs, squares, minlength=len(divisors)))
    return np.where(divisors > 0, divisors, 1.0)


def _natural(count: int, doc_freq: Any) -> Any:
    return np.log(count / doc_freq)


def _decimal(count: int, doc_freq: Any) -> Any:
    return np.log10(count / doc_freq)


def _smoothed(count: int, doc_freq: Any) -> Any:
    return np.log((1 + count) / (1 + doc_freq)) + 1


def _share_of_greatest(count: int, doc_freq: Any) -> Any:
    return _natural(count, doc_freq) / np.log(max(count, 2))


COSINE = Weighting(_decimal, "vector length")
SAVOY = Weighting(_share_of_greatest, "largest tf")
WEIGHTINGS = {
    "tfidf": Weighting(_natural),
    "tfidf-log10": Weighting(_decimal),
    "tfidf-cosine": COSINE,
    "tfidf-sklearn": Weighting(_smoothed, "vector length"),
    "tfidf-savoy": SAVOY,
}


@dataclass(frozen=True)
class Weighted(Computed):
    """A term or a phrase in several fields read as one text. Its `length` is the divisor."""

    fields: tuple[str, ...]
    weighting: Weighting
    terms: tuple[str, ...]
    positions: tuple[int, ...] = (0,)

    def compute(self, index: EmbeddedIndex) -> Postings:
        field = index.inverted(*self.fields)
        docs, freq = field.occurrences(self.terms, self.positions)
        statistics = TermStatistics(len(index), len(field.places), len(docs), int(freq.sum()))
        return Postings.of(docs, freq, _divisors(self.weighting, field)[docs], ((statistics,),))

    def __str__(self) -> str:
        text = " ".join(self.terms)
        return f"{'+'.join(self.fields)}:" + (f'"{text}"' if len(self.terms) > 1 else text)


@dataclass(frozen=True)
class BestWeight(Computed):
    """In each document, the greatest weight among the terms that an expression matches."""

    fields: tuple[str, ...]
    weighting: Weighting
    expression: str

    def compute(self, index: EmbeddedIndex) -> Postings:
        from ranktune.index.patterns import matching_terms

        field = index.inverted(*self.fields)
        chosen = matching_terms(field, self.expression)[field.matrix.terms]
        best = np.full(len(index), -1.0)
        np.maximum.at(best, field.matrix.docs[chosen], self.weighting.of_matrix(field)[chosen])
        docs = np.flatnonzero(best >= 0)
        return Postings.of(docs, best[docs])

    def __str__(self) -> str:
        return f"{'+'.join(self.fields)}:/{self.expression}/"
