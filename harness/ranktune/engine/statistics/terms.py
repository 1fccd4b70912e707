"""The postings of terms and phrases, over all shards."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ranktune.engine.statistics.field_reader import FieldReader, TextKey, terms_of
from ranktune.engine.statistics.layout import Layout
from ranktune.engine.statistics.matches import Matches, Wanted
from ranktune.engine.statistics.solving import LENGTHS
from ranktune.errors import NotReplayableError
from ranktune.index.postings import Postings, ShardStatistics, TermStatistics
from ranktune.index.schema import Schema


class SummedStatistics(tuple[ShardStatistics, ...]):
    """What every shard scores by under `dfs_query_then_fetch`."""

    local: tuple[ShardStatistics, ...]
    """Each shard's own, from which `cross_fields` still blends."""

    @classmethod
    def of(cls, local: tuple[ShardStatistics, ...]) -> "SummedStatistics":
        summed = tuple(
            TermStatistics(*map(sum, zip(*position, strict=True)))
            for position in zip(*local, strict=True)
        )
        statistics = cls([summed] * len(local))
        statistics.local = local
        return statistics


class Terms:
    def __init__(self, layout: Layout, schema: Schema, summed: bool) -> None:
        self._layout, self._schema, self._summed = layout, schema, summed
        self._readers: dict[str, list[FieldReader]] = {}

    def readers(self, name: str) -> list[FieldReader]:
        """The field's reader in each shard."""
        if name not in self._readers:
            # An unmapped field has no terms, as an empty text field has none.
            empty = {"mappings": {"properties": {name: {"type": "text"}}}}
            field = self._schema.field(name) or Schema.from_body(empty).fields[name]
            if not field.indexed:
                raise NotReplayableError(f"The field {name} is not indexed.")
            shards = self._layout.shards
            self._readers[name] = [FieldReader(each, self._schema, field) for each in shards]
        return self._readers[name]

    def prepare(self, keys: Iterable[TextKey]) -> None:
        """Read the statistics that the other methods need for these keys."""
        terms: dict[str, dict[str, None]] = defaultdict(dict)
        for key in keys:
            terms[key.field].update(dict.fromkeys(terms_of(key)))
        jobs = [(reader, list(own)) for name, own in terms.items() for reader in self.readers(name)]
        self._layout.limits.map(lambda job: job[0].prepare(job[1]), jobs)

    def wanted(self, key: TextKey) -> list[Wanted]:
        """What to ask of each shard."""
        return [reader.wanted(key) for reader in self.readers(key.field)]

    def statistics(self, key: TextKey) -> tuple[ShardStatistics, ...]:
        local = tuple(reader.statistics(key) for reader in self.readers(key.field))
        return SummedStatistics.of(local) if self._summed else local

    def postings(self, keys: Sequence[TextKey], by_shard: Sequence[Matches]) -> list[Postings]:
        """From each shard's matches of what `wanted` gave for these keys."""
        pairs = [self._pairs(keys, shard, matches) for shard, matches in enumerate(by_shard)]
        asked, docs, pair = by_shard[0].asked, by_shard[0].docs, pairs[0]
        if len(by_shard) > 1:
            asked = np.concatenate([matches.asked for matches in by_shard])
            order = np.argsort(asked, kind="stable")
            asked, docs = asked[order], self._layout.join(m.docs for m in by_shard)[order]
            pair = np.concatenate(pairs)[order]

        distinct, place = _factorize(pair)
        kinds, kind = _factorize(asked.astype(np.int64) * len(distinct) + place)
        owner, pair = np.divmod(kinds, max(len(distinct), 1))
        freq, code = np.divmod(distinct[pair], 256)
        freq, length = freq.astype(np.float64), LENGTHS[code].astype(np.float64)
        numbers = np.arange(len(keys) + 1, dtype=np.int32)
        edges, firsts = asked.searchsorted(numbers), owner.searchsorted(numbers)
        narrow = np.diff(firsts).max(initial=0) < 2**16
        own: Any = (kind - firsts[:-1].astype(np.int32).repeat(np.diff(edges))).astype(
            np.uint16 if narrow else np.int32
        )
        rows, columns = _slices(edges), _slices(firsts)
        return [
            Postings(docs[row], own[row], freq[column], length[column], self.statistics(key))
            for key, row, column in zip(keys, rows, columns, strict=True)
        ]

    def _pairs(self, keys: Sequence[TextKey], shard: int, matches: Matches) -> NDArray[np.int64]:
        """Each match's frequency and length byte, as one number."""
        fields = list(dict.fromkeys(key.field for key in keys))
        field_of = np.array([fields.index(key.field) for key in keys])
        pairs = np.empty(len(matches.docs), dtype=np.int64)
        for place, name in enumerate(fields):
            chosen: Any = field_of[matches.asked] == place if len(fields) > 1 else slice(None)
            own, reader = matches.where(chosen), self.readers(name)[shard]
            if len(own.docs):
                freq = reader.solve(keys, own)
                pairs[chosen] = freq.astype(np.int64) << 8 | reader.codes.take(own.docs)
        return pairs


def _factorize(values: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.integer]]:
    """As `np.unique` with its inverse, but with no sort where the values are small."""
    size = int(values.max(initial=0)) + 1
    if size > 32 * len(values):
        return np.unique(values, return_inverse=True)
    present = np.zeros(size, dtype=bool)
    present[values] = True
    distinct = np.flatnonzero(present)
    place = np.empty(size, dtype=np.int32)
    place[distinct] = np.arange(len(distinct))
    return distinct, place.take(values)


def _slices(edges: NDArray[np.intp]) -> Iterable[slice]:
    return map(slice, edges[:-1].tolist(), edges[1:].tolist())
