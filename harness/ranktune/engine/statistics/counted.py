"""Postings counted from each document's analysed tokens: what `check` holds the engine to.

No score goes into them, so they can disagree with the engine.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ranktune.engine.statistics.field_reader import TextKey
from ranktune.engine.statistics.source import EngineSource
from ranktune.engine.statistics.terms import SummedStatistics
from ranktune.engine.statistics.tokens import in_source, invert
from ranktune.index.inverted import Integers, InvertedField
from ranktune.index.keys import Clause, Everything, Lengths, Phrase, StoredKey
from ranktune.index.lengths import stored_length
from ranktune.index.postings import Ordinals, Postings, ShardStatistics
from ranktune.index.schema import Field
from ranktune.index.source import Dialect
from ranktune.progress import task


@dataclass(frozen=True)
class Rules:
    """How the counts are used. The defaults are the engine's; changing one shows its effect."""

    statistics: Literal["counted", "engine"] = "counted"
    one_shard: bool = False
    exact_lengths: bool = False
    stacked_in_average: bool = True
    dialect: Dialect | None = None


class Counts:
    def __init__(self, source: EngineSource, docs: Ordinals | None = None) -> None:
        """Counts these documents, or else all."""
        self.source = source
        self.whole = docs is None
        self.docs = source.postings([Everything()])[Everything()].docs if docs is None else docs
        self._by_shard = source.layout.split(self.docs)
        self.fields: dict[str, list[InvertedField]] = {}
        """By shard."""
        self.uncountable: set[str] = set()
        """The text fields that had to be taken from the engine, as `_source` lacks them."""
        self._found: dict[StoredKey, Postings] = {}
        self._engines: dict[StoredKey, Postings] = {}

    def field_of(self, key: StoredKey) -> Field | None:
        """The field to count for this key, if it can be counted."""
        schema = self.source.schema
        field = schema.field(key.field) if isinstance(key, TextKey | Lengths) else None
        if field is None or field.nested or not (field.is_text or field.type == "keyword"):
            return None
        if not in_source(schema, field):
            self.uncountable.add(field.name)
            return None
        return field

    def count(self, fields: Collection[Field]) -> None:
        new = [field for field in fields if field.name not in self.fields]
        layout, schema = self.source.layout, self.source.schema
        for field in new:
            with task(f"Counting the tokens of {field.name}"):
                self.fields[field.name] = [
                    invert(documents, schema, field, docs)
                    for documents, docs in zip(layout.shards, self._by_shard, strict=True)
                ]

    def postings(self, key: TextKey | Lengths, field: Field) -> Postings:
        """With exact lengths, and each shard's own statistics."""
        if key not in self._found:
            docs, freqs, lengths, statistics = [], [], [], []
            for inverted, counted in zip(self.fields[field.name], self._by_shard, strict=True):
                at, freq, own = _occurrences(inverted, key)
                docs.append(counted[at])
                freqs.append(freq)
                lengths.append(inverted.lengths[at] if field.norms else np.ones_like(freq))
                statistics.append(own)
            columns = np.concatenate(freqs), np.concatenate(lengths)
            ordinals = self.source.layout.join(docs)
            self._found[key] = Postings.of(ordinals, *columns, tuple(statistics))
        return self._found[key]

    def engines_own(self, keys: Sequence[StoredKey]) -> Mapping[StoredKey, Postings]:
        """Filters, stored values and opaque clauses: the keys that are not counted."""
        if not self.whole:
            clauses = [key for key in keys if isinstance(key, Clause) and key not in self._engines]
            self._engines.update(
                zip(clauses, self.source.clauses(clauses, self._by_shard), strict=True)
            )
        self._engines.update(self.source.postings([k for k in keys if k not in self._engines]))
        return {key: self._engines[key] for key in keys}


class CountedSource(EngineSource):
    def __init__(self, counts: Counts, rules: Rules) -> None:
        source = counts.source
        super().__init__(source.index)
        self.layout, self.terms, self.schema = source.layout, source.terms, source.schema
        self._counts, self._rules = counts, rules

    @property
    def dialect(self) -> Dialect:
        return self._rules.dialect or super().dialect

    def postings(self, keys: Collection[StoredKey]) -> Mapping[StoredKey, Postings]:
        counts = self._counts
        fields = {
            key: field
            for key in keys
            if (field := counts.field_of(key)) and isinstance(key, TextKey | Lengths)
        }
        found = dict(counts.engines_own([key for key in keys if key not in fields]))
        counts.count(dict.fromkeys(fields.values()))
        if self._rules.statistics == "engine":
            self.terms.prepare(key for key in fields if isinstance(key, TextKey))
        for key, field in fields.items():
            counted = counts.postings(key, field)
            lengths, statistics = counted.length, counted.statistics
            if self._rules.statistics == "engine" and isinstance(key, TextKey):
                statistics = tuple(r.statistics(key) for r in self.terms.readers(key.field))
            if not self._rules.exact_lengths:
                lengths = stored_length(lengths).astype(np.float64)
            statistics = self._as_scored(field, statistics)
            found[key] = replace(counted, length=lengths, statistics=statistics)
        return found

    def _as_scored(
        self, field: Field, statistics: tuple[ShardStatistics, ...]
    ) -> tuple[ShardStatistics, ...]:
        if not self._rules.stacked_in_average:
            statistics = tuple(
                tuple(term._replace(total_length=int(inverted.lengths.sum())) for term in own)
                for own, inverted in zip(statistics, self._counts.fields[field.name], strict=True)
            )
        summed = self._rules.one_shard or self.sums_statistics
        return SummedStatistics.of(statistics) if summed else statistics


def _occurrences(
    inverted: InvertedField, key: TextKey | Lengths
) -> tuple[Ordinals, Integers, ShardStatistics]:
    if isinstance(key, Lengths):
        docs = np.flatnonzero(inverted.lengths).astype(np.int32)
        return docs, np.ones(len(docs), dtype=np.int64), (inverted.statistics(""),)
    if isinstance(key, Phrase):
        docs, freq = inverted.occurrences(key.terms, key.positions)
        return docs, freq, tuple(map(inverted.statistics, key.terms))
    docs, freq = inverted.occurrences([key.text])
    return docs, freq, (inverted.statistics(key.text, len(docs)),)
