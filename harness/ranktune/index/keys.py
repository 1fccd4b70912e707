"""The things that a source can be asked for. Equal keys have equal postings."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from ranktune.index.postings import Ordinals, Postings


@dataclass(frozen=True, slots=True)
class Term:
    """An analysed term of a text or keyword field."""

    field: str
    text: str


@dataclass(frozen=True, slots=True)
class Phrase:
    """Analysed terms at exact positions; `freq` counts the occurrences."""

    field: str
    terms: tuple[str, ...]
    positions: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Clause:
    """A query clause that the source runs whole. `freq` is its score, or 1 for a filter."""

    json: str
    scored: bool


@dataclass(frozen=True, slots=True)
class Numbers:
    """The documents with a number or date (epoch milliseconds) in a field; `freq` is the least.

    For a `rank_feature` field it is the value as the engine stores it.
    """

    field: str


@dataclass(frozen=True, slots=True)
class Order:
    """The documents with a value in a field; `freq` is that value's place in ascending order.

    Equal values share a place, so this also tells the groups of a `collapse`. Of several values,
    the greatest counts when `greatest` is set, else the least.
    """

    field: str
    greatest: bool = False


@dataclass(frozen=True, slots=True)
class Lengths:
    """Every document with a token in the field, with its `length`."""

    field: str


@dataclass(frozen=True, slots=True)
class Ids:
    """The documents with these ids."""

    ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Everything:
    """Every live document."""


class EmbeddedOnly:
    """The base of keys that only the embedded index answers, such as a term with exact lengths."""


class Derived(ABC):
    """A key whose postings are worked out from others': synonyms, blends, decay functions.

    Subclasses are frozen dataclasses.
    """

    @abstractmethod
    def inputs(self) -> Sequence["Key"]: ...

    @abstractmethod
    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings: ...


StoredKey = Term | Phrase | Clause | Numbers | Order | Lengths | Ids | Everything | EmbeddedOnly
Key = StoredKey | Derived
