"""An engine's index as a source of statistics. It only ever searches and analyses."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from ranktune.engine.failures import RefusedError
from ranktune.engine.index import EngineIndex
from ranktune.engine.statistics import documents as numbering
from ranktune.engine.statistics.analysis import analyze
from ranktune.engine.statistics.clauses import (
    clause_postings,
    count_matches,
    scored_across_shards,
    wanted_clause,
)
from ranktune.engine.statistics.columns import ColumnKey, Columns
from ranktune.engine.statistics.field_reader import TextKey
from ranktune.engine.statistics.layout import Layout
from ranktune.engine.statistics.matches import MOST_CLAUSES, in_batches
from ranktune.engine.statistics.terms import Terms
from ranktune.errors import NotReplayableError, PostingsUnavailableError
from ranktune.index.keys import Clause, EmbeddedOnly, Ids, StoredKey
from ranktune.index.postings import Ordinals, Postings
from ranktune.index.schema import Schema
from ranktune.index.source import Dialect, Token
from ranktune.progress import task

MOST_POSTINGS = 120_000_000
"""At six bytes each."""
MOST_WITHOUT_SCRIPTS = 2_000_000
_SCRIPTED_BATCH = 500_000
_SMALL_BATCH = 150_000


@contextmanager
def refusals_explained() -> Iterator[None]:
    """A read that the engine will not do leaves the sweep to the engine; a lost view does not."""
    try:
        yield
    except RefusedError as error:
        if error.status not in (400, 403):
            raise
        raise NotReplayableError(f"the engine refused a read: {error.reason}") from error


class EngineSource:
    def __init__(self, index: EngineIndex) -> None:
        self.index = index
        self._held = 0

    def close(self) -> None:
        """Let go of what was read. The view belongs to the index."""
        for name in ("layout", "terms"):
            vars(self).pop(name, None)

    @property
    def dialect(self) -> Dialect:
        return self.index.engine.dialect

    @cached_property
    def schema(self) -> Schema:
        return Schema.from_body(self.index.body())

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.index)

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.layout, self.schema, self.sums_statistics)

    @property
    def sums_statistics(self) -> bool:
        asked = self.index.url_params.get("search_type") == "dfs_query_then_fetch"
        return asked and len(self.layout.shards) > 1

    @property
    def shard_starts(self) -> Ordinals:
        return self.layout.starts

    @cached_property
    def shard_sizes(self) -> Sequence[int]:
        counts = self.document_counts
        return [
            max(own.size, sum(both)) for own, both in zip(self.layout.shards, counts, strict=True)
        ]

    @cached_property
    def document_counts(self) -> list[tuple[int, int]]:
        """Each shard's live and deleted documents; none without the right to ask."""
        try:
            indices = self.index.request("GET", "_stats/docs", params={"level": "shards"})[
                "indices"
            ]
        except RefusedError:
            indices = {}
        counts = []
        for shard in (documents.shard for documents in self.layout.shards):
            copies = indices.get(shard.index, {}).get("shards", {}).get(str(shard.number), [])
            both = ((copy["docs"]["count"], copy["docs"]["deleted"]) for copy in copies)
            counts.append(max(both, key=sum, default=(0, 0)))
        return counts

    def analyze(self, analyzer: str, texts: Sequence[str]) -> list[list[Token]]:
        return analyze(self.index.engine, max(self.index.bodies), self.schema, analyzer, texts)

    def ordinals(self, ids: Collection[str]) -> Mapping[str, int]:
        return {id_: doc for doc, id_ in reversed(self.layout.find(ids).items())}

    def ids(self, ordinals: Sequence[int]) -> list[str]:
        return self.layout.ids(ordinals)

    def postings(self, keys: Collection[StoredKey]) -> Mapping[StoredKey, Postings]:
        texts = [key for key in keys if isinstance(key, TextKey)]
        clauses = [key for key in keys if isinstance(key, Clause)]
        found: dict[StoredKey, Postings] = {}
        with refusals_explained():
            self.terms.prepare(texts)
            found.update(self._all_of_texts(texts).items())
            found.update(self._all_of_clauses(clauses).items())
            # After the terms, whose scores have shown most lengths.
            found.update(self.others([key for key in keys if key not in found]))
        return found

    def others(
        self, keys: Sequence[StoredKey], within: Ordinals | None = None
    ) -> dict[StoredKey, Postings]:
        """The keys that are neither terms, phrases nor clauses."""
        columns = Columns(self.layout, self.schema, self.terms, within)
        found: dict[StoredKey, Postings] = {}
        for key in keys:
            if isinstance(key, EmbeddedOnly):
                raise NotReplayableError("This model needs --engine embedded.")
            if isinstance(key, Ids):
                found[key] = Postings.of(list(self.layout.find(key.ids)))
            elif isinstance(key, ColumnKey):
                if within is None:
                    self._spend(int(self.shard_starts[-1]))
                found[key] = columns.postings(key)
        return found

    def clauses(
        self, keys: Sequence[Clause], within: Sequence[Ordinals | None] | None = None
    ) -> list[Postings]:
        """`within` holds each shard's documents to look at."""
        wanted = [wanted_clause(self.layout, key) for key in keys]
        found = clause_postings(self.layout, len(keys), self.layout.matches(wanted, within))
        return [
            scored_across_shards(self.index, self.layout, key, own)
            if key.scored and self.sums_statistics
            else own
            for key, own in zip(keys, found, strict=True)
        ]

    def _all_of_texts(self, keys: list[TextKey]) -> dict[TextKey, Postings]:
        wanted = {key: self.terms.wanted(key) for key in keys}
        sizes = {key: sum(own.most for own in each) for key, each in wanted.items()}
        total = sum(sizes.values())
        self._spend(total)
        # Common terms go first: their scores give the lengths of most documents.
        ordered = sorted(keys, key=lambda key: (key.field, -sizes[key]))
        limit = _SCRIPTED_BATCH if self._is_large else _SMALL_BATCH
        weights = (max(sizes[key], limit // MOST_CLAUSES // 2) for key in ordered)
        batches = [ordered[batch] for batch in in_batches(weights, limit)]
        if not batches:
            return {}

        with task("Reading postings", total) as advance:

            def read(batch: list[TextKey]) -> list[Postings]:
                found = self.terms.postings(batch, self.layout.matches([wanted[k] for k in batch]))
                advance(sum(sizes[key] for key in batch))
                return found

            parts = self.layout.limits.map(read, batches)
        return dict(zip(ordered, (postings for part in parts for postings in part), strict=True))

    def _all_of_clauses(self, keys: list[Clause]) -> dict[Clause, Postings]:
        # On a small index it is quicker to read a clause than to ask first how much it matches.
        if self._is_large:
            self._spend(count_matches(self.index, keys))
        batches = in_batches([int(self.shard_starts[-1])] * len(keys), _SCRIPTED_BATCH)
        parts = self.layout.limits.map(lambda batch: self.clauses(keys[batch]), batches)
        return dict(zip(keys, (postings for part in parts for postings in part), strict=True))

    @property
    def _is_large(self) -> bool:
        return any(documents.size > numbering.SMALL_SHARD for documents in self.layout.shards)

    def _spend(self, postings: int) -> None:
        """Count these postings as read, or refuse where they are too many."""
        total = self._held + postings
        if total > MOST_POSTINGS:
            reason = f"over the {MOST_POSTINGS:,} that are kept in memory"
        elif total > MOST_WITHOUT_SCRIPTS and not self.layout.scriptable:
            reason = "too many to read without scripts, which cannot be used on this index"
            if max(documents.size for documents in self.layout.shards) > numbering.LARGEST_SCRIPTED:
                reason = f"and a shard has over {numbering.LARGEST_SCRIPTED:,} documents"
        else:
            self._held = total
            return
        raise PostingsUnavailableError(f"The queries need {total:,} postings, {reason}.")
