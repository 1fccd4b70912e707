"""How long the engine takes over two rankings' searches, measured turn by turn."""

import time
from dataclasses import dataclass

from ranktune.api.session.session import Session
from ranktune.scoring.values import Setting

_QUERIES = 100
_PAGE = 10
_ROUNDS = 4
_MOST_ROUNDS = 16


@dataclass(frozen=True)
class Latency:
    baseline_ms: float
    best_ms: float
    """For one query, in a batch of searches."""
    ratio: float


def compare_latency(before: Session, after: Session, setting: Setting, limit: float) -> Latency:
    """The quickest round counts. A new query warms up slowly, so a miss earns more rounds."""
    queries = before.collection.queries
    sample = queries[:: -(-len(queries) // _QUERIES)]
    sides = [(before, before.baseline), (after, setting)]
    batches = [[each.ranking.request(query, own) for query in sample] for each, own in sides]
    quickest = [float("inf")] * 2
    for done in range(_MOST_ROUNDS):
        if done >= _ROUNDS and quickest[1] <= limit * quickest[0]:
            break
        for side, (session, _) in enumerate(sides):
            assert session.index is not None
            started = time.perf_counter()
            session.index.search(batches[side], _PAGE)
            quickest[side] = min(quickest[side], time.perf_counter() - started)
    old, new = (1000 * seconds / len(sample) for seconds in quickest)
    return Latency(round(old, 3), round(new, 3), round(new / old, 2))
