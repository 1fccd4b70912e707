"""Measure one setting, or a run file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ranktune.api.keywords import checked_keywords
from ranktune.api.measure.outputs import folder_for, listed, save
from ranktune.api.outputs import refuse_overwriting
from ranktune.collection import runs
from ranktune.collection.detection import name_of
from ranktune.collection.digests import judgments_digest, queries_digest
from ranktune.collection.loading import load_collection
from ranktune.collection.ranked import Run
from ranktune.collection.types import Collection, Hits
from ranktune.config import build_options
from ranktune.errors import InputError
from ranktune.evaluation.measures import MAX_CUTOFF, UNCUT_DEPTH, Measure, parse_measures
from ranktune.evaluation.placing import Placing, place_all, place_graded
from ranktune.evaluation.summary import Summary, summarise, threshold_notes
from ranktune.options import Data, Options
from ranktune.report.measured import evaluation_text
from ranktune.report.saved import FORMAT, RESULT

if TYPE_CHECKING:
    import pandas as pd

    from ranktune.api.session.session import Session
    from ranktune.scoring.values import Setting


@dataclass(frozen=True, repr=False)
class Evaluation:
    summary: Summary
    collection: Collection
    about: dict[str, Any]
    """`metric_style`, `params` and `origin`."""
    notes: list[str] = field(default_factory=list)
    source: Hits | Run = field(default_factory=dict)

    @property
    def metrics(self) -> dict[str, float]:
        return self.summary.means

    @property
    def per_query(self) -> "pd.DataFrame":
        import pandas as pd

        ids = pd.Index([query.id for query in self.summary.queries], name="query")
        return pd.DataFrame(self.summary.values, index=ids)

    @property
    def hits(self) -> Hits:
        return self.source if isinstance(self.source, dict) else self.source.hits()

    def to_dict(self) -> dict[str, Any]:
        summary = self.summary
        metric = next(iter(summary.values))
        return {
            "format": FORMAT,
            "kind": "eval",
            "metric": metric,
            "split": self.collection.split,
            "queries": len(summary.queries),
            "metrics": summary.means,
            **summary.figures(metric),
            "by_metric": {name: summary.figures(name) for name in summary.values},
            "rated": self.collection.judgments.rated,
            "notes": self.notes,
            **self.about,
            "weights": {query.id: query.weight for query in summary.queries if query.weight != 1},
            "per_query": summary.per_query(),
        }

    def with_hits(self) -> dict[str, Any]:
        """What `--out` saves: enough to score the ranking again under other judgments."""
        return self.to_dict() | {
            "texts": {query.id: query.text for query in self.summary.queries},
            "runs": {"best": listed(self.hits)},
            "grades": self.collection.judgments.grades,
        }

    def __repr__(self) -> str:
        return evaluation_text(self.to_dict())


@checked_keywords
def evaluate(
    collection: Data = None,
    *,
    run: Data = None,
    write_run: str | Path | None = None,
    depth: int | None = None,
    **options: Any,
) -> Evaluation:
    """Measure the present configuration or, with `run`, a run file, DataFrame or ranx Run.

    `write_run` names a TREC run file to write, with `depth` hits a query.
    """
    chosen = build_options({"collection": collection, **options})
    if depth is not None and not (write_run and 1 <= depth <= MAX_CUTOFF):
        raise InputError(f"--depth goes with --write-run, and is from 1 to {MAX_CUTOFF:,}.")
    refuse_overwriting([write_run], chosen, run)
    folder = folder_for(chosen.out, "eval") if chosen.out else None
    if run is not None:
        result = _evaluate_run(run, chosen)
    else:
        from ranktune.api.session.opening import open_session

        with open_session(chosen) as session:
            result = evaluate_session(session, (depth or UNCUT_DEPTH) if write_run else 0)
    if write_run:
        kept = depth or (None if run is not None else UNCUT_DEPTH)
        runs.write_run(Path(write_run), {query: page[:kept] for query, page in result.hits.items()})
    if folder:
        save(folder, result.with_hits(), {})
        result.notes.append(f"Saved in {folder / RESULT}.")
    return result


def evaluate_session(session: "Session", least_depth: int = 0) -> Evaluation:
    queries, judgments = session.collection.queries, session.collection.judgments
    hits = search_past_ties(session, session.baseline, least_depth)
    summary = summarise(place_all(hits, queries, judgments), queries, judgments, session.measures)
    about = {
        "metric_style": session.options.metric_style,
        "params": dict(session.baseline),
        "origin": session.origin(),
    }
    notes = threshold_notes(judgments, session.measures)
    return Evaluation(summary, session.collection, about, notes, hits)


def search_past_ties(session: "Session", setting: "Setting", least: int = 0) -> Hits:
    """The hits that the measures read, and those tied with the last, up to the thousandth."""
    from ranktune.api.session.proof import page_depth

    queries = session.collection.queries
    depth, page = max(measure.depth for measure in session.measures), page_depth(session)
    reach = max(page, least)
    hits = session.search(queries, setting, reach)
    # Where `page_depth` allows no look past the cut-off, a longer page is another ranking.
    while page > depth and reach < UNCUT_DEPTH:
        pages = ((query, hits.get(query.id, [])) for query in queries)
        queries = [
            query
            for query, shown in pages
            if len(shown) == reach and shown[-1].score == shown[depth - 1].score
        ]
        if not queries:
            break
        reach = min(reach * 8, UNCUT_DEPTH)
        hits |= session.search(queries, setting, reach)
    return hits


def _evaluate_run(data: Data, options: Options) -> Evaluation:
    measures = parse_measures(options.metric, options.metric_style)
    collection = load_collection(options, texts=False)
    run = open_run(data, options)
    summary, notes = summarise_run(run, name_of(data), collection, measures)
    origin = data_origin(collection)
    about = {"metric_style": options.metric_style, "params": {}, "origin": origin}
    notes += threshold_notes(collection.judgments, measures)
    return Evaluation(summary, collection, about, notes, run)


def data_origin(collection: Collection) -> dict[str, Any]:
    return {
        "queries": queries_digest(collection.queries),
        "judgments": judgments_digest(collection.judgments),
    }


def open_run(data: Data, options: Options) -> Run:
    run = runs.read_run(data)
    return run.without_self() if options.exclude_self else run


def summarise_run(
    run: Run, name: str, collection: Collection, measures: Sequence[Measure]
) -> tuple[Summary, list[str]]:
    queries, judgments = collection.queries, collection.judgments
    spans = dict(zip(run.queries, map(slice, run.starts[:-1], run.starts[1:]), strict=True))
    unjudged = len(spans.keys() - {query.id for query in queries})
    if spans and unjudged == len(spans):
        raise InputError(
            f'No query of {name} is judged: it has ids such as "{run.queries[0]}", and the '
            f'judgments have "{queries[0].id}". Give the judgments that belong to this run.'
        )
    grades = run.grades(judgments.grades)
    placings: list[Placing] = []
    for query in queries:
        span = spans.get(query.id, slice(0))
        judged = judgments.grades.get(query.id, {})
        placings.append(place_graded(grades[span], run.scores[span], judged))
    notes = [f"Queries of {name} left out for want of judgments: {unjudged:,}."] if unjudged else []
    if not any(len(at.ranks) for at in placings):
        notes.append(f"No hit of {name} is judged. Check that it uses the judgments' document ids.")
    longest = int(np.diff(run.starts).max(initial=0))
    reaching = [measure.reaching(longest) for measure in measures]
    return summarise(placings, queries, judgments, reaching), notes
