"""The statistics interface: an engine's index and the embedded index both supply it."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ranktune.index.keys import StoredKey
from ranktune.index.postings import Ordinals, Postings

if TYPE_CHECKING:
    from ranktune.index.schema import Schema


class Token(NamedTuple):
    text: str
    position: int
    position_length: int = 1


class Dialect(NamedTuple):
    """What differs between engines and changes a score."""

    product: str
    """`elasticsearch`, `opensearch` or `embedded`."""
    version: tuple[int, ...]
    lucene: tuple[int, ...]

    @property
    def legacy_bm25(self) -> bool:
        """Whether `type: BM25` has the (k1 + 1) factor."""
        return self.product == "elasticsearch" or self.lucene < (10,)

    @property
    def scores_keywords(self) -> bool:
        """Whether a keyword field uses its similarity without `use_similarity`."""
        return self.legacy_bm25


class Source(Protocol):
    """One consistent view of an index. Calls take batches, since each may be a round trip."""

    @property
    def dialect(self) -> Dialect: ...

    @property
    def schema(self) -> "Schema": ...

    @property
    def shard_starts(self) -> Ordinals:
        """The first ordinal of each shard, then one past the last. Ordinals may have gaps."""

    @property
    def shard_sizes(self) -> Sequence[int]:
        """Each shard's maxDoc: its documents, deleted ones included."""

    def analyze(self, analyzer: str, texts: Sequence[str]) -> list[list[Token]]:
        """Each text's tokens under a named analyser of this index."""

    def postings(self, keys: Collection[StoredKey]) -> Mapping[StoredKey, Postings]:
        """An entry for every key, empty where nothing matches. Raises `NotReplayableError`."""

    def ordinals(self, ids: Collection[str]) -> Mapping[str, int]:
        """The ordinals of those ids that exist."""

    def ids(self, ordinals: Sequence[int]) -> list[str]: ...
