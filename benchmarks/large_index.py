"""A whole tune of a large index that is only read, against the loop of close, update and search.

Give it a throwaway engine: it makes an index there, and forbids scripts for a while. With --keep
the index stays, and the next run of the same size uses it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import ranktune
from ranktune.collection.types import Document
from ranktune.engine.bulk import create_index, fill
from ranktune.engine.connect import connect
from ranktune.engine.index import EngineIndex
from ranktune.options import Options

VOCABULARY = 200_000
RELEVANT_A_QUERY = 6
FIELDS = ("title", "text")
GRID = {"k1": "0.3:3:0.3", "b": "0:0.9:0.1", "title.boost": "0.5:5:0.5", "tie_breaker": "0:0.9:0.1"}
BODY = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0},
    "mappings": {"properties": {field: {"type": "text"} for field in FIELDS}},
}
WORDS = np.array([f"w{rank:x}" for rank in range(VOCABULARY)], dtype=object)
TRIALS = 12


def zipf(stop_words):
    """Draws words by Zipf's law, which a stop list leaves flatter at the top."""
    shares = np.cumsum(1 / (np.arange(VOCABULARY) + (2.7 if stop_words else 20)) ** 1.1)
    return lambda rng, count: WORDS[shares.searchsorted(rng.random(count) * shares[-1])].tolist()


def make_queries(documents, count, draw):
    """Each query's words, and the documents that are about it with their grades."""
    rng = np.random.default_rng(1)
    chosen = rng.choice(documents, (count, RELEVANT_A_QUERY), replace=False)
    return [
        (
            draw(rng, rng.integers(3, 8)),
            {int(d): int(rng.integers(1, 4)) for d in own},
        )
        for own in chosen
    ]


def make_documents(count, queries, draw):
    """Random words, among which a relevant document has some of its query's, the more if long."""
    rng = np.random.default_rng(2)
    topics = {doc: (words, grade) for words, grades in queries for doc, grade in grades.items()}
    for first in range(0, count, 10_000):
        size = min(10_000, count - first)
        lengths = np.column_stack([rng.integers(3, 12, size), rng.lognormal(4.3, 0.6, size) + 5])
        ends = np.cumsum(lengths.astype(int)).tolist()
        words = draw(rng, ends[-1])
        parts = [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        for doc, title, text in zip(range(first, count), parts[::2], parts[1::2], strict=False):
            about, grade = topics.get(doc, ((), 0))
            for word in about:
                title += [word] * (rng.random() < 0.08 * grade)
                text += [word] * rng.poisson(0.35 * grade * (len(text) / 80) ** 0.6)
            yield Document(str(doc), {"title": " ".join(title), "text": " ".join(text)})


def load(engine, name, count, queries, draw):
    if name in engine.request("GET", "/_alias"):
        if engine.request("GET", f"/{name}/_count")["count"] == count:
            return
        engine.request("DELETE", f"/{name}")
    create_index(engine, name, BODY, {"index.refresh_interval": "-1"})
    fill(engine, name, make_documents(count, queries, draw))
    engine.request("POST", f"/{name}/_flush")


def write_judgments(folder, queries):
    rows = [(" ".join(words), *pair) for words, grades in queries for pair in grades.items()]
    pd.DataFrame(rows, columns=["query", "docid", "rating"]).to_csv(
        folder / "qrels.csv", index=False
    )


def set_bm25(index, k1, b):
    index.set_similarities({"default": {"type": "BM25", "k1": k1, "b": b}})


def engine_trial_seconds(index, queries):
    """The JVM goes on getting quicker for some ten trials, so only the later half count."""
    match = [{"multi_match": {"query": " ".join(words), "fields": FIELDS}} for words, _ in queries]
    seconds = []
    for k1 in np.linspace(2.3, 1.2, TRIALS).round(1).tolist():
        start = time.perf_counter()
        set_bm25(index, k1, 0.75)
        index.search([{"query": query} for query in match], 10)
        seconds.append(time.perf_counter() - start)
    return median(seconds[TRIALS // 2 :])


def tune(options, out):
    """The command's result, its trials, its wall time and its peak memory in GB."""
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += [f"--sweep={name}={values}" for name, values in GRID.items()]
    start = time.perf_counter()
    command = [sys.executable, "-m", "ranktune", "tune", *flags, f"--out={out}"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit("The tune failed.")
    result = json.loads((out / "result.json").read_text())
    return result, pd.read_csv(out / "trials.csv"), seconds, usage.ru_maxrss / 1e6


def engine_measure(index, options, row):
    set_bm25(index, row["k1"], row["b"])
    try:
        fixed = {name: row[name] for name in ("title.boost", "tie_breaker")}
        return ranktune.evaluate(**options, set=fixed).to_dict()["metrics"]["nDCG@10"]
    finally:
        set_bm25(index, 1.2, 0.75)


def row_of(trials, params):
    same = np.isclose(trials[list(GRID)], [params[name] for name in GRID]).all(axis=1)
    return trials[same].iloc[0]


@contextmanager
def scripts_forbidden(engine):
    """The setting that forbids scripts outright needs a restart; this one refuses them as well."""
    engine.request("PUT", "/_cluster/settings", {"transient": {"script.max_size_in_bytes": 1}})
    try:
        yield
    finally:
        engine.request(
            "PUT", "/_cluster/settings", {"transient": {"script.max_size_in_bytes": None}}
        )


def breaker_trips(engine):
    nodes = engine.request("GET", "/_nodes/stats/breaker")["nodes"].values()
    return sum(breaker["tripped"] for node in nodes for breaker in node["breakers"].values())


def measure(engine, name, queries, folder):
    index = EngineIndex(engine, name, {name: BODY}, owned=True)
    write_judgments(folder, queries)
    options = {"engine": engine.url, "index": name, "fields": ",".join(FIELDS)}
    options |= {"qrels": folder / "qrels.csv", "unjudged": "irrelevant"}
    trial, trips = engine_trial_seconds(index, queries), breaker_trips(engine)
    # The JVM compiles all through the first tune, and part of the second.
    first, *later = (tune(options, folder / "exact") for _ in range(4))
    result, trials, seconds, _ = sorted(later, key=lambda run: run[2])[1]
    trial = min(trial, engine_trial_seconds(index, queries))
    yield "One warm trial of the engine loop", f"{trial:.2f} s"
    yield f"Tune of {len(trials):,} settings by {result['method']}", f"{seconds:.1f} s"
    yield "In trials of the engine loop", f"{seconds / trial:.1f}"
    yield "The first tune on this engine", f"{first[2]:.1f} s, {first[2] / trial:.1f} trials"
    yield "Peak memory", f"{max(run[3] for run in (first, *later)):.2f} GB"
    winner = row_of(trials, result["best"]["params"])
    for label, row in ("the winner", winner), ("b = 0", row_of(trials, {**winner, "b": 0})):
        gap = abs(engine_measure(index, options, row) - row["nDCG@10"])
        yield f"nDCG@10 at {label}, and its gap to the engine", f"{row['nDCG@10']:.6f}, {gap:.1e}"

    with scripts_forbidden(engine):
        result, bounds, seconds, memory = tune(options, folder / "pooled")
    loss = trials["nDCG@10"].max() - row_of(trials, result["best"]["params"])["nDCG@10"]
    excess = (bounds["nDCG@10"] - trials["nDCG@10"]).max()
    yield f"With scripts forbidden, by {result['method']}", f"{seconds:.1f} s, {memory:.2f} GB"
    yield "Its choice's true score, below the best", f"{loss:.5f}"
    yield "The most that it overstates any setting", f"{excess:.5f}"
    yield "Requests that a circuit breaker refused", breaker_trips(engine) - trips


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="local")
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--stop-words", action="store_true", help="as under `standard`")
    parser.add_argument("--keep", action="store_true")
    given = parser.parse_args()
    name = f"ranktune-benchmark-{given.documents}-{given.queries}"
    name += "-stop-words" * given.stop_words
    draw = zipf(given.stop_words)
    queries = make_queries(given.documents, given.queries, draw)
    with connect(Options(engine=given.engine)) as engine, tempfile.TemporaryDirectory() as folder:
        try:
            load(engine, name, given.documents, queries, draw)
            rows = list(measure(engine, name, queries, Path(folder)))
        finally:
            if not given.keep:
                engine.request("DELETE", f"/{name}", params={"ignore_unavailable": True})
    print(f"| {given.documents:,} documents, {given.queries:,} queries | {engine.description} |")
    print("|---|---|", *(f"| {label} | {value} |" for label, value in rows), sep="\n")


if __name__ == "__main__":
    main()
