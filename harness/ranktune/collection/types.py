"""What every format is read into."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol


class Document(NamedTuple):
    id: str
    fields: dict[str, Any]


class Corpus(Protocol):
    """Documents in file order. It can be read many times, and need not fit in memory."""

    def __iter__(self) -> Iterator[Document]: ...

    def digest(self) -> str:
        """A hash of the content, for caches and for a result's origin."""


@dataclass(frozen=True)
class Query:
    id: str
    text: str
    values: Mapping[str, Any] = field(default_factory=dict)
    """Named values for a template's other placeholders, such as a category."""
    weight: float = 1.0
    """The query's share of traffic."""


@dataclass(frozen=True)
class Judgments:
    grades: dict[str, dict[str, float]]
    """Query id, then document id, to grade."""
    rated: bool = False
    """True where people rated hits, so that an unjudged document may well be relevant."""


@dataclass(frozen=True)
class Collection:
    corpus: Corpus | None
    queries: list[Query]
    """The judged queries, in file order."""
    judgments: Judgments
    split: str | None = None


class Hit(NamedTuple):
    id: str
    score: float


Hits = dict[str, list[Hit]]
"""Query id to its hits, best first."""
