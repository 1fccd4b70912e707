"""Searches for the documents that other settings would rank high.

An index that is only read gives hits at its own k1 and b alone. So each field is searched by
itself, as a large boost would rank; all are summed, as a tie breaker would; and the words are
counted once each, as k1 = 0 would.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ranktune.engine.bodies import Json
from ranktune.engine.index import hits_of
from ranktune.engine.statistics.matches import MOST_CLAUSES
from ranktune.engine.statistics.shards import BARE_HITS, IN_INDEX_ORDER, filtered, hit_parts
from ranktune.engine.statistics.source import EngineSource
from ranktune.engine.statistics.term_statistics import term_query
from ranktune.index.keys import Derived, Key, Phrase, Term
from ranktune.index.postings import Ordinals
from ranktune.scoring.bm25 import idf
from ranktune.scoring.tree import Leaf, Node, Plan

_HITS_A_REQUEST = 20_000


def candidate_queries(
    source: EngineSource, plans: Sequence[Plan], originals: Sequence[Json]
) -> list[list[Json]]:
    """For each plan and the query that it was made from, that query and those that widen it."""
    terms = [list(dict.fromkeys(_scoring_terms(plan.root)))[:MOST_CLAUSES] for plan in plans]
    source.terms.prepare(term for own in terms for term in own)
    return [
        [
            original,
            *(filtered(q, original if _narrows(plan.root) else None) for q in _wider(source, own)),
        ]
        for plan, own, original in zip(plans, terms, originals, strict=True)
    ]


def top_hits(source: EngineSource, queries: Sequence[Json], depth: int) -> list[Ordinals]:
    """Each query's best hits in every shard, in no set order."""
    layout = source.layout
    size = min(depth, layout.shards[0].shard.page)
    bodies = [
        BARE_HITS | {"query": query, "size": size, "sort": ["_score", *IN_INDEX_ORDER]}
        for query in queries
    ]

    def search(first: int) -> list[Ordinals]:
        by_shard = [
            [
                documents.of_hits(hits_of(answer), skip=1)
                for answer in documents.shard.searches(bodies[first : first + step], hit_parts())
            ]
            for documents in layout.shards
        ]
        return [layout.join(found) for found in zip(*by_shard, strict=True)]

    step = max(1, _HITS_A_REQUEST // size)
    return [
        docs for part in layout.limits.map(search, range(0, len(bodies), step)) for docs in part
    ]


def _wider(source: EngineSource, terms: list[Term]) -> Iterator[Json]:
    by_field: dict[str, list[Json]] = defaultdict(list)
    once: list[Json] = []
    for term in terms:
        query = term_query(source.terms.readers(term.field)[0].field, term.text)
        by_field[term.field].append(query)
        weight = np.max([idf(own) for (own,) in source.terms.statistics(term)])
        once.append({"constant_score": {"filter": query, "boost": max(float(weight), 0)}})
    groups = [*by_field.values(), once]
    if len(by_field) > 1:
        groups.append([query for own in by_field.values() for query in own])
    return ({"bool": {"should": group}} for group in groups if group)


def _scoring_terms(node: Node) -> Iterator[Term]:
    if isinstance(node, Leaf):
        yield from terms_behind(node.key) if node.parameters else ()
    else:
        for child in node.must + node.should:
            yield from _scoring_terms(child)


def terms_behind(key: Key) -> Iterator[Term]:
    if isinstance(key, Term):
        yield key
    elif isinstance(key, Phrase):
        yield from (Term(key.field, text) for text in key.terms)
    elif isinstance(key, Derived):
        for needed in key.inputs():
            yield from terms_behind(needed)


def _narrows(node: Node) -> bool:
    """Whether a document may hold one of the query's terms and still not match."""
    if isinstance(node, Leaf):
        return False
    strict = node.must or node.filter or node.must_not or node.minimum_should_match > 1
    return bool(strict) or any(map(_narrows, node.should))
