"""From options to an open session, with every check that can come before an engine starts."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from ranktune.api.session import blueprint as blueprints
from ranktune.api.session.blueprint import Blueprint
from ranktune.api.session.classic import needs_embedded, with_pagerank
from ranktune.api.session.holdings import Holding, hold_corpus, hold_index
from ranktune.api.session.rankings import NeedsEngineError, pinned_now
from ranktune.api.session.session import Session
from ranktune.collection.loading import load_collection
from ranktune.collection.types import Collection
from ranktune.errors import InputError
from ranktune.evaluation.measures import parse_measures
from ranktune.options import Options
from ranktune.progress import say, stage

if TYPE_CHECKING:
    from ranktune.engine.client import Engine

Check = Callable[[Blueprint, Collection], object]
_IDS_CHECKED = 10_000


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
