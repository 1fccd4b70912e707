"""The embedded index: a `Source` in this process, made from an engine's create-index body."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from ranktune.analysis.filters import unsupported
from ranktune.collection.types import Corpus
from ranktune.errors import InputError
from ranktune.index.clauses import matching
from ranktune.index.keys import (
    Clause,
    Derived,
    EmbeddedOnly,
    Everything,
    Ids,
    Key,
    Lengths,
    Numbers,
    Order,
    Phrase,
    StoredKey,
    Term,
)
from ranktune.index.postings import Ordinals, Postings, TermStatistics
from ranktune.index.schema import Schema
from ranktune.index.source import Dialect, Token
from ranktune.index.store import Store
from ranktune.index.values import COLUMN_TYPES


class Computed(EmbeddedOnly, ABC):
    """A key that works its postings out from the embedded index. Subclasses are frozen."""

    @abstractmethod
    def compute(self, index: "EmbeddedIndex") -> Postings: ...


class EmbeddedIndex(Store):
    """One shard in corpus order, which scores as Elasticsearch 8 does."""

    dialect = Dialect("embedded", (1,), (9, 12))

    @property
    def shard_starts(self) -> Ordinals:
        return np.array([0, len(self)], dtype=np.int32)

    @property
    def shard_sizes(self) -> Sequence[int]:
        return [len(self)]

    def analyze(self, analyzer: str, texts: Sequence[str]) -> list[list[Token]]:
        return [list(map(Token._make, tokens)) for tokens in map(self.analyzer(analyzer), texts)]

    def postings(self, keys: Collection[StoredKey]) -> Mapping[StoredKey, Postings]:
        names = {key.field for key in keys if isinstance(key, Term | Phrase | Lengths)}
        self.invert([self.text_of(name) for name in names if self.field(name).type != "boolean"])
        return {key: self.answer(key) for key in keys}

    def answer(self, key: Key, exact_lengths: bool = False) -> Postings:
        match key:
            case Term(field, text) if self.field(field).type == "boolean":
                return self._flagged(field, text == "T")
            case Term(field, text):
                return self._occurrences(field, (text,), (0,), exact_lengths)
            case Phrase(field, terms, positions):
                return self._occurrences(field, terms, positions, exact_lengths)
            case Lengths(field):
                docs = np.flatnonzero(self.inverted(field).lengths)
                return Postings.of(docs, length=self._lengths(field, docs, exact_lengths))
            case Numbers(field):
                return _one_a_document(*self.column(field), greatest=False)
            case Order(field, greatest):
                return _one_a_document(*self._places_in_order(field), greatest=greatest)
            case Ids(ids):
                return Postings.of(sorted(self.ordinals(ids).values()))
            case Everything():
                return Postings.of(np.arange(len(self)))
            case Clause(json, scored):
                if scored:
                    raise unsupported(f"a way to score {json[:120]}")
                return Postings.of(np.flatnonzero(matching(self, orjson.loads(json))))
            case Derived():
                inputs = [self.answer(each, exact_lengths) for each in key.inputs()]
                return key.derive(inputs, self.shard_starts)
            case Computed():
                return key.compute(self)
        raise unsupported(f"postings for {key}")

    def _occurrences(
        self, name: str, terms: Sequence[str], positions: Sequence[int], exact_lengths: bool
    ) -> Postings:
        field = self.field(name)
        if not field.indexed:
            raise InputError(f'The field "{name}" is not indexed. Change that in --mapping.')
        if len(terms) > 1 and field.index_options in ("docs", "freqs"):
            raise unsupported(f'phrases in "{name}", which is indexed without positions')
        inverted = self.inverted(name)
        docs, freq = inverted.occurrences(terms, positions)
        known = len(docs) if len(terms) == 1 else None
        by_term = {term: inverted.statistics(term, known) for term in set(terms)}
        statistics = tuple(by_term[term] for term in terms)
        return Postings.of(docs, freq, self._lengths(name, docs, exact_lengths), (statistics,))

    def _flagged(self, name: str, flag: bool) -> Postings:
        """The engine indexes a boolean as the term T or F."""
        docs, values = self.column(name)
        alike, unlike = (np.unique(docs[values == each]) for each in (flag, not flag))
        counts = len(np.unique(docs)), len(alike) + len(unlike), len(alike), len(alike)
        return Postings.of(alike, statistics=((TermStatistics(*counts),),))

    def _lengths(self, name: str, docs: Any, exact: bool) -> Any:
        if not self.field(name).norms:
            return 1
        inverted = self.inverted(name)
        return (inverted.lengths if exact else inverted.stored_lengths)[docs]

    def _places_in_order(self, name: str) -> tuple[Ordinals, Any]:
        if self.field(name).type in COLUMN_TYPES:
            docs, values = self.column(name)
            return docs, np.unique(values, return_inverse=True)[1]
        inverted = self.inverted(name)
        places = np.argsort(sorted(range(len(inverted.terms)), key=inverted.terms.__getitem__))
        return inverted.matrix.docs, places[inverted.matrix.terms]


def open_embedded(corpus: Corpus, body: Mapping[str, Any]) -> EmbeddedIndex:
    schema = Schema.from_body(body)
    if int(schema.settings.get("number_of_shards", 1)) != 1:
        raise unsupported("several shards, which the mapping asks for")
    if "sort.field" in schema.settings:
        raise unsupported("index sorting, which the mapping asks for")
    return EmbeddedIndex(corpus, schema)


def _one_a_document(docs: Ordinals, values: Any, greatest: bool) -> Postings:
    order = np.lexsort((-values if greatest else values, docs))
    distinct, firsts = np.unique(docs[order], return_index=True)
    return Postings.of(distinct, values[order[firsts]])
