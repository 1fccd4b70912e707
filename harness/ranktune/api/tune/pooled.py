"""The replay over a pool of candidates, for an index whose postings cannot all be read."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from ranktune import progress
from ranktune.api.session.proof import Answer, compare_hits, engine_answers, page_depth
from ranktune.api.session.session import Session
from ranktune.collection.types import Hits, Query
from ranktune.engine.statistics.candidates import candidate_queries, top_hits
from ranktune.engine.statistics.pool import PoolSource, pooled_plan
from ranktune.engine.statistics.shards import filtered
from ranktune.engine.statistics.source import EngineSource, refusals_explained
from ranktune.evaluation.measures import Measure
from ranktune.index.postings import Ordinals
from ranktune.index.source import Source
from ranktune.scoring.dsl.opaque import is_approximate
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ranking import Ranking
from ranktune.scoring.settings import Case, Settings
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Setting
from ranktune.tuning.evaluator import Chunk, Method
from ranktune.tuning.replay import ReplayEvaluator

FIRST_DEPTH = 100
_DOUBLINGS = 5
_FINALISTS = 5
_SETTINGS_WATCHED = 10_000


class PooledEvaluator:
    """Every judged document is in the pool, and an unjudged one that is missing could only push
    it down. So a score is never too low, and is right once the pool holds the true top hits.
    """

    method: Method = "pooled"

    def __init__(self, session: Session, reason: str, settings: Settings) -> None:
        """Proves the replay, then deepens the pool until the best of `settings` stay the same."""
        assert isinstance(session.source, EngineSource)
        self._session, self._source = session, session.source
        with progress.stage("statistics", "Pooling candidates"), refusals_explained():
            deployed = session.as_deployed
            case = Case(deployed.baseline)
            plans = deployed.ranking.plans(session.collection.queries, self._source, case)
            answers = engine_answers(session, settings)
            self._pools = self._seeds([answer.hits for answer in answers])
            self._searches = self._candidate_searches(plans)
            windows = (plan.rescore.window for plan in plans if plan.rescore)
            depth = max(FIRST_DEPTH, *(2 * each.depth for each in session.measures), *windows)
            self._deepen(depth)
            self._prove(answers, approximate=any(map(is_approximate, plans)))

            finalists, settled = self._finalists(settings), False
            for _ in range(_DOUBLINGS):
                depth *= 2
                self._deepen(depth)
                earlier, finalists = finalists, self._finalists(settings)
                if settled := earlier == finalists:
                    break
        size = np.median([len(pool) for pool in self._pools.values()])
        outcome = "stopped changing" if settled else "were still changing"
        self.reason = (
            f"{reason.rstrip('.')}. The replay ran over about {size:,.0f} candidates a query, "
            f"so its scores are upper bounds; the finalists {outcome} at a depth of {depth:,}"
        )

    def chunks(self, settings: Settings, measure: Measure) -> Iterator[Chunk]:
        return self._replay.chunks(settings, measure)

    def hits(self, setting: Setting, depth: int) -> Hits:
        return self._replay.hits(setting, depth)

    def _seeds(self, answers: list[Hits]) -> dict[str, Ordinals]:
        """The judged documents, and the hits that the proof needs."""
        collection = self._session.collection
        ids = {q.id: set(collection.judgments.grades.get(q.id, ())) for q in collection.queries}
        for hits in answers:
            for query, page in hits.items():
                ids[query].update(hit.id for hit in page)
        found = self._source.ordinals(set().union(*ids.values()))
        return {
            query: np.array([found[doc] for doc in own if doc in found], dtype=np.int32)
            for query, own in ids.items()
        }

    def _prove(self, answers: list[Answer], approximate: bool) -> None:
        replay = self._replay_of(self._session.as_deployed.ranking)
        for where, queries, setting, hits in answers:
            replayed = replay.hits(setting, page_depth(self._session), queries)
            compare_hits(hits, replayed, where, approximate)

    def _candidate_searches(self, plans: list[Plan]) -> list[tuple[str, dict[str, Any]]]:
        deployed = self._session.as_deployed
        queries = deployed.collection.queries
        originals = [_matching(deployed.ranking.request(q, deployed.baseline)) for q in queries]
        widened = candidate_queries(self._source, plans, originals)
        return [(q.id, search) for q, own in zip(queries, widened, strict=True) for search in own]

    def _deepen(self, depth: int) -> None:
        found = top_hits(self._source, [search for _, search in self._searches], depth)
        pools = dict(self._pools)
        for (query, _), docs in zip(self._searches, found, strict=True):
            pools[query] = np.union1d(pools[query], docs)
        self._pools = pools
        self._evidence = Evidence(PoolSource(self._source, pools))
        self._replay = self._replay_of(self._session.ranking)

    def _replay_of(self, ranking: Ranking) -> ReplayEvaluator:
        collection = self._session.collection
        pooled = cast(Ranking, _PooledPlans(ranking, self._source))
        return ReplayEvaluator(pooled, collection.queries, collection.judgments, self._evidence)

    def _finalists(self, settings: Settings) -> set[int]:
        session = self._session
        random = np.random.default_rng(session.options.seed)
        watched = settings.take(np.sort(random.permutation(len(settings))[:_SETTINGS_WATCHED]))
        weights = np.array([query.weight for query in session.collection.queries])
        totals = np.empty(len(watched))
        self._replay.expect(settings)
        for rows, values in self._replay.chunks(watched, session.measures[0]):
            totals[rows] = weights @ values
        return set(np.argsort(-totals.round(9), kind="stable")[:_FINALISTS].tolist())


class _PooledPlans:
    """The one part of a ranking that the replay uses."""

    def __init__(self, ranking: Ranking, whole: Source) -> None:
        self._ranking, self._whole = ranking, whole

    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]:
        plans = self._ranking.plans(queries, self._whole, case)
        return [pooled_plan(query.id, plan) for query, plan in zip(queries, plans, strict=True)]


def _matching(request: dict[str, Any]) -> dict[str, Any]:
    query: dict[str, Any] = request.get("query", {"match_all": {}})
    return filtered(query, request.get("post_filter"))
