"""Reading and checking a large JSON Lines corpus, against only parsing it with json or pandas."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

READERS = {
    "ranktune: parse, check ids, profile fields": """
from ranktune.collection.corpus import read_corpus
from ranktune.collection.profile import profile
count = profile(read_corpus(sys.argv[1])).count
""",
    "json.loads on each line": """
import json
count = len({json.loads(line)["_id"] for line in open(sys.argv[1], encoding="utf-8")})
""",
    "pandas.read_json": """
import pandas
count = len(pandas.read_json(sys.argv[1], lines=True))
""",
}
REPORT = "print(count, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)"


def write_corpus(path: Path, documents: int) -> None:
    draw = random.Random(0)
    words = ["".join(draw.choices("aeioubdklmnrst", k=draw.randint(3, 9))) for _ in range(20_000)]
    with path.open("w") as file:
        for id in range(documents):
            at = draw.randrange(len(words) - 60)
            title, text = " ".join(words[at : at + 6]), " ".join(words[at : at + 55])
            file.write(json.dumps({"_id": str(id), "title": title, "text": text}) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000)
    documents = parser.parse_args().documents
    print(f"| {documents:,} documents | Seconds | Against ranktune | Peak MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(corpus := Path(folder, "corpus.jsonl"), documents)
        seconds = []
        for name, script in READERS.items():
            start = time.perf_counter()
            command = [sys.executable, "-c", f"import resource, sys{script}{REPORT}", corpus]
            count, megabytes = map(int, subprocess.check_output(command).split())
            seconds.append(time.perf_counter() - start)
            if count != documents:
                sys.exit(f"{name} read {count:,} documents.")
            print(f"| {name} | {seconds[-1]:.1f} | {seconds[-1] / seconds[0]:.2f} | {megabytes} |")


if __name__ == "__main__":
    main()
