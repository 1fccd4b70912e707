"""A k1 by b grid on one field, against the same grid with bm25s and with Pyserini.

The peers analyse the corpus once, use every core, and are timed warm, on searching alone.
ranktune's time is all that its sweep needs: statistics, measuring and cross-validation. Pyserini
needs Java 21 and is no dependency of this project: install it to include it.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec

import bm25s
import pandas as pd
import ranktune
import Stemmer
from ranktune.collection.loading import load_collection
from ranktune.collection.types import Collection
from ranktune.options import Options
from sweep import COLLECTIONS

Trial = Callable[[float, float], object]
GRID = {"k1": "0.02:4:0.02", "b": "0:1:0.005"}
CORES = os.cpu_count() or 1


def with_bm25s(texts: dict[str, str], queries: list[str]) -> Trial:
    pipeline = {"stopwords": "en", "stemmer": Stemmer.Stemmer("porter"), "show_progress": False}
    corpus = bm25s.tokenize(list(texts.values()), **pipeline)
    asked = bm25s.tokenize(queries, return_ids=False, **pipeline)

    def trial(k1: float, b: float) -> object:
        # bm25s stores finished scores, so each setting is a new index.
        index = bm25s.BM25(k1=k1, b=b, backend="numba")
        index.index(corpus, show_progress=False)
        return index.retrieve(asked, k=10, n_threads=CORES, show_progress=False)

    return trial


def with_pyserini(texts: dict[str, str], queries: list[str], folder: str) -> Trial:
    from pyserini.index.lucene import LuceneIndexer
    from pyserini.search.lucene import LuceneSearcher

    indexer = LuceneIndexer(folder, threads=1)
    indexer.add_batch_dict([{"id": doc, "contents": text} for doc, text in texts.items()])
    indexer.close()
    searcher, numbers = LuceneSearcher(folder), [str(number) for number in range(len(queries))]

    def trial(k1: float, b: float) -> object:
        searcher.set_bm25(k1, b)
        return searcher.batch_search(queries, numbers, k=10, threads=CORES)

    return trial


def seconds_a_setting(trial: Trial) -> float:
    seconds = []
    for number in range(60):
        started = time.perf_counter()
        trial(0.5 + number / 40, number / 60)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[-20:])


def texts_of(collection: Collection) -> dict[str, str]:
    return {doc.id: f"{doc.fields['title']} {doc.fields['text']}" for doc in collection.corpus}


def with_ranktune(name: str, collection: Collection) -> tuple[int, float]:
    corpus = pd.DataFrame(texts_of(collection).items(), columns=["id", "text"])
    files = {"queries": COLLECTIONS / name / "queries.jsonl"}
    files["qrels"] = COLLECTIONS / name / "qrels" / "test.tsv"
    options = {"engine": "embedded", "analyzer": "english", "fields": "text", "sweep": GRID}
    runs = [ranktune.tune(corpus=corpus, **files, **options) for _ in range(5)]
    stages = (run.saved["seconds"] for run in runs)
    seconds = statistics.median(spent["statistics"] + spent["sweep"] for spent in stages)
    return runs[0].settings_tried, seconds


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    names = ("cranfield", "cisi", "scifact")
    collections = {name: load_collection(Options(collection=COLLECTIONS / name)) for name in names}
    # First, because the peers leave a JVM and pools of threads running in this process.
    ours = {name: with_ranktune(name, collection) for name, collection in collections.items()}
    print("| Collection | ranktune | bm25s | Pyserini | Times the faster peer |")
    print("|---" * 5 + "|")
    for name, collection in collections.items():
        texts, queries = texts_of(collection), [query.text for query in collection.queries]
        peers = [seconds_a_setting(with_bm25s(texts, queries))]
        if find_spec("pyserini"):
            with tempfile.TemporaryDirectory() as folder:
                peers.append(seconds_a_setting(with_pyserini(texts, queries, folder)))
        tried, seconds = ours[name]
        shown = [f"{peer * 1000:.0f} ms a setting" for peer in peers] + ["not installed"]
        print(
            f"| {name} | {tried:,} settings in {seconds:.2f} s | {shown[0]} | {shown[1]} | "
            f"{min(peers) * tried / seconds:,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
