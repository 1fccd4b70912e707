"""Loading and searching a scratch index, against the plain way of doing each."""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path

from engine_loop import running
from ranktune.collection.loading import load_collection
from ranktune.collection.profile import profile
from ranktune.engine.connect import connect
from ranktune.engine.definition import index_body
from ranktune.engine.scratch import scratch_index
from ranktune.options import Options

COLLECTIONS = Path(os.environ.get("RANKTUNE_SHARED", "../shared")) / "collections"
CHORUS = COLLECTIONS / "chorus"
LOADS = {
    "SciFact": Options(collection=COLLECTIONS / "scifact", analyzer="english"),
    "Chorus": Options(corpus=CHORUS / "products.json.gz"),
    "Chorus, own mapping": Options(
        corpus=CHORUS / "products.json.gz", mapping=CHORUS / "schema.json"
    ),
}


def fastest(job: Callable[..., object], *arguments: object, runs: int) -> float:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        job(*arguments)
        times.append(time.perf_counter() - started)
    return min(times)


def main(url: str) -> None:
    with connect(Options(engine=url)) as engine:

        def load(body: dict, corpus: object) -> None:
            with scratch_index(engine, body, corpus):
                pass

        print("| Load | Documents | Seconds |\n|---|---:|---:|")
        for name, options in LOADS.items():
            corpus = load_collection(options, judged=False).corpus
            body, _ = index_body(options, profile(corpus))
            seconds = fastest(load, body, corpus, runs=2)
            print(f"| {name} | {profile(corpus).count:,} | {seconds:.1f} |", flush=True)

        scifact = load_collection(LOADS["SciFact"])
        body, fields = index_body(LOADS["SciFact"], profile(scifact.corpus))
        searches = [
            {"query": {"multi_match": {"query": query.text, "fields": fields}}}
            for query in scifact.queries
        ]
        print("\n| SciFact's queries | By `_id`, s | By sequence number, s | Ratio |")
        print("|---|---:|---:|---:|")
        with scratch_index(engine, body, scifact.corpus) as index:
            by_id = index.plain()
            by_id.loaded_ids = None
            for depth in (10, 100, 1000):
                slow, fast = (
                    fastest(way.search, searches, depth, runs=4) for way in (by_id, index)
                )
                print(f"| Top {depth} | {slow:.2f} | {fast:.2f} | {slow / fast:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", help="A URL. Default: a local engine.")
    with running(parser.parse_args().engine) as address:
        main(address)
