"""One run of `check`: search, count, compare, and account for what differs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ranktune.api.check.causes import peculiarities
from ranktune.api.check.faults import other_similarities, other_statistics, other_tokens
from ranktune.api.check.findings import Finding, index_findings, setting_findings
from ranktune.api.check.reckoning import Reckoning
from ranktune.api.session.session import Session
from ranktune.api.session.titles import title_of
from ranktune.collection.types import Hits, Query
from ranktune.engine.statistics.counted import Counts
from ranktune.engine.statistics.source import EngineSource, refusals_explained
from ranktune.errors import InputError, NotReplayableError
from ranktune.scoring.dsl.opaque import is_approximate

MOST_COUNTED = 100_000
"""In a larger index only the hits are counted, and df, N and avgdl are the engine's."""
_FAILING = {"similarity_not_in_effect", "indexed_tokens", "tie_order", "unexplained"}
_OPAQUE_TOLERANCE = 1e-5
_MADE_UP_QUERIES = 20
_MADE_UP_WORDS = 5


class Compared(NamedTuple):
    query: str
    doc: str
    engine: float
    reference: float | None
    """None where the reference does not rank the document as high."""
    status: Literal["identical", "explained", "different"]


@dataclass(frozen=True)
class Audit:
    queries: int
    compared: list[Compared]
    findings: list[Finding]
    notes: list[str]

    @property
    def passed(self) -> bool:
        return _FAILING.isdisjoint(finding["cause"] for finding in self.findings)


def audit(session: Session, top: int) -> Audit:
    source = session.source
    assert isinstance(source, EngineSource)
    queries = [query for query in session.collection.queries if query.text.strip()]
    notes = (
        [] if queries else ["No queries were given, so words from some documents were searched."]
    )
    queries = queries or _made_up_queries(session)
    top = min(top, source.layout.shards[0].shard.page)
    # On a user's index, what --set and --model claim is not what the engine is searched with.
    deployed = session.as_deployed
    engine = deployed.search(queries, deployed.baseline, top)
    ids = {hit.id for page in engine.values() for hit in page}
    if not ids:
        raise InputError("No query has a hit, so there is no score to check. Check --fields.")

    large = source.shard_starts[-1] > MOST_COUNTED
    docs = np.fromiter(source.layout.find(ids), dtype=np.int32) if large else None
    try:
        with refusals_explained():
            reckoning = Reckoning(session, queries, Counts(source, docs), top)
            compared = list(_compare(reckoning, engine))
            findings = _findings(reckoning, engine, compared)
    except NotReplayableError as error:
        raise InputError(f"The reference cannot score this: {str(error).rstrip('.')}.") from error
    return Audit(len(queries), compared, findings, [*notes, *_limits(reckoning)])


def _compare(reckoning: Reckoning, engine: Hits) -> Iterator[Compared]:
    for query, plan in zip(reckoning.queries, reckoning.plans, strict=True):
        own = dict(reckoning.hits(reckoning.rules)[query.id])
        page = [(doc, float(np.float32(score))) for doc, score in engine[query.id]]
        excused: dict[str, float] = {}
        if any(own.get(doc) != score for doc, score in page):
            excused = dict(reckoning.hits(replace(reckoning.rules, statistics="engine"))[query.id])
        tolerance = _OPAQUE_TOLERANCE * is_approximate(plan)
        for doc, score in page:
            row = Compared(query.id, doc, score, own.get(doc), "identical")
            if row.reference != score:
                # A near tie may push a document off the reference's page.
                other = excused.get(
                    doc, min(excused.values(), default=np.nan) if tolerance else np.nan
                )
                near = abs(other - score) <= tolerance * score
                row = row._replace(status="explained" if near else "different")
            yield row


def _findings(reckoning: Reckoning, engine: Hits, compared: list[Compared]) -> list[Finding]:
    findings = list(other_similarities(reckoning))
    different = next((row for row in compared if row.status == "different"), None)
    if different and not findings:
        findings.append(_cause_of(reckoning, different))
    if not reckoning.counts.whole:
        findings += [
            f for f in index_findings(reckoning.session) if f["cause"] == "deleted_documents"
        ]
    elif any(row.status != "identical" for row in compared):
        known = {finding["cause"] for finding in findings}
        findings += [each for each in other_statistics(reckoning) if each["cause"] not in known]
    else:
        findings += _other_orders(reckoning, engine)
    return [*findings, *setting_findings(reckoning.session), *peculiarities(reckoning)]


def _cause_of(reckoning: Reckoning, row: Compared) -> Finding:
    place = [query.id for query in reckoning.queries].index(row.query)
    message = (
        f"No known cause accounts for the score of document {row.doc} for query {row.query}. "
        "Set `ranktune explain` beside the engine's own explanation of it."
    )
    unexplained = Finding(cause="unexplained", message=message)
    return other_tokens(reckoning, place, row.doc) or unexplained


def _other_orders(reckoning: Reckoning, engine: Hits) -> Iterator[Finding]:
    reference = reckoning.hits(reckoning.rules)
    unlike = [q for q, page in engine.items() if list(dict(page)) != list(dict(reference[q]))]
    if unlike:
        message = (
            "The scores agree, but the engine lists other hits or another order for "
            f"{len(unlike):,} queries, such as {unlike[0]}. Replicas may order ties differently."
        )
        yield Finding(cause="tie_order", message=message)


def _limits(reckoning: Reckoning) -> Iterator[str]:
    counts = reckoning.counts
    if not counts.whole:
        yield (
            f"The index has over {MOST_COUNTED:,} documents, so frequencies and lengths were "
            f"counted for its {len(counts.docs):,} hits only; df, N and avgdl are the engine's."
        )
    if names := ", ".join(sorted(counts.uncountable)):
        yield f"_source lacks {names}, so the frequencies and lengths there are the engine's own."
    if any(map(is_approximate, reckoning.plans)):
        yield (
            "The scores of clauses that cannot be taken apart are the engine's own; a sum that "
            f"holds them counts as explained within {_OPAQUE_TOLERANCE:g}."
        )


def _made_up_queries(session: Session) -> list[Query]:
    assert session.index is not None
    hits = session.index.search([{"query": {"match_all": {}}}], _MADE_UP_QUERIES)[0]
    documents = session.documents([hit.id for hit in hits]).values()
    titles = (title_of(fields, session.ranking.fields) for fields in documents)
    texts = dict.fromkeys(" ".join(title.split()[:_MADE_UP_WORDS]) for title in titles)
    return [Query(text, text) for text in texts if text]
