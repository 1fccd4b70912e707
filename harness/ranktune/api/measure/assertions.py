"""Assertions on a search, whose failures show the queries and documents behind them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import orjson

from ranktune.api.measure.evaluating import Evaluation, evaluate_session
from ranktune.api.measure.gating import MAX_DROP, Terms, check_pins, gate_session
from ranktune.api.session.opening import open_session
from ranktune.api.session.session import Session
from ranktune.collection.types import Hit, Query
from ranktune.config import build_options
from ranktune.errors import InputError
from ranktune.evaluation.baseline import PAGE
from ranktune.evaluation.gate import label
from ranktune.evaluation.pins import Pin, Pins
from ranktune.options import Data
from ranktune.report.measured import trust_text

_QUERIES_SHOWN = 5
_HITS_SHOWN = 3


class Relevance:
    """One indexed configuration."""

    def __init__(self, session: Session, update: bool) -> None:
        self._session, self._update = session, update

    def evaluate(self, *metrics: str) -> Evaluation:
        with self._session.variant(metric=metrics or self._session.options.metric) as session:
            return evaluate_session(session)

    def search(self, text: str, top: int = PAGE, **values: Any) -> list[Hit]:
        query = Query(text, text, values)
        return self._session.search([query], self._session.baseline, top).get(text, [])

    def assert_no_regression(self, baseline: str | Path, max_drop: float = MAX_DROP) -> None:
        """All the checks of `ranktune gate`."""
        __tracebackhide__ = True
        try:
            terms = Terms.read(baseline, self._update, max_drop)
            inherited = terms.inherited(self._session.options, False)
        except InputError as error:
            raise InputError(_with_pytests_flag(error)) from None
        with self._session.variant(**inherited) as session:
            outcome = gate_session(session, terms)
        if not outcome.passed:
            raise AssertionError(_with_pytests_flag(outcome))

    def assert_at_least(self, metric: str, least: float) -> None:
        __tracebackhide__ = True
        result = self.evaluate(metric)
        name, values = next(iter(result.summary.values.items()))
        figures = result.summary.figures(name)
        if figures["score"] >= least:
            return
        lines = [f"{name} is {figures['score']:.4f}, below {least:g} {trust_text(figures)}"]
        lines += ["", "Worst queries:"]
        for row in values.argsort(kind="stable")[:_QUERIES_SHOWN].tolist():
            query = result.summary.queries[row]
            lines.append(f"  {values[row]:.3f}  {label(query.id, query.text)}")
            lines += self._page(query.id, result.hits.get(query.id, [])[:_HITS_SHOWN])
        raise AssertionError("\n".join(lines))

    def assert_in_top(self, query: str, doc: str, top: int = PAGE, **values: Any) -> None:
        """`query` is any text, or a judged query's id. `values` fill other placeholders."""
        __tracebackhide__ = True
        judged = (q for q in self._session.collection.queries if query in (q.id, q.text))
        asked = next(iter(()) if values else judged, Query(query, query, values))
        (check,) = check_pins(self._session, Pins([Pin(asked.id, str(doc), top)], [asked]))
        if not check.passed:
            hits = self._session.search([asked], self._session.baseline, min(top, PAGE))
            page = self._page(asked.id, hits.get(asked.id, []))
            raise AssertionError("\n".join([check.message, *page]))

    def _page(self, query: str, hits: Sequence[Hit]) -> Iterator[str]:
        titles = self._session.titles([hit.id for hit in hits])
        grades = self._session.collection.judgments.grades.get(query, {})
        for rank, hit in enumerate(hits, 1):
            grade = f"grade {grades[hit.id]:g}" if hit.id in grades else "unjudged"
            yield f"      rank {rank}, {grade}: {label(hit.id, titles.get(hit.id, ''))}"


class Searches:
    """The configurations of one test run, each kept open until `stack` closes."""

    def __init__(self, stack: ExitStack, defaults: Mapping[str, Any], update: bool) -> None:
        self._stack, self._defaults, self._update = stack, defaults, update
        self._open: dict[bytes, Relevance] = {}

    def open(self, collection: Data = None, **options: Any) -> Relevance:
        chosen = build_options({**self._defaults, "collection": collection, **options})
        # Values such as DataFrames can change between calls, so they never match.
        key = orjson.dumps(
            chosen,
            default=lambda value: str(value.resolve() if isinstance(value, Path) else uuid4()),
        )
        if key not in self._open:
            judged = bool(chosen.collection or chosen.qrels)
            session = self._stack.enter_context(open_session(chosen, judged))
            self._open[key] = Relevance(session, self._update)
        return self._open[key]


def _with_pytests_flag(message: object) -> str:
    return str(message).replace("with --update", "with --ranktune-update")


@contextmanager
def running_engine(given: Mapping[str, Any]) -> Iterator[Any]:
    """The `engine` option: as given, or the URL of an engine that this starts."""
    from ranktune.engine.connect import STARTED_KINDS, connect

    options = build_options(given)
    if options.engine not in STARTED_KINDS:
        yield options.engine
        return
    with connect(options) as engine:
        yield engine.url
