"""What the rankings that take no search template have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ranktune.collection.types import Query
from ranktune.errors import InputError
from ranktune.index.embedded import EmbeddedIndex
from ranktune.index.keys import Ids, Order
from ranktune.index.source import Source
from ranktune.scoring.columns import Constant
from ranktune.scoring.combiners import SUM
from ranktune.scoring.ranking import Knob
from ranktune.scoring.settings import Case
from ranktune.scoring.tree import BY_SCORE, Branch, Leaf, Node, Plan, SortKey
from ranktune.scoring.values import Setting


def no_engine_form(name: str) -> InputError:
    return InputError(f"{name} has no form that an engine can run. Use --engine embedded.")


@dataclass(frozen=True)
class PlainRanking(ABC):
    """A `Ranking` that changes no index, and by default has no engine form."""

    name: str
    """The option that asks for it."""
    fields: tuple[str, ...]

    @property
    def knobs(self) -> Mapping[str, Knob]:
        return {}

    @abstractmethod
    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]: ...

    def request(self, query: Query, setting: Setting) -> dict[str, Any]:
        raise no_engine_form(self.name)

    def similarities(self, setting: Setting) -> dict[str, dict[str, Any]]:
        return {}

    def configure(self, body: dict[str, Any], setting: Setting) -> dict[str, Any]:
        return copy.deepcopy(body)

    def export(self, setting: Setting) -> str | None:
        return None

    def write_back(self, setting: Setting) -> str | None:
        return None

    def embedded(self, source: Source) -> EmbeddedIndex:
        if not isinstance(source, EmbeddedIndex):
            raise no_engine_form(self.name)
        return source


@dataclass(frozen=True)
class WholeQuery(PlainRanking):
    """A model that makes the whole query, and so has to sort and filter its own hits."""

    sort: Order | None = field(default=None, kw_only=True)
    """What comes before the score. Descending goes by the greatest value, as on the engine."""
    exclude_self: bool = field(default=False, kw_only=True)

    def plan(self, query: Query, root: Node) -> Plan:
        if self.exclude_self:
            root = Branch(SUM, must=(root,), must_not=(Leaf(Ids((query.id,)), Constant()),))
        by = self.sort
        return Plan(root, sort=(SortKey(by, by.greatest), BY_SCORE)) if by else Plan(root)


def search_terms(index: EmbeddedIndex, name: str, text: str) -> list[str]:
    return [token[0] for token in index.analyzer(index.field(name).search_analyzer)(text)]
