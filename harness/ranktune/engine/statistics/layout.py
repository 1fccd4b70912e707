"""The shards end to end: ordinals across the whole index, and the ids that they stand for."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ranktune.engine.bodies import flat_settings
from ranktune.engine.index import EngineIndex
from ranktune.engine.statistics.documents import Documents
from ranktune.engine.statistics.matches import Matches, Wanted, read_matches
from ranktune.engine.statistics.shards import list_shards
from ranktune.errors import NotReplayableError
from ranktune.index.postings import Ordinals

_IDS_A_SEARCH = 5000


class Layout:
    def __init__(self, index: EngineIndex) -> None:
        self.limits = index.engine.limits
        self.shards = self.limits.map(Documents, list_shards(index))
        starts = np.cumsum([0, *(documents.size for documents in self.shards)])
        if starts[-1] >= 2**31:
            raise NotReplayableError(f"{index.name} has over two billion documents.")
        self.starts: Ordinals = starts.astype(np.int32)
        self._ids: dict[int, str] = {}
        self._loaded: dict[str, int] | None = None
        # An index that was loaded just now holds its documents in the order sent, unless sorted.
        is_sorted = "index.sort.field" in flat_settings(index.body().get("settings", {}))
        if index.loaded_ids is not None and len(index.loaded_ids) == starts[-1] and not is_sorted:
            self.shards[0].number_as_written()
            self._ids = dict(enumerate(index.loaded_ids))
            self._loaded = {id_: doc for doc, id_ in self._ids.items()}

    def split(self, ordinals: ArrayLike) -> list[Ordinals]:
        """Each shard's own numbers for these ordinals, ascending."""
        docs = np.unique(np.asarray(ordinals, dtype=np.int32))
        parts = np.split(docs, docs.searchsorted(self.starts[1:-1]))
        return [part - start for part, start in zip(parts, self.starts, strict=False)]

    def join(self, by_shard: Iterable[Ordinals]) -> Ordinals:
        shifted = [docs + start for docs, start in zip(by_shard, self.starts, strict=False)]
        return np.concatenate(shifted)

    def find(self, ids: Collection[str]) -> dict[int, str]:
        """The documents with these ids, ascending. Indices behind one alias may share an id."""
        if self._loaded is not None:
            return dict(sorted((self._loaded[id_], id_) for id_ in ids if id_ in self._loaded))
        listed = list(ids)

        def look(job: tuple[int, int]) -> dict[int, str]:
            documents, first = self.shards[job[0]], self.starts[job[0]]
            query = {"ids": {"values": listed[job[1] : job[1] + _IDS_A_SEARCH]}}
            body = {"query": query, "stored_fields": [], "_source": False}
            return {
                doc: hit["_id"]
                for hits in documents.shard.pages(body, ["_id"])
                for doc, hit in zip((documents.of_hits(hits) + first).tolist(), hits, strict=True)
            }

        batches = range(0, len(listed), _IDS_A_SEARCH)
        jobs = [(shard, start) for shard in range(len(self.shards)) for start in batches]
        found = dict(sorted(pair for part in self.limits.map(look, jobs) for pair in part.items()))
        self._ids.update(found)
        return found

    def ids(self, ordinals: Sequence[int]) -> list[str]:
        def learn(job: tuple[int, Ordinals]) -> None:
            first = int(self.starts[job[0]])
            for doc, hit in self.shards[job[0]].fetch(job[1], {}, "_id"):
                self._ids[first + doc] = hit["_id"]

        if unknown := [doc for doc in ordinals if doc not in self._ids]:
            self.limits.map(learn, enumerate(self.split(unknown)))
        return [self._ids[doc] for doc in ordinals]

    def matches(
        self, wanted: Sequence[Sequence[Wanted]], within: Sequence[Ordinals | None] | None = None
    ) -> list[Matches]:
        """Each shard's matches, given what to ask of each shard for each key."""
        parts = within or [None] * len(self.shards)
        return [
            read_matches(documents, [each[shard] for each in wanted], parts[shard])
            for shard, documents in enumerate(self.shards)
        ]

    @property
    def scriptable(self) -> bool:
        return all(documents.scriptable for documents in self.shards if documents.size)
