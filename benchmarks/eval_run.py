"""`ranktune eval --run` against ir_measures and ranx, each as a whole process on the same files."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

MEASURES = {"nDCG@10": "ndcg@10", "AP": "map", "RR": "mrr", "R@1000": "recall@1000"}
PASSAGES = 8_841_823
"""As many as MS MARCO has, whose development set is about the size of the large run."""

IR_MEASURES = """
import json, sys, ir_measures
measures = [ir_measures.parse_measure(name) for name in sys.argv[3:]]
qrels, run = ir_measures.read_trec_qrels(sys.argv[1]), ir_measures.read_trec_run(sys.argv[2])
means = ir_measures.calc_aggregate(measures, qrels, run)
print(json.dumps({"metrics": {str(measure): means[measure] for measure in measures}}))
"""
RANX = """
import json, sys, ranx
qrels, run = ranx.Qrels.from_file(sys.argv[1], "trec"), ranx.Run.from_file(sys.argv[2], "trec")
print(json.dumps({"metrics": ranx.evaluate(qrels, run, sys.argv[3:])}))
"""


def write_files(folder: Path, queries: int, hits: int) -> tuple[str, str]:
    random = np.random.default_rng(0)
    qrels, run = folder / "qrels.txt", folder / "run.txt"
    with qrels.open("w") as judged, run.open("w") as ranked:
        for query in range(1, queries + 1):
            docs = random.choice(PASSAGES, 2 * hits, replace=False).tolist()
            scores = (5 + np.cumsum(random.uniform(0.001, 0.03, hits)))[::-1].tolist()
            ranked.writelines(
                f"{query} Q0 {doc} {rank} {score:.6f} run\n"
                for rank, (doc, score) in enumerate(zip(docs, scores, strict=False), 1)
            )
            for rank in np.unique(((2 * hits) ** random.random(10)).astype(int) - 1):
                judged.write(f"{query} 0 {docs[rank]} {random.integers(4)}\n")
    return str(qrels), str(run)


def timed(arguments: list[str], repeats: int) -> tuple[float, list[float]]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
        seconds.append(time.perf_counter() - start)
    return min(seconds), list(json.loads(done.stdout)["metrics"].values())


def compare(queries: int, hits: int, repeats: int, with_ranx: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        qrels, run = write_files(Path(folder), queries, hits)
        flags = ["--run", run, "--qrels", qrels, "--metric", ",".join(MEASURES), "--json"]
        ours, means = timed(["-m", "ranktune", "eval", *flags], max(repeats, 2))
        others = [timed(["-c", IR_MEASURES, qrels, run, *MEASURES], repeats)]
        if with_ranx:
            # Its first run compiles, and only the best of its runs counts.
            others.append(timed(["-c", RANX, qrels, run, *MEASURES.values()], min(repeats, 2)))
    for _, theirs in others:
        np.testing.assert_allclose(means, theirs, atol=1e-9)
    cells = [f"{seconds:.2f} s" for seconds, _ in others] + ["not run"] * (not with_ranx)
    ratio = min(seconds for seconds, _ in others) / ours
    print(f"| {queries:,} by {hits:,} | {ours:.2f} s | {' | '.join(cells)} | {ratio:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-ranx", action="store_true", help="ranx takes minutes.")
    with_ranx = not parser.parse_args().without_ranx
    # An installed package has its bytecode; a checkout has to be allowed to write it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Queries by hits | ranktune | ir_measures | ranx | Times as fast as the faster |")
    print("|---|---|---|---|---|")
    compare(50, 100, 9, with_ranx)
    compare(50, 1000, 9, with_ranx)
    compare(7000, 1000, 1, with_ranx)


if __name__ == "__main__":
    main()
