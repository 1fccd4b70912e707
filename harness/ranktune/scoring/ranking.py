"""A way of ranking with named parameters: what `tune` varies and every other command runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from ranktune.collection.types import Query
from ranktune.index.source import Source
from ranktune.scoring.settings import Case
from ranktune.scoring.similarity import Range
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Scalar, Setting

Cost = Literal["query", "reopen", "reindex"]
"""What it takes to deploy a change: a new query, a reopened index, or a new index."""


@dataclass(frozen=True)
class Knob:
    name: str
    baseline: Scalar
    cost: Cost = "query"
    range: Range | None = None
    """What is allowed, and the default sweep. None for text, which the engine checks."""
    business_rule: bool = False
    """A function weight or an exact-id boost: fixed unless the user names it."""
    neutral: float | None = 0.0
    """The value that switches a business rule off, if one does."""
    held: str | None = None
    """Why the replay cannot vary this knob, if it cannot."""


class Ranking(Protocol):
    @property
    def knobs(self) -> Mapping[str, Knob]:
        """Every parameter. A setting has a value for each."""

    @property
    def fields(self) -> Sequence[str]:
        """The text fields that it searches."""

    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]:
        """Each query lowered for the rows of `case`. Raises `NotReplayableError`."""

    def request(self, query: Query, setting: Setting) -> dict[str, Any]:
        """The search body for the engine, without `size`, `aggs` and `highlight`."""

    def similarities(self, setting: Setting) -> dict[str, dict[str, Any]]:
        """The `index.similarity` definitions, by name, that this setting needs."""

    def configure(self, body: dict[str, Any], setting: Setting) -> dict[str, Any]:
        """A copy of a create-index body with those definitions, and fields mapped to them."""

    def export(self, setting: Setting) -> str | None:
        """The text of `query.json`, or None if the engine has no form for this ranking."""

    def write_back(self, setting: Setting) -> str | None:
        """The user's own template file with only its numbers changed, if there is one."""
