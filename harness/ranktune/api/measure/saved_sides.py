"""A saved result as one side of a comparison."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ranktune.api.measure.operands import Saved
from ranktune.collection.digests import judgments_digest
from ranktune.collection.types import Collection, Hit, Judgments, Query
from ranktune.errors import InputError
from ranktune.evaluation.comparison import Side
from ranktune.evaluation.measures import Measure, parse_measure
from ranktune.evaluation.placing import place_all
from ranktune.evaluation.summary import Summary, summarise


def saved_measures(saved: Saved) -> list[str]:
    result = saved.result
    return list(result["metrics"]) if result["kind"] == "eval" else [result["metric"]]


def saved_collection(results: Sequence[Saved]) -> Collection:
    """The queries and judgments that all these results were measured on."""
    if len({_judged_by(saved.result) for saved in results}) > 1:
        raise InputError(
            f"{results[0].label} and {results[-1].label} were measured on different judgments. "
            "Give --qrels or --collection to score both on the same."
        )
    fullest = max((saved.result for saved in results), key=lambda result: "grades" in result)
    judgments = Judgments(fullest.get("grades", {}), fullest["rated"])
    return Collection(None, _queries(fullest), judgments, fullest.get("split"))


def saved_side(saved: Saved, collection: Collection, measures: Sequence[Measure]) -> Side:
    label, result, which = saved
    queries, judgments = collection.queries, collection.judgments
    texts = {query.id: query.text for query in _queries(result)}
    for query in queries:
        if query.id not in texts:
            raise InputError(f'{label} lacks the query "{query.id}". Measure it again.')
        if query.text and texts[query.id] not in ("", query.text):
            raise InputError(
                f'In {label} the query {query.id} is "{texts[query.id]}", not "{query.text}". '
                "Measure both sides on the same queries."
            )
    if which not in result.get("runs", {}):
        return Side(label, _saved_scores(saved, collection, measures), None)
    hits = {query: [Hit(*hit) for hit in page] for query, page in result["runs"][which].items()}
    whole_run = "engine" not in result.get("origin", {})
    depth = max(parse_measure(name).depth for name in saved_measures(saved))
    for measure in measures:
        if measure.depth > depth and not whole_run:
            raise InputError(
                f"{label} holds {depth} hits a query, too few for {measure.name}. "
                f"Save it again with --metric {measure.name}."
            )
    longest = max(map(len, hits.values()), default=0)
    reaching = [measure.reaching(longest if whole_run else 0) for measure in measures]
    summary = summarise(place_all(hits, queries, judgments), queries, judgments, reaching)
    return Side(label, summary, hits)


def _saved_scores(saved: Saved, collection: Collection, measures: Sequence[Measure]) -> Summary:
    """`eval --json` prints no hits, so its scores can only be taken as they are."""
    label, result, _ = saved
    advice = "It holds no hits to score again: save it with `eval --out DIR`."
    if collection.judgments.grades and _judged_by(result) != judgments_digest(collection.judgments):
        raise InputError(f"{label} was measured on other judgments. {advice}")
    figures = result.get("by_metric", {})
    for measure in measures:
        if measure.name not in figures or (
            measure.family == "nDCG"
            and parse_measure(measure.name, result["metric_style"]) != measure
        ):
            raise InputError(f"{label} lacks {measure.name} in the style {measure.style}. {advice}")
    names = [measure.name for measure in measures]
    rows = [result["per_query"][query.id] for query in collection.queries]
    return Summary(
        collection.queries,
        values={name: np.array([row[name] for row in rows]) for name in names},
        coverage={name: figures[name]["coverage"] for name in names},
        tie_share={name: figures[name]["tie_share"] for name in names},
        no_hits=result["no_hits"],
    )


def _judged_by(result: dict[str, Any]) -> str:
    if "grades" in result:
        return judgments_digest(Judgments(result["grades"], result["rated"]))
    return str(result["origin"]["judgments"])


def _queries(result: dict[str, Any]) -> list[Query]:
    texts, weights = result.get("texts", {}), result.get("weights", {})
    return [
        Query(
            query,
            row.get("text", texts.get(query, "")),
            weight=row.get("weight", weights.get(query, 1.0)),
        )
        for query, row in result["per_query"].items()
    ]
