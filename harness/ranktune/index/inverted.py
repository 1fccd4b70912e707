"""A positional inverted index of one field.

The documents' positions are laid end to end, so one number, a *place*, says both which document
and where in it. A term's postings are then one ascending run of places, the whole index is one
sort, and a phrase is an intersection.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.errors import InputError
from ranktune.index.lengths import stored_length
from ranktune.index.postings import Ordinals, TermStatistics
from ranktune.index.source import Token

Integers = NDArray[np.int64]
_PLACE_BITS = 32


class Matrix(NamedTuple):
    """The entries of the document-term matrix, by term and then by document."""

    terms: Integers
    docs: Ordinals
    freq: Integers


def pack(terms: Integers, places: Integers) -> Integers:
    """Occurrences as numbers that sort by term, then by place."""
    return terms << _PLACE_BITS | places


@dataclass(frozen=True, eq=False)
class InvertedField:
    terms: list[str]
    term_starts: Integers
    """Term `t` occurs at `places[term_starts[t] : term_starts[t + 1]]`."""
    places: NDArray[np.uint32]
    doc_starts: Integers
    """Each document's first place, then one past the last."""
    lengths: Integers
    """Exact, and 0 for a document without the field."""

    @classmethod
    def from_packed(
        cls, terms: list[str], packed: Integers, doc_starts: Integers, lengths: Integers
    ) -> "InvertedField":
        """From the result of `pack`, which is sorted in place."""
        if doc_starts[-1] >> _PLACE_BITS:
            raise InputError("A field has over 4 billion positions. Index it on an engine.")
        packed.sort()
        term_starts = packed.searchsorted(np.arange(len(terms) + 1) << _PLACE_BITS)
        return cls(terms, term_starts, packed.astype(np.uint32), doc_starts, lengths)

    @classmethod
    def from_tokens(
        cls,
        documents: Iterable[Sequence[Token]],
        frequencies: bool = True,
        discount_overlaps: bool = True,
    ) -> "InvertedField":
        """From tokens that something else has made, such as an engine's analyser."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        terms: list[int] = []
        places: list[int] = []
        starts, lengths = [0], []
        for tokens in documents:
            positions = [token.position for token in tokens]
            terms += [numbers[token.text] for token in tokens]
            places += [starts[-1] + position for position in positions]
            starts.append(starts[-1] + max(positions, default=-1) + 1)
            lengths.append(len(set(positions)) if discount_overlaps else len(positions))
        packed = pack(np.array(terms, dtype=np.int64), np.array(places, dtype=np.int64))
        field = cls.from_packed(
            list(numbers), packed, np.array(starts), np.array(lengths, dtype=np.int64)
        )
        return field if frequencies else field.without_frequencies()

    def without_frequencies(self) -> "InvertedField":
        """The field under `index_options: docs`: each term once in each of its documents."""
        terms, docs, _ = self.matrix
        lengths = np.bincount(docs, minlength=len(self.lengths))
        packed = pack(terms, docs.astype(np.int64))
        return self.from_packed(self.terms, packed, np.arange(len(lengths) + 1), lengths)

    def occurrences(
        self, terms: Sequence[str], positions: Sequence[int] = (0,)
    ) -> tuple[Ordinals, Integers]:
        """The documents with one term, or with several at these positions, and how often."""
        one = len(terms) == 1
        docs = self._docs_at(self._places_of(terms[0]) if one else self._phrase(terms, positions))
        firsts, freq = _runs(docs)
        return docs[firsts], freq

    def statistics(self, term: str, doc_freq: int | None = None) -> TermStatistics:
        """`doc_freq` spares a count, for a caller who has the term's documents already."""
        if doc_freq is None:
            doc_freq = len(self.occurrences([term])[0])
        return TermStatistics(
            self.doc_count, len(self.places), doc_freq, len(self._places_of(term))
        )

    @cached_property
    def doc_count(self) -> int:
        return int(np.count_nonzero(self.lengths))

    @cached_property
    def stored_lengths(self) -> Integers:
        return stored_length(self.lengths)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.terms, count()))

    @cached_property
    def matrix(self) -> Matrix:
        terms = np.repeat(np.arange(len(self.terms)), np.diff(self.term_starts))
        docs = self._docs_at(self.places)
        firsts, freq = _runs(pack(terms, docs.astype(np.int64)))
        return Matrix(terms[firsts], docs[firsts], freq)

    @cached_property
    def doc_freqs(self) -> Integers:
        return np.bincount(self.matrix.terms, minlength=len(self.terms))

    def _phrase(self, terms: Sequence[str], positions: Sequence[int]) -> Integers:
        """Where it starts. The rarest term gives the candidates, and the others strike them off."""
        first = min(positions)
        wanted = zip(map(self._places_of, terms), (at - first for at in positions), strict=True)
        (rarest, offset), *others = sorted(wanted, key=lambda pair: len(pair[0]))
        starts: Integers = rarest[rarest >= offset].astype(np.int64) - offset
        for places, offset in others:
            sought = (starts + offset).astype(places.dtype)
            starts = starts[places.take(places.searchsorted(sought), mode="clip") == sought]
        ends = starts + (max(positions) - first)
        return starts.compress(self._docs_at(starts) == self._docs_at(ends))

    def _places_of(self, term: str) -> NDArray[np.uint32]:
        number = self.numbers.get(term)
        if number is None:
            return self.places[:0]
        return self.places[self.term_starts[number] : self.term_starts[number + 1]]

    def _docs_at(self, places: NDArray[np.integer]) -> Ordinals:
        return (self.doc_starts.searchsorted(places, side="right") - 1).astype(np.int32)


def _runs(ascending: NDArray[np.integer]) -> tuple[Integers, Integers]:
    """Where each run of equal numbers starts, and its length."""
    edges = np.ones(len(ascending) + 1, dtype=bool)
    edges[1:-1] = ascending[1:] != ascending[:-1]
    at = edges.nonzero()[0]
    return at[:-1], at[1:] - at[:-1]
