"""What the report needs from an open index: titles, scores taken apart, and findings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ranktune.api.details.breakdown import break_down, is_text
from ranktune.api.details.signal_findings import signal_findings
from ranktune.api.details.term_findings import term_findings
from ranktune.api.details.word_findings import word_findings
from ranktune.api.session.session import Session
from ranktune.collection.types import Hits, Query
from ranktune.errors import NotReplayableError
from ranktune.evaluation.scores import score_hits
from ranktune.report.moved import HITS_SHOWN, moved_most
from ranktune.scoring.parts import scoring_leaves
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Setting


def gather_details(
    session_before: Session | None,
    setting_before: Setting,
    hits_before: Hits,
    session_after: Session | None,
    setting_after: Setting,
    hits_after: Hits,
) -> dict[str, Any]:
    """A side that came from a file has no session, and its scores stay whole."""
    session = session_after or session_before
    if session is None:
        return {}
    queries, judgments = session.collection.queries, session.collection.judgments
    old, new = (
        score_hits(hits, queries, judgments, session.measures[0]).tolist()
        for hits in (hits_before, hits_after)
    )
    moved = [queries[row] for row in moved_most(old, new)]
    before, after = (
        {query.id: hits.get(query.id, [])[:HITS_SHOWN] for query in moved}
        for hits in (hits_before, hits_after)
    )
    shown = {hit.id: None for pages in (before, after) for page in pages.values() for hit in page}
    details: dict[str, Any] = {"titles": session.titles(shown), "parts": {}}
    setting, hits = (setting_after, hits_after) if session_after else (setting_before, hits_before)
    findings = []
    try:
        if session_before:
            details["parts"]["baseline"] = _parts(session_before, setting_before, moved, before)
        if session_after:
            details["parts"]["best"] = _parts(session_after, setting_after, moved, after)
        plans = session.plans(queries, setting)
        details |= _out_of_reach(session, plans)
        findings += term_findings(session, plans, hits)
        findings += signal_findings(session, setting, hits)
    except NotReplayableError as error:
        details["parts_missing"] = str(error)
    return details | {"findings": findings + word_findings(session, list(shown))}


def _parts(
    session: Session, setting: Setting, queries: Sequence[Query], pages: Hits
) -> dict[str, Any]:
    plans = session.plans(queries, setting)
    ordinals = session.source.ordinals({hit.id for page in pages.values() for hit in page})
    return {
        query.id: break_down(plan, session.evidence, setting, pages[query.id], ordinals)
        for query, plan in zip(queries, plans, strict=True)
    }


def _out_of_reach(session: Session, plans: Sequence[Plan]) -> dict[str, Any]:
    """Relevant documents that the index lacks, and by query those that share no word with it."""
    grades = session.collection.judgments.grades
    relevant = {
        query.id: [doc for doc, grade in grades.get(query.id, {}).items() if grade > 0]
        for query in session.collection.queries
    }
    wanted = {doc for docs in relevant.values() for doc in docs}
    ordinals = session.source.ordinals(wanted)
    unmatched = {
        query: docs
        for (query, judged), plan in zip(relevant.items(), plans, strict=True)
        if (docs := _unmatched(session, plan, judged, ordinals))
    }
    return {"absent": sorted(wanted - ordinals.keys()), "unmatched": unmatched}


def _unmatched(
    session: Session, plan: Plan, ids: Sequence[str], ordinals: Mapping[str, int]
) -> list[str]:
    present = [doc for doc in ids if doc in ordinals]
    docs = np.array([ordinals[doc] for doc in present], dtype=np.int32)
    matched = np.zeros(len(docs), dtype=bool)
    keys = [leaf.key for leaf in scoring_leaves(plan.root)]
    texts = list(filter(is_text, keys))
    if keys and not texts:
        return []
    for key in reversed(texts):
        if len(postings := session.evidence[key].docs):
            matched |= postings.take(postings.searchsorted(docs), mode="clip") == docs
            if matched.all():
                break
    return [doc for doc, found in zip(present, matched.tolist(), strict=True) if not found]
