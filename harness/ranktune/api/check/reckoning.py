"""The reference's hits under a set of rules, and how two sets of hits differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ranktune.api.session.session import Session
from ranktune.collection.types import Hit, Hits, Query
from ranktune.engine.statistics.counted import CountedSource, Counts, Rules
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import name_hits, rank
from ranktune.scoring.settings import Case

FIRST_PAGE = 10
_ROUNDING = 1e-5


class Reckoning:
    def __init__(
        self, session: Session, queries: Sequence[Query], counts: Counts, depth: int
    ) -> None:
        self.session, self.queries, self.counts, self._depth = session, queries, counts, depth
        self.rules = Rules(statistics="counted" if counts.whole else "engine")
        """Those that should give the engine's scores."""
        self.plans = session.ranking.plans(queries, counts.source, Case(session.baseline))
        self._hits: dict[Rules, Hits] = {}

    def hits(self, rules: Rules) -> Hits:
        if rules not in self._hits:
            setting, plans = self.session.baseline, self.plans
            evidence = Evidence(CountedSource(self.counts, rules))
            if rules.dialect:
                plans = self.session.ranking.plans(self.queries, evidence.source, Case(setting))
            evidence.gather(plans)
            pages = [rank(plan, evidence, setting, self._depth) for plan in plans]
            self._hits[rules] = name_hits(self.queries, pages, evidence)
        return self._hits[rules]


@dataclass(frozen=True)
class Effect:
    """How the second of two sets of hits differs from the first."""

    changed: int
    """The scores that differ, of the documents in both."""
    median: float
    largest: float
    """As shares of the first score."""
    reordered: list[str]
    """The queries whose first page differs by more than a swap of near ties."""
    queries: int

    @classmethod
    def between(cls, before: Hits, after: Hits) -> "Effect":
        pairs = [
            (hit.score, others[hit.id])
            for query, page in before.items()
            for others in [dict(after[query])]
            for hit in page
            if hit.id in others
        ]
        old, new = np.array(pairs, dtype=np.float32).reshape(-1, 2).T
        shares = (np.abs(new - old) / np.maximum(old, np.float32(1e-30)))[old != new].tolist()
        reordered = [query for query in before if _reordered(before[query], after[query])]
        middle = float(np.median(shares or [0]))
        return cls(len(shares), middle, max(shares, default=0), reordered, len(before))

    def __bool__(self) -> bool:
        return bool(self.changed or self.reordered)

    def __str__(self) -> str:
        return (
            f"{self.changed:,} scores by {_percent(self.median)} "
            f"(at most {_percent(self.largest)}), and {self.pages}"
        )

    @property
    def pages(self) -> str:
        return f"the top {FIRST_PAGE} of {len(self.reordered):,} of {self.queries:,} queries"

    def to_dict(self) -> dict[str, Any]:
        changes = {"scores": self.changed, "median": self.median, "largest": self.largest}
        return changes | {"queries": self.reordered}


def _reordered(before: list[Hit], after: list[Hit]) -> bool:
    scores = dict(before)
    old = [hit.score for hit in before[:FIRST_PAGE]]
    new = [scores.get(hit.id, np.nan) for hit in after[:FIRST_PAGE]]
    return len(old) != len(new) or not np.allclose(old, new, rtol=_ROUNDING, atol=0)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"{share * 100:.1g}%"
