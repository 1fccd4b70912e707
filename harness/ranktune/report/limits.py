"""What tuning cannot fix: the best score that the judgments allow, and bad queries by cause."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ranktune.evaluation.measures import Measure, parse_measure
from ranktune.evaluation.placing import Placing, grades_of
from ranktune.report.findings import counted
from ranktune.report.moved import HITS_SHOWN, shortened

_POOR = 0.5
"""A query is listed if it gets less than this share of what its judgments allow."""
_BLAME = 1 / 3
"""Documents out of reach are its cause if they explain this share of what it lacks."""
_CAUSES = {
    "nothing_relevant": (
        "Nothing is rated relevant",
        "Find and rate a good document for each, or add the content that people are looking for.",
    ),
    "absent": (
        "Relevant documents are not in the index",
        "Index them, or update the judgments; `ranktune qrels lint` lists them.",
    ),
    "unmatched": (
        "Relevant documents share no word with the query",
        "No weight can find them. Add synonyms, stemming or spelling correction, search more "
        "fields, or add semantic search.",
    ),
    "unjudged": (
        "Most of the top hits are unjudged",
        "They count as irrelevant, and may not be. `ranktune qrels pool` writes a sheet to rate.",
    ),
}


class PoorQuery(NamedTuple):
    score: float
    id: str
    text: str
    detail: str


@dataclass
class Cause:
    name: str
    title: str
    advice: str
    queries: list[PoorQuery] = field(default_factory=list)


@dataclass(frozen=True)
class Limits:
    ceiling: float
    """The mean measure with every query's judged documents in their best order."""
    reachable: float | None
    """The same with only those that the query's words can find; None where that is unknown."""
    causes: list[Cause]


def limits_of(result: Mapping[str, Any]) -> Limits | None:
    if not (grades := result.get("grades")):
        return None
    style = result.get("metric_style") or result["origin"].get("metric_style") or "trec"
    measure, details = parse_measure(result["metric"], style), result.get("details") or {}
    top = max((max(each.values()) for each in grades.values() if each), default=0)
    absent, run = set(details.get("absent", ())), (result.get("runs") or {}).get("best", {})
    causes = {name: Cause(name, *words) for name, words in _CAUSES.items()}
    ceilings = []
    for query, row in result["per_query"].items():
        judged = grades.get(query, {})
        lost = {
            "absent": absent & judged.keys(),
            "unmatched": set(details.get("unmatched", {}).get(query, ())),
        }
        ideal = _ideal(judged, (), measure, top)
        out_of_reach = lost["absent"] | lost["unmatched"]
        reachable = _ideal(judged, out_of_reach, measure, top) if out_of_reach else ideal
        ceilings.append((ideal, max(reachable, row["best"]), row.get("weight", 1.0)))
        page = [doc for doc, _ in run.get(query, [])[: min(measure.depth, HITS_SHOWN)]]
        unjudged = sum(doc not in judged for doc in page) if result.get("rated") else 0
        if ideal == 0:
            cause, detail = "nothing_relevant", f"{counted(len(judged), 'document')} rated"
        elif row["best"] >= _POOR * ideal:
            continue
        elif ideal - reachable >= _BLAME * (ideal - row["best"]):
            cause = max(lost, key=lambda name: len(lost[name]))
            relevant = sum(grade > 0 for grade in judged.values())
            detail = f"{len(lost[cause])} of {relevant} relevant, such as {min(lost[cause])}"
        elif unjudged > len(page) / 2:
            cause, detail = "unjudged", f"{unjudged} of the first {len(page)} hits"
        else:
            continue
        text = shortened(row["text"] or query)
        causes[cause].queries.append(PoorQuery(row["best"], query, text, shortened(detail)))
    for each in causes.values():
        each.queries.sort(key=lambda poor: poor.score)
    table = np.array(ceilings)
    ceiling, within_reach = np.average(table[:, :2], axis=0, weights=table[:, 2]).tolist()
    found = [each for each in causes.values() if each.queries]
    return Limits(ceiling, within_reach if "unmatched" in details else None, found)


def _ideal(
    judged: Mapping[str, float], left_out: Collection[str], measure: Measure, top_grade: float
) -> float:
    grades = grades_of(judged)
    order = np.argsort(-grades, kind="stable")
    if left_out:
        order = order[np.array([doc not in left_out for doc in judged])[order]]
    order = order[: measure.depth]
    placing = Placing(grades, order, np.arange(len(order)), np.zeros(len(order)))
    return placing.value(measure.weights(grades, len(order), top_grade))
