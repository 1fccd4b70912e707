"""The documents that can reach the page under some setting, and what orders them besides score."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.errors import NotReplayableError
from ranktune.index.postings import Ordinals
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import sort_column, values_of
from ranktune.scoring.tree import BY_SCORE, Plan, SortKey
from ranktune.tuning.kernel.screen import Matches

NO_PARTY = -1


class Candidates(NamedTuple):
    """In ascending order of ordinal. A bound here is `offset` plus a score held within 0..`cap`."""

    docs: Ordinals
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    offset: NDArray[np.float64]
    """Sets a document above all those that a sort puts after it whatever their scores."""
    group: NDArray[np.int32]
    """Its group under `collapse`, or its shard under `rescore`."""
    party: NDArray[np.int32]
    """A document is off the page when `quota` of each party are surely above it."""
    quota: int
    cap: float
    hits: int
    """How many hits the query has, counted at least to the page's end."""

    def places_of(self, docs: Ordinals) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
        """Which of these documents are here, and where those stand."""
        at = self.docs.searchsorted(docs)
        present = at < len(self.docs)
        present[present] = self.docs[at[present]] == docs[present]
        return present, at[present]

    def take(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> "Candidates":
        arrays: tuple[Any, ...] = (
            self.docs,
            self.low,
            self.high,
            self.offset,
            self.group,
            self.party,
        )
        docs, low, high, offset, group, party = (array[kept] for array in arrays)
        return Candidates(docs, low, high, offset, group, party, self.quota, self.cap, self.hits)


def find_candidates(
    plan: Plan, evidence: Evidence, matches: Matches, depth: int, min_score: float
) -> Candidates:
    """`min_score` is the greatest that any setting asks for."""
    docs, low, high, hits = matches
    cap = float(high.max(initial=0.0)) + 1
    before, _ = _sort_keys(plan)
    offset = np.zeros(len(docs))
    group = party = np.zeros(len(docs), dtype=np.int32)
    quota = depth
    if plan.rescore:
        shards = evidence.source.shard_starts.searchsorted(docs, side="right")
        group = party = (shards - 1).astype(np.int32)
        quota = max(depth, plan.rescore.window)
    if plan.min_score is not None:
        party = np.where(low >= min_score, party, NO_PARTY)
    low, high = np.maximum(low, 0.0), np.maximum(high, 0.0)
    if before:
        places = _places(before, docs, evidence)
        offset = 2 * cap * (places.max(initial=0) - places)
        low, high = low + offset, high + offset
    if plan.collapse is not None:
        values = values_of(plan.collapse, docs, evidence, missing=np.inf)
        group = np.unique(values, return_inverse=True)[1].astype(np.int32)
        best_first = np.argsort(-low)
        leaders = best_first[np.unique(group[best_first], return_index=True)[1]]
        party, hits = (
            np.where(np.isin(np.arange(len(docs)), leaders), party, NO_PARTY),
            len(leaders),
        )

    floor = np.inf
    for number in range(party.max(initial=0) + 1):
        lows = low[party == number] if plan.reorders else low
        floor = min(floor, np.partition(lows, -quota)[-quota] if len(lows) >= quota else -np.inf)
    if plan.rescore and plan.min_score is not None:
        floor = -np.inf  # A shard with no sure hit would be missing from the parties.
    everyone = Candidates(docs, low, high, offset, group, party, quota, cap, hits)
    return everyone.take(np.flatnonzero(high >= floor))


def tie_order(plan: Plan, evidence: Evidence, docs: Ordinals) -> NDArray[np.int32]:
    """Each document's place among those of equal score."""
    _, after = _sort_keys(plan)
    order = np.argsort(_places(after, docs, evidence), kind="stable") if after else None
    return (np.arange(len(docs)) if order is None else np.argsort(order)).astype(np.int32)


def _sort_keys(plan: Plan) -> tuple[tuple[SortKey, ...], tuple[SortKey, ...]]:
    """The keys that count before the score, and after it."""
    if any(by.key is None and by != BY_SCORE for by in plan.sort):
        raise NotReplayableError("the query sorts by ascending score")
    if BY_SCORE not in plan.sort:
        return (*plan.sort, BY_SCORE), ()
    at = plan.sort.index(BY_SCORE)
    return plan.sort[:at], tuple(by for by in plan.sort[at:] if by.key is not None)


def _places(keys: tuple[SortKey, ...], docs: Ordinals, evidence: Evidence) -> NDArray[np.intp]:
    """Equal keys share a place. The score as a key stands for the ordinal, which parts them all."""
    unused = np.empty(0, dtype=np.float32)
    columns = [sort_column(by, docs, unused, evidence) if by.key else docs for by in keys]
    order = np.lexsort(columns[::-1])
    changes = np.zeros(len(docs), dtype=bool)
    for column in columns:
        changes[1:] |= column[order[1:]] != column[order[:-1]]
    places = np.empty(len(docs), dtype=np.intp)
    places[order] = np.cumsum(changes)
    return places
