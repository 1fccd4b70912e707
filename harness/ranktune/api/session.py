"""A collection, an index and a way of ranking, open together: what every command works on."""

from collections.abc import Callable, Iterator, Sequence
from collections.abc import Collection as Several
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ranktune.api import blueprint as blueprints
from ranktune.api.blueprint import Blueprint
from ranktune.api.classic import needs_embedded, with_pagerank
from ranktune.api.holdings import Holding, differ_only_in_similarity, hold_corpus, hold_index
from ranktune.api.origin import origin_of
from ranktune.api.proof import page_depth, replay_unheld
from ranktune.api.rankings import NeedsEngineError, pinned_now
from ranktune.api.titles import title_of
from ranktune.collection.loading import load_collection
from ranktune.collection.types import Collection, Hits, Query
from ranktune.engine.mapping_file import read_mapping
from ranktune.errors import InputError
from ranktune.evaluation.measures import parse_measures
from ranktune.index.source import Source
from ranktune.options import Options
from ranktune.progress import say, stage
from ranktune.scoring.evidence import BorrowedEvidence, Evidence
from ranktune.scoring.ordering import name_hits, rank
from ranktune.scoring.settings import Case
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Setting

if TYPE_CHECKING:
    from ranktune.engine.client import Engine
    from ranktune.tuning.replay import ReplayEvaluator

Check = Callable[[Blueprint, Collection], object]
_IDS_CHECKED = 10_000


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
        return self.index is not None and (self.options.confirm_copy or self._fits(setting))

    def _fits(self, setting: Setting) -> bool:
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
        from ranktune.engine.failures import RejectedQueryError

        index = self.index
        if not self._fits(setting):
            index = self.holding.copy(self.ranking.configure(self.index_body, setting))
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

    @contextmanager
    def on_a_copy(self, setting: Setting) -> Iterator["Session"]:
        """This session on a scratch copy of the user's index, which ranktune may reconfigure."""
        body = self.ranking.configure(self.index_body, setting)
        yield replace(self, holding=self.holding.hold_copy(body))

    @contextmanager
    def variant(self, **changes: Any) -> Iterator["Session"]:
        """The same engine and collection under other options, and the same index if it will do."""
        options, corpus = replace(self.options, **changes), self.collection.corpus
        if self.index is not None and options.index is not None:
            holding = self.holding
            if options.mapping not in (None, self.options.mapping):
                if not options.confirm_copy:
                    blueprints.check_index_options(options)
                holding = self.holding.hold_copy(read_mapping(options.mapping))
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


@contextmanager
def open_session(
    options: Options, judged: bool = True, check: Check | None = None
) -> Iterator[Session]:
    """Files and options are checked, by `check` too, before an engine is started."""
    options = _settled(options)
    parse_measures(options.metric, options.metric_style)
    with stage("read"):
        collection = load_collection(options, judged)
    blueprint = None
    if options.index is None:
        if collection.corpus is None:
            raise InputError("There is nothing to search. Give --collection, --corpus or --index.")
        collection = replace(collection, corpus=with_pagerank(collection.corpus, options))
        with suppress(*([] if options.engine == "embedded" else [NeedsEngineError])):
            blueprint = _drafted(options, collection, None, check)

    with ExitStack() as stack:
        engine = None
        if options.engine != "embedded":
            from ranktune.engine.connect import connect

            with stage("start"):
                engine = stack.enter_context(connect(options))
        if options.index is not None:
            assert engine is not None
            holding = stack.enter_context(hold_index(options.index, engine, options))
            blueprint = _drafted(options, collection, engine, check, holding)
            _check_judged_documents(holding, collection)
        else:
            assert collection.corpus is not None
            blueprint = blueprint or _drafted(options, collection, engine, check)
            with stage("load"):
                holding = stack.enter_context(
                    hold_corpus(collection.corpus, blueprint.body, engine, options)
                )
        yield Session(options, collection, engine, blueprint, holding)


def _settled(options: Options) -> Options:
    """With `now` pinned, and with no engine where none has the model."""
    if reason := needs_embedded(options):
        if options.engine not in ("auto", "embedded") or options.index is not None:
            raise InputError(f"{reason.rstrip('.')}. Use --engine embedded, with a corpus.")
        options = replace(options, engine="embedded")
        say("Engine: embedded")
    if options.index is not None:
        blueprints.check_index_options(options)
        if options.engine == "embedded":
            raise InputError("The embedded engine has no --index. Give --corpus, or --engine URL.")
    return replace(options, now=pinned_now(options))


def _drafted(
    options: Options,
    collection: Collection,
    engine: "Engine | None",
    check: Check | None,
    holding: Holding | None = None,
) -> Blueprint:
    if holding and holding.index:
        blueprint = blueprints.for_index(options, holding.index)
    else:
        assert collection.corpus is not None
        blueprint = blueprints.for_corpus(options, collection.corpus, engine)
    if options.template is not None or options.template_id:
        for query in collection.queries:  # Names any placeholder that a query leaves unfilled.
            blueprint.ranking.request(query, blueprint.baseline)
    if check:
        check(blueprint, collection)
    if not options.fields and options.template is None and not options.template_id:
        say(f"Fields: {', '.join(blueprint.fields)} (choose others with --fields)")
    return blueprint


def _check_judged_documents(holding: Holding, collection: Collection) -> None:
    judged = list({doc: 0 for grades in collection.judgments.grades.values() for doc in grades})
    sample = judged[:: len(judged) // _IDS_CHECKED + 1]
    index = holding.index
    if index and sample and not index.search([{"query": {"ids": {"values": sample}}}], 1)[0]:
        raise InputError(
            f'No judged document, such as "{sample[0]}", is in the index {index.name}. '
            "The judgments have to name documents by their _id."
        )
