"""The postings that plans need, read from a source once and kept."""

from collections.abc import Iterable

from ranktune.index.keys import Derived, Key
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
            self._postings.update(self.source.postings(stored).items())
