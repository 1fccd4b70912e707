"""How long it takes to turn queries into plans, beside the time to score one setting of them.

Run: python benchmarks/lowering.py
"""

import os
import time
from pathlib import Path

from ranktune.api.session.opening import open_session
from ranktune.config import build_options
from ranktune.scoring.ordering import rank
from ranktune.scoring.settings import Case

SHARED = Path(os.environ.get("RANKTUNE_SHARED", Path(__file__).parents[2] / "shared"))
SHAPES = {
    "best_fields": {},
    "most_fields": {"query_type": "most_fields"},
    "cross_fields": {"query_type": "cross_fields"},
    "best_fields with a phrase boost": {"phrase_boost": 2},
}
REPEATS = 5


def least_seconds(job):
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def measure(session):
    queries, setting = session.collection.queries, session.baseline
    plans = session.plans(queries, setting)
    lowering = least_seconds(lambda: session.ranking.plans(queries, session.source, Case(setting)))
    scoring = least_seconds(lambda: [rank(plan, session.evidence, setting, 10) for plan in plans])
    return lowering / len(queries), lowering / scoring


def main():
    given = {"collection": SHARED / "collections" / "scifact", "fields": "title,text"}
    options = build_options({**given, "analyzer": "english", "engine": "embedded"})
    print("| Query on SciFact | CPU ms a query | Share of scoring it once |\n|---|---|---|")
    with open_session(options) as session:
        for name, changes in SHAPES.items():
            with session.variant(**changes) as variant:
                seconds, share = measure(variant)
            print(f"| {name} | {seconds * 1000:.3f} | {share:.0%} |")


if __name__ == "__main__":
    main()
