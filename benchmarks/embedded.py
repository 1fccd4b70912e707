"""The embedded engine against bm25s, from raw text to nDCG@10, each as a whole process.

Both read the same files, drop the same stop words and stem with Snowball's `porter`, and ranktune
starts with an empty cache. bm25s has one field, so the same job for ranktune is title and text
copied into one; its default, two fields, is shown too. bm25s imports numba and scipy wherever they
are installed, as they are here. It needs neither, so it is also run with them hidden.
"""

import argparse
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

COLLECTIONS = Path(os.environ.get("RANKTUNE_SHARED", "../shared"), "collections")
FILM_QUERIES = 300
BM25S = """
import gzip, json, math, sys
sys.modules.update(dict.fromkeys(sys.argv[2:]))
import bm25s, orjson, Stemmer
folder = sys.argv[1]
ids, texts = [], []
for document in map(orjson.loads, gzip.open(f"{folder}/corpus.jsonl.gz")):
    ids.append(document["_id"])
    texts.append(f"{document['title']} {document['text']}")
grades = {}
for query, doc, grade in map(str.split, open(f"{folder}/qrels/test.tsv").readlines()[1:]):
    grades.setdefault(query, {})[doc] = int(grade)
queries = [q for q in map(orjson.loads, open(f"{folder}/queries.jsonl")) if q["_id"] in grades]
pipeline = {"stopwords": "en", "stemmer": Stemmer.Stemmer("porter"), "show_progress": False}
index = bm25s.BM25(k1=1.2, b=0.75)
index.index(bm25s.tokenize(texts, **pipeline), show_progress=False)
asked = bm25s.tokenize([query["text"] for query in queries], **pipeline)
pages, _ = index.retrieve(asked, k=10, show_progress=False)
dcg = lambda gains: sum(gain / math.log2(rank) for rank, gain in enumerate(gains[:10], 2))
total = 0
for query, page in zip(queries, pages):
    judged = grades[query["_id"]]
    ideal = dcg(sorted(judged.values(), reverse=True))
    total += dcg([judged.get(ids[doc], 0) for doc in page]) / ideal
print(json.dumps({"metrics": {"nDCG@10": total / len(queries)}}))
"""


class Run(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float
    ndcg: float


def write_films(folder: Path, copies: int) -> Path:
    """The films have no judgments, so each query is six words of one film, and has to find it."""
    with gzip.open(COLLECTIONS / "films" / "corpus.jsonl.gz") as lines:
        films = list(map(json.loads, lines))
    (folder / "qrels").mkdir(parents=True)
    with gzip.open(folder / "corpus.jsonl.gz", "wt", compresslevel=1) as corpus:
        for copy in range(copies):
            corpus.writelines(json.dumps({**f, "_id": f"{copy}-{f['_id']}"}) + "\n" for f in films)
    chance = random.Random(0)
    sought = chance.sample([film for film in films if len(film["text"]) > 200], FILM_QUERIES)
    with (folder / "queries.jsonl").open("w") as queries:
        for film in sought:
            text = " ".join(chance.sample(film["text"].split(), 6))
            print(json.dumps({"_id": film["_id"], "text": text}), file=queries)
    rows = [f"{f['_id']}\t{copy}-{f['_id']}\t1\n" for f in sought for copy in range(copies)]
    (folder / "qrels" / "test.tsv").write_text("".join(["query-id\tcorpus-id\tscore\n", *rows]))
    return folder


def commands(folder: Path, scratch: Path) -> dict[str, list[str]]:
    fields = {name: {"type": "text", "copy_to": "both"} for name in ("title", "text")}
    mapping = scratch / "mapping.json"
    mapping.write_text(
        json.dumps({"mappings": {"properties": {**fields, "both": {"type": "text"}}}})
    )
    ours = ["-m", "ranktune", "eval", "--collection", str(folder), "--engine", "embedded"]
    ours += ["--analyzer", "english", "--json"]
    return {
        "ranktune, one field": [*ours, "--mapping", str(mapping), "--fields", "both"],
        "ranktune, two fields": [*ours, "--fields", "title,text"],
        "bm25s": ["-c", BM25S, str(folder)],
        "bm25s, bare": ["-c", BM25S, str(folder), "numba", "scipy", "jax"],
    }


def run(arguments: list[str], scratch: Path) -> Run:
    # Both sides get compiled bytecode, as they have after `pip install`.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            stdout=subprocess.PIPE,
            env={**os.environ, **compiled, "RANKTUNE_CACHE": cache},
        )
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    ndcg = json.loads(output)["metrics"]["nDCG@10"]
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, ndcg)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="the best run of so many counts")
    parser.add_argument("--copies", type=int, default=10, help="of the films, in the last row")
    given = parser.parse_args()
    print("| Collection | Tool | Seconds | CPU seconds | Peak MB | nDCG@10 | Time / bare bm25s |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as writer:
        cases = [("SciFact", COLLECTIONS / "scifact", given.repeats)]
        for copies, repeats in ((1, given.repeats), (given.copies, 1)):
            # Apart from this process, whose own peak of memory a child's would otherwise start at.
            folder = writer.submit(write_films, Path(scratch, str(len(cases))), copies).result()
            cases.append((f"Films x {copies}", folder, repeats))
        for name, folder, repeats in cases:
            tools = commands(folder, Path(scratch))
            rounds = [{t: run(tools[t], Path(scratch)) for t in tools} for _ in range(repeats)]
            best = {tool: min(each[tool] for each in rounds) for tool in tools}
            for tool, each in best.items():
                print(
                    f"| {name} | {tool} | {each.seconds:.2f} | {each.processor_seconds:.2f} "
                    f"| {each.megabytes:.0f} | {each.ndcg:.4f} "
                    f"| {each.seconds / best['bm25s, bare'].seconds:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
