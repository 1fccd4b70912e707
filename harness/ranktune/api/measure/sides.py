"""Run files, saved results and live settings, all measured on the same queries and judgments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ranktune.api.measure.evaluating import data_origin, evaluate_session, summarise_run
from ranktune.api.measure.operands import Change, Operand, RunFile, Saved
from ranktune.api.measure.saved_sides import saved_collection, saved_measures, saved_side
from ranktune.api.session.titles import title_of
from ranktune.collection.loading import corpus_of, load_collection
from ranktune.collection.types import Collection
from ranktune.config import build_options
from ranktune.evaluation.comparison import Side
from ranktune.evaluation.measures import Measure, parse_measures
from ranktune.evaluation.summary import threshold_notes
from ranktune.options import Options

if TYPE_CHECKING:
    from ranktune.api.session.session import Session

HITS_SHOWN = 100


@dataclass
class Sides:
    options: Options
    collection: Collection
    measures: Sequence[Measure]
    sides: list[Side] = field(default_factory=list)
    sessions: list["Session | None"] = field(default_factory=list)
    params: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def titles(self, ids: Iterable[str]) -> dict[str, str]:
        ids = list(dict.fromkeys(ids))
        if not ids:
            return {}
        if session := self._session:
            return session.titles(ids)
        return {doc: self._corpus_titles[doc] for doc in ids if doc in self._corpus_titles}

    def origin(self) -> dict[str, Any]:
        if session := self._session:
            return session.origin()
        return data_origin(self.collection) | {"seed": self.options.seed}

    @cached_property
    def _corpus_titles(self) -> dict[str, str]:
        """Of the documents on either side, in one pass over the corpus."""
        pages = (page for side in self.sides for page in (side.hits or {}).values())
        shown = {hit.id for page in pages for hit in page}
        corpus = self.collection.corpus or corpus_of(self.options) or ()
        return {
            doc: title_of(fields, ("text", "body", "contents", *fields))
            for doc, fields in corpus
            if doc in shown
        }

    @property
    def _session(self) -> "Session | None":
        return next(filter(None, reversed(self.sessions)), None)


@contextmanager
def open_sides(operands: Sequence[Operand], given: Mapping[str, Any]) -> Iterator[Sides]:
    """`given` holds the command's keywords. Live sides stay open, to explain their hits."""
    saved = [operand for operand in operands if isinstance(operand, Saved)]
    options = build_options(given)
    if saved and not options.metric:
        first, last = saved_measures(saved[0]), saved_measures(saved[-1])
        options = replace(options, metric=tuple([m for m in first if m in last] or first[:1]))
    if saved and not given.get("metric_style") and options.metric_style == Options.metric_style:
        style = saved[0].result.get("metric_style", options.metric_style)
        options = replace(options, metric_style=style)
    measures = parse_measures(options.metric, options.metric_style)

    with ExitStack() as stack:
        changes = [operand for operand in operands if isinstance(operand, Change)]
        sessions = _open_sessions([_changed(options, change) for change in changes], stack)
        if sessions:
            collection = sessions[0].collection
        elif saved and not (options.collection or options.qrels):
            collection = saved_collection(saved)
        else:
            collection = load_collection(options, texts=False)
        opened = Sides(options, collection, measures)
        for operand in operands:
            _add(opened, operand, sessions.pop(0) if isinstance(operand, Change) else None)
        opened.notes += threshold_notes(collection.judgments, measures)
        yield opened


def _add(opened: Sides, operand: Operand, session: "Session | None") -> None:
    collection, measures = opened.collection, opened.measures
    params: dict[str, Any] = {}
    if session:
        result = evaluate_session(session)
        side, params = Side(operand.label, result.summary, result.hits), dict(session.baseline)
    elif isinstance(operand, Saved):
        side = saved_side(operand, collection, measures)
        params = operand.result.get(operand.which, operand.result).get("params", {})
    elif isinstance(operand, RunFile):
        summary, notes = summarise_run(operand.run, operand.label, collection, measures)
        side = Side(operand.label, summary, operand.run.hits(min(measures[0].depth, HITS_SHOWN)))
        opened.notes += notes
    opened.sides.append(side)
    opened.sessions.append(session)
    opened.params.append(params)


def _changed(options: Options, change: Change) -> Options:
    checked = build_options(change.options)
    values = {name: getattr(checked, name) for name in change.options}
    values["set"] = {**options.set, **checked.set}
    return replace(options, **values)


def _open_sessions(wanted: Sequence[Options], stack: ExitStack) -> list["Session"]:
    if not wanted:
        return []
    from ranktune.api.session.classic import needs_embedded
    from ranktune.api.session.opening import open_session

    if any(map(needs_embedded, wanted)):
        wanted = [replace(o, engine="embedded") if o.engine == "auto" else o for o in wanted]
    first = stack.enter_context(open_session(wanted[0]))
    sessions = [first]
    for options in wanted[1:]:
        differing = [
            option
            for option in fields(Options)
            if getattr(options, option.name) is not getattr(wanted[0], option.name)
            and option.name != "set"
        ]
        if all(option.metadata["group"] in ("index", "query") for option in differing):
            changes = {option.name: getattr(options, option.name) for option in differing}
            sessions.append(stack.enter_context(first.variant(set=options.set, **changes)))
        else:
            options = replace(options, now=options.now or first.origin().get("now"))
            sessions.append(stack.enter_context(open_session(options)))
    return sessions
