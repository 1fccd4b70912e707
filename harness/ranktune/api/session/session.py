"""A collection, an index and a way of ranking, open together: what every command works on."""

from collections.abc import Collection as Several
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ranktune.api.session import blueprint as blueprints
from ranktune.api.session.blueprint import Blueprint
from ranktune.api.session.classic import needs_embedded
from ranktune.api.session.holdings import Holding, differ_only_in_similarity, hold_corpus
from ranktune.api.session.origin import origin_of
from ranktune.api.session.proof import page_depth, replay_unheld
from ranktune.api.session.titles import title_of
from ranktune.collection.types import Collection, Hits, Query
from ranktune.engine.mapping_file import read_mapping
from ranktune.errors import InputError
from ranktune.evaluation.measures import parse_measures
from ranktune.index.source import Source
from ranktune.options import Options
from ranktune.scoring.evidence import BorrowedEvidence, Evidence
from ranktune.scoring.ordering import name_hits, rank
from ranktune.scoring.settings import Case
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Setting

if TYPE_CHECKING:
    from ranktune.engine.client import Engine
    from ranktune.tuning.replay import ReplayEvaluator


@dataclass(eq=False)
class Session:
    options: Options
    collection: Collection
    engine: "Engine | None"
    blueprint: Blueprint
    holding: Holding

    def __post_init__(self) -> None:
        self.measures = parse_measures(self.options.metric, self.options.metric_style)
        self.ranking, self.baseline = self.blueprint.ranking, self.blueprint.baseline
        self.index, self.index_body = self.holding.index, self.blueprint.body
        self._documents: dict[str, dict[str, Any]] = {}

    @property
    def source(self) -> Source:
        return self.holding.source

    @cached_property
    def evidence(self) -> Evidence:
        index = self.index
        if index is None or not index.owned:
            return self.holding.evidence
        similarities = self.ranking.similarities(self.baseline)
        return BorrowedEvidence(self.holding.evidence, lambda: index.set_similarities(similarities))

    @cached_property
    def replayer(self) -> "ReplayEvaluator":
        from ranktune.tuning.replay import ReplayEvaluator

        queries, judgments = self.collection.queries, self.collection.judgments
        return ReplayEvaluator(self.ranking, queries, judgments, self.evidence)

    def holds(self, setting: Setting) -> bool:
        """Whether the engine itself can be searched under this setting, if need be on a copy."""
        return self.index is not None and (self.options.confirm_copy or self.fits(setting))

    def fits(self, setting: Setting) -> bool:
        """False only for a similarity that a user's index does not have."""
        if self.index is None or self.index.owned:
            return True
        today = self.as_deployed
        return self.ranking.similarities(setting) == today.ranking.similarities(today.baseline)

    @cached_property
    def as_deployed(self) -> "Session":
        """A session whose baseline the engine holds: on a user's index, with its own similarity."""
        if self.index is None or self.index.owned:
            return self
        if self.options.model is not None:
            ours = self.ranking.knobs
            kept = {n: v for n, v in self.options.set.items() if ours[n].cost == "query"}
            options = replace(self.options, model=None, set=kept, sweep={})
            return replace(
                self, options=options, blueprint=blueprints.for_index(options, self.index)
            )
        knobs = self.ranking.knobs
        today = {
            n: v if knobs[n].cost == "query" else knobs[n].baseline
            for n, v in self.baseline.items()
        }
        if today == self.baseline:
            return self
        return replace(self, blueprint=replace(self.blueprint, baseline=today))

    def search(self, queries: Sequence[Query], setting: Setting, depth: int) -> Hits:
        """The engine's own hits wherever it can hold the setting, and otherwise the replay's."""
        if self.index is None:
            return self.replay(queries, setting, depth)
        if not self.holds(setting):
            return replay_unheld(self, queries, setting, depth)
        if not self.fits(setting):
            return self.on_a_copy(setting).search(queries, setting, depth)
        from ranktune.engine.failures import RejectedQueryError

        index = self.index
        if index.owned:
            index.set_similarities(self.ranking.similarities(setting))
        try:
            pages = index.search([self.ranking.request(q, setting) for q in queries], depth)
        except RejectedQueryError as error:
            query = queries[error.position or 0]
            raise InputError(
                f'The engine refuses the search for query {query.id} ("{query.text[:60]}"): '
                f"{error.reason}."
            ) from error
        return {query.id: page for query, page in zip(queries, pages, strict=True)}

    @cached_property
    def baseline_hits(self) -> Hits:
        return self.search(self.collection.queries, self.baseline, page_depth(self))

    def replay(self, queries: Sequence[Query], setting: Setting, depth: int) -> Hits:
        # The kernel is much faster, but only once a sweep has paid for loading it.
        if "replayer" in vars(self) and self.replayer.knows(queries):
            return self.replayer.hits(setting, depth, queries)
        pages = [rank(plan, self.evidence, setting, depth) for plan in self.plans(queries, setting)]
        return name_hits(queries, pages, self.evidence)

    def plans(self, queries: Sequence[Query], setting: Setting) -> list[Plan]:
        if "replayer" in vars(self) and self.replayer.knows(queries):
            return self.replayer.plans(setting, queries)
        plans = self.ranking.plans(queries, self.source, Case(setting))
        self.evidence.gather(plans)
        return plans

    def documents(self, ids: Several[str]) -> dict[str, dict[str, Any]]:
        ids = list(ids)
        if wanted := [doc for doc in ids if doc not in self._documents]:
            self._documents |= self.holding.documents(wanted)
        return {doc: self._documents[doc] for doc in ids if doc in self._documents}

    def titles(self, ids: Several[str]) -> dict[str, str]:
        found = self.documents(ids)
        return {doc: title_of(fields, self.ranking.fields) for doc, fields in found.items()}

    def origin(self) -> dict[str, Any]:
        return origin_of(self.options, self.collection, self.engine, self.ranking.fields)

    def on_a_copy(self, setting: Setting) -> "Session":
        """This session on a scratch copy of the user's index, which ranktune may reconfigure."""
        body = self.ranking.configure(self.index_body, setting)
        return replace(self, holding=self.holding.copy(body))

    @contextmanager
    def variant(self, **changes: Any) -> Iterator["Session"]:
        """The same engine and collection under other options, and the same index if it will do."""
        options, corpus = replace(self.options, **changes), self.collection.corpus
        if self.index is not None and options.index is not None:
            holding = self.holding
            if options.mapping not in (None, self.options.mapping):
                if not options.confirm_copy:
                    blueprints.check_index_options(options)
                holding = self.holding.copy(read_mapping(options.mapping))
            assert holding.index is not None
            blueprint = blueprints.for_index(options, holding.index)
            yield Session(options, self.collection, self.engine, blueprint, holding)
            return
        assert corpus is not None
        engine = None if needs_embedded(options) else self.engine
        blueprint = blueprints.for_corpus(options, corpus, engine)
        if engine is self.engine and differ_only_in_similarity(blueprint.body, self.index_body):
            yield replace(self, options=options, blueprint=blueprint)
            return
        with hold_corpus(corpus, blueprint.body, engine, options) as holding:
            yield Session(options, self.collection, engine, blueprint, holding)
