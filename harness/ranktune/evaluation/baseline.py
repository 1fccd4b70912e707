"""What the gate remembers: each query's scores and first page, and what they were measured on."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from ranktune.collection.types import Hit, Hits, Judgments, Query
from ranktune.evaluation.measures import Measure
from ranktune.evaluation.scores import top_grade
from ranktune.evaluation.summary import Summary

FORMAT = 1
PAGE = 10
"""A query with fewer hits has a short page."""
MOST_HITS_KEPT = 20
DECIMALS = 6


class Entry(msgspec.Struct, omit_defaults=True, kw_only=True):
    text: str
    values: dict[str, Any] = {}
    weight: float | None = None
    """None for the usual 1."""
    scores: dict[str, float]
    hits: list[str]
    judgments: str
    """A hash of the query's grades."""

    def asks(self, query: Query) -> bool:
        """Whether this is the same question, with the same share of traffic."""
        values = msgspec.json.decode(msgspec.json.encode(dict(query.values)))
        weight = 1 if self.weight is None else self.weight
        return (self.text, self.values, weight) == (query.text, values, query.weight)


class Baseline(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "baseline"
    metrics: dict[str, float]
    metric_style: str
    coverage: dict[str, float]
    tie_share: dict[str, float]
    no_hits: int
    short_pages: int
    top_grade: float
    params: dict[str, Any]
    origin: dict[str, Any]
    queries: dict[str, Entry]

    @property
    def hits(self) -> Hits:
        """Only the order was kept, so the scores stand for ranks."""
        return {
            query: [Hit(doc, -float(rank)) for rank, doc in enumerate(entry.hits, 1)]
            for query, entry in self.queries.items()
        }


class Changes(NamedTuple):
    """Query ids, by how they differ from the baseline's."""

    added: list[str]
    removed: list[str]
    reworded: list[str]
    rejudged: list[str]


def record(
    summary: Summary,
    hits: Hits,
    judgments: Judgments,
    measures: Sequence[Measure],
    about: Mapping[str, Any],
) -> Baseline:
    """`about` gives `metric_style`, `params` and `origin`."""
    kept, scores = hits_kept(measures), summary.per_query()
    entries = {
        query.id: Entry(
            text=query.text,
            values=dict(query.values),
            weight=None if query.weight == 1 else query.weight,
            scores=_rounded(scores[query.id]),
            hits=[hit.id for hit in hits.get(query.id, [])[:kept]],
            judgments=_fingerprint(judgments.grades.get(query.id, {})),
        )
        for query in summary.queries
    }
    return Baseline(
        metrics=_rounded(summary.means),
        coverage=_rounded(summary.coverage),
        tie_share=_rounded(summary.tie_share),
        no_hits=summary.no_hits,
        short_pages=sum(len(entry.hits) < PAGE for entry in entries.values()),
        top_grade=float(top_grade(judgments)),
        queries=entries,
        **about,
    )


def hits_kept(measures: Sequence[Measure]) -> int:
    return max([PAGE, *(measure.depth for measure in measures if measure.depth <= MOST_HITS_KEPT)])


def changes_since(baseline: Baseline, queries: Sequence[Query], judgments: Judgments) -> Changes:
    present = {query.id for query in queries}
    changes = Changes([], [query for query in baseline.queries if query not in present], [], [])
    for query in queries:
        entry = baseline.queries.get(query.id)
        if entry is None:
            changes.added.append(query.id)
        elif not entry.asks(query):
            changes.reworded.append(query.id)
        elif entry.judgments != _fingerprint(judgments.grades.get(query.id, {})):
            changes.rejudged.append(query.id)
    return changes


def _fingerprint(grades: Mapping[str, float]) -> str:
    listed = sorted((doc, float(grade)) for doc, grade in grades.items())
    return hashlib.sha256(msgspec.json.encode(listed)).hexdigest()[:8]


def _rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, DECIMALS) for name, value in values.items()}
