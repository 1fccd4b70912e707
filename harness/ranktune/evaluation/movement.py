"""The queries that moved most, and the documents that moved them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ranktune.collection.types import Hit, Query
from ranktune.evaluation.comparison import Difference
from ranktune.evaluation.scores import traffic
from ranktune.evaluation.significance import NEGLIGIBLE


class DocumentMove(NamedTuple):
    doc: str
    grade: float
    before: int | None
    """The rank from 1, or None if it was not on the page."""
    after: int | None


class QueryMove(NamedTuple):
    query: Query
    before: float
    after: float
    documents: list[DocumentMove]


def moved_queries(
    difference: Difference, sign: int, limit: int, metric: str | None = None
) -> Iterator[QueryMove]:
    """Those that won (`sign` 1) or lost (-1) the most."""
    measure = next(each for each in difference.measures if metric in (None, each.name))
    sides = difference.before, difference.after
    queries = difference.after.summary.queries
    old, new = (side.summary.values[measure.name] for side in sides)
    change = sign * (new - old)
    order = np.argsort(-change * traffic(queries), kind="stable")
    for row in order[change[order] > NEGLIGIBLE][:limit].tolist():
        query = queries[row]
        pages = [s.hits.get(query.id, [])[: measure.depth] for s in sides if s.hits is not None]
        grades = difference.judgments.grades.get(query.id, {})
        documents = _moved_documents(pages, grades, sign) if len(pages) == len(sides) else []
        yield QueryMove(query, float(old[row]), float(new[row]), documents)


def _moved_documents(
    pages: Sequence[Sequence[Hit]], grades: Mapping[str, float], sign: int
) -> list[DocumentMove]:
    """Relevant documents that moved the query's way, the weightiest first."""
    old, new = ({hit.id: rank for rank, hit in enumerate(page, 1)} for page in pages)
    pull = {
        doc: sign * grade * (1 / new.get(doc, np.inf) - 1 / old.get(doc, np.inf))
        for doc, grade in grades.items()
        if grade > 0
    }
    moved = sorted((doc for doc in pull if pull[doc] > 0), key=lambda doc: -pull[doc])
    return [DocumentMove(doc, grades[doc], old.get(doc), new.get(doc)) for doc in moved]
