"""Terms that the engine makes out of other terms: synonyms, blends and combined fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ranktune.index.keys import Derived, Key, Lengths, Phrase, Term
from ranktune.index.lengths import stored_length
from ranktune.index.postings import Ordinals, Postings, ShardStatistics, TermStatistics


@dataclass(frozen=True)
class Synonyms(Derived):
    """Terms at one position: their frequencies add up, and the commonest gives the idf."""

    field: str
    terms: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.field}:({' | '.join(self.terms)})"

    def inputs(self) -> Sequence[Key]:
        return [Term(self.field, term) for term in self.terms]

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        statistics = tuple(
            (
                max(terms, key=lambda term: term.doc_freq)._replace(
                    total_freq=sum(term.total_freq for term in terms)
                ),
            )
            for terms in _by_shard(inputs)
        )
        return _pooled(inputs, statistics)


@dataclass(frozen=True)
class SynonymPhrase(Derived):
    """A phrase with several wordings, of which no two can match at one place."""

    wordings: tuple[Phrase, ...]
    terms: tuple[str, ...]
    """Those whose idf adds up."""

    def __str__(self) -> str:
        spelled = " | ".join(f'"{" ".join(wording.terms)}"' for wording in self.wordings)
        return f"{self.wordings[0].field}:({spelled})"

    def inputs(self) -> Sequence[Key]:
        return self.wordings

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        texts = [text for wording in self.wordings for text in wording.terms]
        statistics = []
        for shard in zip(*(postings.statistics for postings in inputs), strict=True):
            known = dict(zip(texts, chain(*shard), strict=True))
            terms = [known[text] for text in self.terms]
            statistics.append(tuple(term for term in terms if term.doc_freq) or tuple(terms))
        return _pooled(inputs, tuple(statistics))


@dataclass(frozen=True)
class PhraseTerm(Derived):
    """A phrase with the statistics of one of its terms, for similarities that score each."""

    phrase: Phrase
    index: int

    def __str__(self) -> str:
        words = " ".join(self.phrase.terms)
        return f'{self.phrase.field}:{self.phrase.terms[self.index]} in "{words}"'

    def inputs(self) -> Sequence[Key]:
        return [self.phrase]

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        statistics = tuple((shard[self.index],) for shard in inputs[0].statistics)
        return replace(inputs[0], statistics=statistics)


@dataclass(frozen=True)
class Blended(Derived):
    """One term of a `cross_fields` token, with a document frequency shared with the rest."""

    terms: tuple[Term, ...]
    index: int
    shard_sizes: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.terms[self.index].field}:{self.terms[self.index].text}, blended"

    def inputs(self) -> Sequence[Key]:
        return self.terms

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        own = inputs[self.index]
        local = [getattr(each.statistics, "local", each.statistics) for each in inputs]
        blended = [
            _blend([shards[shard][0] for shards in local], self.index, size)
            for shard, size in enumerate(self.shard_sizes)
        ]
        if hasattr(own.statistics, "local"):
            # Under DFS each shard blends on its own, and the engine adds up what they report.
            summed = own.statistics[0][0]._replace(
                doc_freq=sum(term.doc_freq for term in blended),
                total_freq=sum(term.total_freq for term in blended),
            )
            blended = [summed] * len(blended)
        return replace(own, statistics=tuple((term,) for term in blended))


def _blend(terms: Sequence[TermStatistics], index: int, max_doc: int) -> TermStatistics:
    own, present = terms[index], [term for term in terms if term.doc_freq]
    if not own.doc_freq:
        return own
    least_total = min(term.total_length for term in present)
    cap = min(max_doc, least_total)
    levels = sorted({term.doc_freq for term in present}, reverse=True)

    def doc_freq(term: TermStatistics) -> int:
        # Each rarer field gets one more, so that the field where the term is usual wins a tie.
        return min(min(cap, levels[0]) + levels.index(term.doc_freq), term.doc_count, cap)

    total_freq = sum(max(term.total_freq, doc_freq(term)) for term in present)
    return own._replace(doc_freq=doc_freq(own), total_freq=min(total_freq, least_total))


@dataclass(frozen=True)
class Combined(Derived):
    """A term in the one field that `combined_fields` makes of several: BM25F."""

    text: str
    fields: tuple[str, ...]
    """In name order."""
    weights: tuple[float, ...]

    def __str__(self) -> str:
        weighted = zip(self.fields, self.weights, strict=True)
        return f"({' + '.join(f'{field}^{weight:g}' for field, weight in weighted)}):{self.text}"

    def inputs(self) -> Sequence[Key]:
        return [*(Term(field, self.text) for field in self.fields), *map(Lengths, self.fields)]

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        terms, lengths = inputs[: len(self.fields)], inputs[len(self.fields) :]
        docs = _union(terms)
        freq, length = np.zeros((2, len(docs)), dtype=np.float32)
        for weight, term, field in zip(map(np.float32, self.weights), terms, lengths, strict=True):
            freq[docs.searchsorted(term.docs)] += weight * np.float32(term.freq[term.kinds])
            if len(field):
                at = np.minimum(field.docs.searchsorted(docs), len(field) - 1)
                held = field.docs[at] == docs
                length[held] += weight * np.float32(field.length[field.kinds[at[held]]])
        rounded = np.floor(length.astype(np.float64) + 0.5).astype(np.int64)
        statistics = tuple((self._statistics(shard),) for shard in _by_shard(terms))
        return Postings.of(docs, freq, stored_length(rounded), statistics)

    def _statistics(self, terms: Sequence[TermStatistics]) -> TermStatistics:
        total_length = total_freq = 0
        for weight, term in zip(self.weights, terms, strict=True):
            total_length = int(total_length + weight * term.total_length)
            total_freq = int(total_freq + weight * term.total_freq)
        doc_count = max(term.doc_count for term in terms)
        doc_freq = max(term.doc_freq for term in terms)
        return TermStatistics(doc_count, total_length, doc_freq, max(total_freq, 1))


def _pooled(inputs: Sequence[Postings], statistics: tuple[ShardStatistics, ...]) -> Postings:
    """Postings of one field as one, with their frequencies added."""
    docs = _union(inputs)
    freq, length = np.zeros(len(docs)), np.zeros(len(docs))
    for postings in inputs:
        at = docs.searchsorted(postings.docs)
        freq[at] += postings.freq[postings.kinds]
        length[at] = postings.length[postings.kinds]
    return Postings.of(docs, freq, length, statistics)


def _union(inputs: Sequence[Postings]) -> Ordinals:
    return np.unique(np.concatenate([postings.docs for postings in inputs]))


def _by_shard(inputs: Sequence[Postings]) -> list[list[TermStatistics]]:
    shards = zip(*(postings.statistics for postings in inputs), strict=True)
    return [[statistics[0] for statistics in shard] for shard in shards]
