"""Where ranking goes wrong, as the postings of the queries' own terms show it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ranktune.api.session.session import Session
from ranktune.collection.cells import listed
from ranktune.collection.types import Hits
from ranktune.index.keys import Derived, Key, Term
from ranktune.index.postings import Ordinals, Postings, TermStatistics
from ranktune.report.findings import Finding, counted, finding
from ranktune.scoring.bm25 import idf
from ranktune.scoring.parts import scoring_leaves
from ranktune.scoring.tree import Plan

_MOST_DOCUMENTS = 0.5
_NEARLY_ALWAYS = 0.95
_EVEN_LENGTH = 0.25
"""The standard deviation of a field's lengths, as a share of their mean."""
_FEWEST_POSTINGS = 20
_TERMS_SAMPLED = 300
_STUFFED_FREQ, _STUFFED_SHARE, _TOP = 7, 0.2, 3


def term_findings(session: Session, plans: Sequence[Plan], hits: Hits) -> list[Finding]:
    terms = [
        list(dict.fromkeys(term for leaf in scoring_leaves(plan.root) for term in _terms(leaf.key)))
        for plan in plans
    ]
    uses = Counter(term for each in terms for term in each)
    texts = set(session.ranking.fields)
    postings = {
        term: found
        for term in uses
        if term.field in texts and len(found := session.evidence[term]) and found.statistics
    }
    return [
        *_common_terms(postings, uses),
        *_flat_fields(postings),
        *_stuffing(session, postings, terms, hits),
    ]


def _terms(key: Key) -> Sequence[Term]:
    if isinstance(key, Derived):
        return [term for needed in key.inputs() for term in _terms(needed)]
    return (key,) if isinstance(key, Term) else ()


def _common_terms(postings: dict[Term, Postings], uses: Counter[Term]) -> Iterator[Finding]:
    common: dict[str, tuple[float, float, Term]] = {}
    for term, found in postings.items():
        documents = sum(shard[0].doc_count for shard in found.statistics)
        holding = sum(shard[0].doc_freq for shard in found.statistics)
        if holding > _MOST_DOCUMENTS * documents and holding >= _FEWEST_POSTINGS:
            weight = idf(TermStatistics(documents, 0, holding, 0))
            if holding / documents > common.get(term.text, (0,))[0]:
                common[term.text] = holding / documents, weight, term
    if not common:
        return
    (share, weight, term), *others = sorted(common.values(), key=lambda entry: -entry[0])
    also = f" Also in over half: {listed([entry[2].text for entry in others])}."
    yield finding(
        "common_term",
        f"“{term.text}” is in most documents, so it decides almost nothing",
        f"It is in the {term.field} of {share:.0%} of the documents and in "
        f"{counted(uses[term], 'query')}. Its idf is {weight:.2f}, where a word in 1% of them has "
        f"{idf(TermStatistics(10_000, 0, 100, 0)):.1f}." + (also if others else ""),
        "If it is a filler, drop it with --stopwords. If people mean it, reward it beside the "
        "other words with --phrase-boost, or boost a field in which it is rare.",
    )


def _flat_fields(postings: dict[Term, Postings]) -> Iterator[Finding]:
    by_field: defaultdict[str, list[Postings]] = defaultdict(list)
    for term, found in postings.items():
        by_field[term.field].append(found)
    for field, lists in by_field.items():
        lists = lists[:: len(lists) // _TERMS_SAMPLED + 1]
        counts = np.concatenate([np.bincount(p.kinds, minlength=len(p.freq)) for p in lists])
        freq = np.concatenate([p.freq for p in lists])
        length = np.concatenate([p.length for p in lists])
        once = counts[freq == 1].sum() / counts.sum()
        if counts.sum() < _FEWEST_POSTINGS or once < _NEARLY_ALWAYS:
            continue
        mean = np.average(length, weights=counts)
        spread = np.sqrt(np.average((length - mean) ** 2, weights=counts))
        even = spread <= _EVEN_LENGTH * mean
        seen = (
            f"Where a query term is in {field}, it is there just once {once:.0%} of the time, and "
            f"the field is {mean:.0f} terms long, give or take {spread:.1f}. "
        )
        yield finding(
            "flat_field",
            f"k1 and b have {'almost nothing' if even else 'little'} to work on in {field}",
            seen
            + (
                "With no repeats to damp and no lengths to even out, idf and boosts decide."
                if even
                else "With no repeats to damp, they only set how far a short one is favoured."
            ),
            f"Spend the effort on {field}.boost and on how fields combine, not on a finer grid.",
        )


def _stuffing(
    session: Session, postings: dict[Term, Postings], terms: Sequence[Sequence[Term]], hits: Hits
) -> Iterator[Finding]:
    repeated = {term for term, found in postings.items() if found.freq.max() >= _STUFFED_FREQ}
    grades = session.collection.judgments.grades
    suspects = [
        (query, own, hit.id, rank)
        for query, own in zip(session.collection.queries, terms, strict=True)
        if not repeated.isdisjoint(own)
        for rank, hit in enumerate(hits.get(query.id, [])[:_TOP], 1)
        if grades.get(query.id, {}).get(hit.id, 0) <= 0
    ]
    ordinals = session.source.ordinals({doc for _, _, doc, _ in suspects})
    docs = np.array(sorted(ordinals.values()), dtype=np.int32)
    stuffed = {term: found for term in repeated if (found := _stuffed(postings[term], docs))}
    cases = [
        (stuffed[term][ordinals[doc]], query, term, doc, rank)
        for query, own, doc, rank in suspects
        for term in own
        if stuffed and ordinals.get(doc) in stuffed.get(term, ())
    ]
    if cases:
        freq, query, term, doc, rank = max(cases, key=lambda case: case[0])
        queries = counted(len({case[1].id for case in cases}), "query")
        yield finding(
            "keyword_stuffing",
            "Documents that repeat a word reach the top",
            f"For {queries}, the first {_TOP} hits include a document that repeats a query word "
            f"and is not judged relevant. “{session.titles([doc]).get(doc) or doc}” has "
            f"“{term.text}” {freq:g} times in its {term.field}, and is hit {rank} for "
            f"“{query.text}”.",
            "A lower k1 makes repeats count less, but they still match. Filter such documents "
            "out, or add a signal that they cannot fake, such as popularity.",
        )


def _stuffed(found: Postings, docs: Ordinals) -> dict[int, float]:
    """The frequency in those of `docs` that the term fills. A field without norms cannot tell."""
    fills = (found.freq >= _STUFFED_FREQ) & (found.freq >= _STUFFED_SHARE * found.length)
    if not fills.any() or found.length.max() == 1:
        return {}
    at = np.minimum(found.docs.searchsorted(docs), len(found) - 1)
    at = at[(found.docs[at] == docs) & fills[found.kinds[at]]]
    return dict(zip(found.docs[at].tolist(), found.freq[found.kinds[at]].tolist(), strict=True))
