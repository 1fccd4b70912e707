"""The postings of clauses that the engine runs whole."""

from collections.abc import Sequence

import numpy as np
import orjson

from ranktune.engine.index import EngineIndex, hits_of
from ranktune.engine.statistics.layout import Layout
from ranktune.engine.statistics.matches import Matches, Wanted
from ranktune.engine.statistics.shards import filtered
from ranktune.index.keys import Clause
from ranktune.index.postings import Postings


def wanted_clause(layout: Layout, key: Clause) -> list[Wanted]:
    """What to ask of each shard."""
    query = orjson.loads(key.json)
    query = query if key.scored else {"constant_score": {"filter": query}}
    return [Wanted(query, documents.size, None) for documents in layout.shards]


def count_matches(index: EngineIndex, keys: Sequence[Clause]) -> int:
    bodies = [
        {"query": orjson.loads(key.json), "size": 0, "track_total_hits": True} for key in keys
    ]
    return sum(
        answer["hits"]["total"]["value"] for answer in index.responses(bodies, ["hits.total"])
    )


def clause_postings(layout: Layout, count: int, by_shard: Sequence[Matches]) -> list[Postings]:
    """From each shard's matches of `count` clauses."""
    postings = []
    for asked in range(count):
        own = [each.where(slice(*each.asked.searchsorted([asked, asked + 1]))) for each in by_shard]
        scores = np.concatenate([each.scores for each in own])
        distinct, kinds = np.unique(scores, return_inverse=True)
        narrow = kinds.astype(np.uint16) if len(distinct) < 2**16 else kinds.astype(np.int32)
        docs = layout.join(each.docs for each in own)
        postings.append(Postings(docs, narrow, distinct.astype(np.float64), np.ones(len(distinct))))
    return postings


def scored_across_shards(
    index: EngineIndex, layout: Layout, key: Clause, own: Postings
) -> Postings:
    """The same matches as `dfs_query_then_fetch` scores them, which one shard alone cannot."""
    ids, query = layout.ids(own.docs.tolist()), orjson.loads(key.json)
    page = layout.shards[0].shard.page
    bodies = [
        {"query": filtered(query, {"ids": {"values": ids[at : at + page]}}), "size": page}
        | {"_source": False, "track_total_hits": False}
        for at in range(0, len(ids), page)
    ]
    answers = index.responses(bodies, keep=("hits.hits._id", "hits.hits._score"), batch=5)
    scores = {hit["_id"]: hit["_score"] for answer in answers for hit in hits_of(answer)}
    kept = np.array([id_ in scores for id_ in ids], dtype=bool)
    return Postings.of(
        own.docs[kept], np.array([scores[id_] for id_ in ids if id_ in scores], dtype=np.float32)
    )
