"""A shard's statistics for many terms, and the similarity that it really scores each field by."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from numpy import float32

from ranktune.engine.bodies import Json
from ranktune.engine.client import path_of
from ranktune.engine.failures import RefusedError
from ranktune.engine.index import hits_of
from ranktune.engine.statistics.explanations import Facts, explain_any_match
from ranktune.engine.statistics.shards import BARE_HITS, Shard, hit_parts
from ranktune.errors import NotReplayableError
from ranktune.index.postings import TermStatistics
from ranktune.index.schema import Field

_TERMS_A_REQUEST = 5000


class FieldStatistics(NamedTuple):
    terms: dict[str, TermStatistics]
    scoring: Facts
    """From the explanation of one match, and empty if there is none."""
    current: bool = True
    """False where the shard has changed since the view was taken: `total_freq` is then a guess."""


def term_query(field: Field, text: str) -> Json:
    """A boolean field's terms are T and F, which a query spells as true and false."""
    return {"term": {field.name: {"value": text == "T" if field.type == "boolean" else text}}}


def read_statistics(shard: Shard, field: Field, terms: Collection[str]) -> FieldStatistics:
    """Term vectors give thousands of terms at once, but of the shard as it is now.

    One explanation shows whether that is still the view's. If not, each term's explanation is read.
    """
    if field.type == "boolean":
        return _from_explanations(shard, field, dict.fromkeys(terms))
    try:
        found = _from_term_vectors(shard, field, list(terms))
    except RefusedError as error:
        return _from_explanations(shard, field, dict.fromkeys(terms), error.reason)
    commonest = max(found, key=lambda term: found[term].doc_freq)
    (facts,) = explain_any_match(shard, [term_query(field, commonest)])
    if facts is None and not found[commonest].doc_freq:
        search = BARE_HITS | {"size": 1, "query": {"terms": {field.name: list(terms)}}}
        if not hits_of(shard.search(search, hit_parts())):
            return FieldStatistics(found, {})
    if facts is not None and ("avgdl" not in facts or _agree(facts, found[commonest])):
        return FieldStatistics(found, facts)
    return _from_explanations(shard, field, found)


def _from_term_vectors(shard: Shard, field: Field, terms: list[str]) -> dict[str, TermStatistics]:
    """The terms are a made-up document's values, which the keyword analyser leaves whole."""
    found = {}
    params = {"preference": shard.preference, "realtime": False}
    for start in range(0, len(terms), _TERMS_A_REQUEST):
        some = terms[start : start + _TERMS_A_REQUEST]
        body = {
            "doc": {field.source: some},
            "fields": [field.name],
            "per_field_analyzer": {field.name: "keyword"},
            "term_statistics": True,
            "positions": False,
            "offsets": False,
        }
        answer = shard.engine.request("POST", path_of(shard.index, "_termvectors"), body, params)
        vector = answer.get("term_vectors", {}).get(field.name, {})
        whole, listed = vector.get("field_statistics", {}), vector.get("terms", {})
        count, length = whole.get("doc_count", 0), whole.get("sum_ttf", 0)
        for term in some:
            own = listed.get(term, {})
            found[term] = TermStatistics(count, length, own.get("doc_freq", 0), own.get("ttf", 0))
    return found


def _agree(facts: Facts, term: TermStatistics) -> bool:
    average = float32(term.total_length / max(term.doc_count, 1))
    shown = (facts.get("n", term.doc_freq), facts.get("N", term.doc_count), float32(facts["avgdl"]))
    return shown == (term.doc_freq, term.doc_count, average)


def _from_explanations(
    shard: Shard, field: Field, latest: Mapping[str, TermStatistics | None], refusal: str = ""
) -> FieldStatistics:
    queries = [term_query(field, term) for term in latest]
    explained = dict(zip(latest, explain_any_match(shard, queries), strict=True))
    scoring = next((facts for facts in explained.values() if facts is not None), None)
    absent = TermStatistics(0, 0, 0, 0)
    if scoring is None:
        return FieldStatistics({term: known or absent for term, known in latest.items()}, {})
    if "k1" not in scoring:
        if refusal and field.is_text:
            raise NotReplayableError(
                f"The engine refused the statistics of {field.name}: {refusal}"
            )
        # Its scores are constant. All that matters is that the term is looked for, in any number.
        everywhere = TermStatistics(*[2**31 - 1] * 4)
        terms = {term: known or everywhere for term, known in latest.items()}
        return FieldStatistics(terms, scoring, current=False)

    count = int(scoring["N"])
    length = round(float(float32(scoring["avgdl"])) * count)
    terms = {}
    for term, facts in explained.items():
        known = latest[term] or absent
        doc_freq = int(facts["n"]) if facts else min(known.doc_freq, count)
        terms[term] = TermStatistics(count, length, doc_freq, max(known.total_freq, doc_freq))
    return FieldStatistics(terms, scoring, current=False)
