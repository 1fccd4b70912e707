"""The postings that plans need, read from a source once and kept."""

from collections.abc import Callable, Iterable, Mapping

from ranktune.index.keys import Clause, Derived, Key, StoredKey
from ranktune.index.postings import Postings
from ranktune.index.source import Source
from ranktune.scoring.tree import Plan


class Evidence:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._postings: dict[Key, Postings] = {}

    def __getitem__(self, key: Key) -> Postings:
        if key not in self._postings:
            self.read([key])
        return self._postings[key]

    def gather(self, plans: Iterable[Plan]) -> None:
        """Read all that these plans need, in as few batches as their keys allow."""
        self.read(key for plan in plans for key in plan.keys())  # noqa: SIM118

    def read(self, keys: Iterable[Key]) -> None:
        wanted = [key for key in dict.fromkeys(keys) if key not in self._postings]
        derived = [key for key in wanted if isinstance(key, Derived)]
        stored = [key for key in wanted if not isinstance(key, Derived)]
        if derived:
            self.read([*stored, *(needed for key in derived for needed in key.inputs())])
            for key in derived:
                inputs = [self._postings[needed] for needed in key.inputs()]
                self._postings[key] = key.derive(inputs, self.source.shard_starts)
        elif stored:
            self._postings.update(self._fetch(stored).items())

    def _fetch(self, keys: list[StoredKey]) -> Mapping[StoredKey, Postings]:
        return self.source.postings(keys)


class BorrowedEvidence(Evidence):
    """Shares another's postings, except scores read from the engine: those follow a similarity."""

    def __init__(self, lender: Evidence, set_similarity: Callable[[], None]) -> None:
        super().__init__(lender.source)
        self._lender, self._set_similarity = lender, set_similarity

    def _fetch(self, keys: list[StoredKey]) -> Mapping[StoredKey, Postings]:
        scored = [key for key in keys if isinstance(key, Clause) and key.scored]
        own: Mapping[StoredKey, Postings] = {}
        if scored:
            self._set_similarity()
            own = self.source.postings(scored)
        self._lender.read(key for key in keys if key not in own)
        return {key: own[key] if key in own else self._lender[key] for key in keys}
