"""The tables of docs/models.md: every model on three collections, and CISI's Boolean queries.

With --engine, also how closely the embedded engine follows that one on every shared collection.
"""

import argparse
import os
import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path

import ranktune
from ranktune.analysis.analyzer import Analyzer
from ranktune.api.session.classic import WHOLE_TEXT_MODELS
from ranktune.collection.loading import read_corpus, read_judgments
from ranktune.engine.connect import connect
from ranktune.options import Options
from ranktune.scoring.models import model_names

SHARED = Path(os.environ.get("RANKTUNE_SHARED", "../shared"))
FOLDER = SHARED / "collections"
ENGLISH = {"analyzer": "english", "fields": ("title", "text")}
COLLECTIONS = {
    "Cranfield": {"collection": FOLDER / "cranfield", **ENGLISH},
    "CISI": {"collection": FOLDER / "cisi", **ENGLISH},
    "TyDi": {"collection": FOLDER / "tydiqa-id", "analyzer": "indonesian", "fields": ("text",)},
    "SciFact": {"collection": FOLDER / "scifact", **ENGLISH},
    "Chorus": {
        "corpus": FOLDER / "chorus/products.json.gz",
        "qrels": FOLDER / "chorus/ratings.csv",
        "analyzer": "english",
        "fields": ("title", "short_description"),
    },
    "Films": {"corpus": FOLDER / "films/corpus.jsonl.gz", **ENGLISH},
}


def table(header: list[str], rows) -> None:
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        cells = (f"{cell:.4f}" if isinstance(cell, float) else cell for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def measured(*metrics: str, engine: str = "embedded", **options) -> list[float]:
    means = ranktune.evaluate(engine=engine, metric=metrics, **options).to_dict()["metrics"]
    return [means[name] for name in metrics]


def every_model() -> None:
    names = ["Cranfield", "CISI", "TyDi"]
    choices = {f"`{name}`": {"model": name} for name in (*model_names(), *WHOLE_TEXT_MODELS)}
    choices |= {"`bm25 --expand 5`": {"expand": 5}, "`bm25 --spelling`": {"spelling": True}}
    choices |= {"`bm25 --phrase-boost 1`": {"phrase_boost": 1}}
    rows = (
        [label, *(measured("nDCG@10", **COLLECTIONS[name], **choice)[0] for name in names)]
        for label, choice in choices.items()
    )
    table(["Model", *names], rows)


def boolean_queries() -> dict[str, str]:
    """SMART's `#and ('a', #or ('b', 'c'))`, as `("a" AND ("b" OR "c"))`."""
    queries = {}
    text = (SHARED / "formats/smart/CISI.BLN").read_text()
    for number, query in re.findall(r"#q(\d+)\s*=([^;]*);", text):
        unclosed: list[list[str]] = [[]]
        for operator, word in re.findall(r"#(\w+)|'([^']*)'|\)", query):
            if operator:
                unclosed.append([operator.upper()])
            elif word:
                unclosed[-1].append(f'"{word}"')
            else:
                operator, *operands = unclosed.pop()
                joined = f" {operator} ".join(operands)
                unclosed[-1].append(f"(NOT {joined})" if operator == "NOT" else f"({joined})")
        [[queries[number]]] = unclosed
    return queries


def boolean_against_pnorm() -> None:
    queries = boolean_queries()
    grades = read_judgments(Options(collection=FOLDER / "cisi")).grades
    cisi = {**COLLECTIONS["CISI"], "qrels": {query: grades[query] for query in queries}}
    choices = {f"`{name}`": {"model": name} for name in ("boolean", "boolean-ranked")}
    choices |= {f"`pnorm`, p = {p}": {"model": "pnorm", "set": {"p": p}} for p in (9, 5, 2, 1)}
    metrics = ("nDCG@10", "AP", "R@100")
    rows = [
        [name, *measured(*metrics, **cisi, queries=queries, **c)] for name, c in choices.items()
    ]
    rows.append(["`bm25`, on the same questions in prose", *measured(*metrics, **cisi)])
    table([f"{len(queries)} Boolean queries", *metrics], rows)


def agreement(url: str) -> None:
    """Tokens are compared on each distinct run of non-spaces, counted as often as it occurs."""
    rows = []
    with connect(Options(engine=url)) as engine:
        for name, options in COLLECTIONS.items():
            corpus = read_corpus(options.get("corpus") or options["collection"] / "corpus.jsonl.gz")
            texts = (each.fields.get(field) or "" for each in corpus for field in options["fields"])
            chunks = Counter(chunk for text in texts for chunk in text.split(" "))
            shares = [
                f"{same_tokens(engine, analyzer, chunks):.3%}"
                for analyzer in ("standard", "whitespace", options["analyzer"])
            ]
            scores = [
                "-" if name == "Films" else measured("nDCG@10", engine=where, **options)[0]
                for where in ("embedded", url)
            ]
            rows.append([name, *shares, *scores])
    analyzers = ["`standard`", "`whitespace`", "Its language's"]
    table(["Collection", *analyzers, "nDCG@10, embedded", "nDCG@10, engine"], rows)


def same_tokens(engine, name: str, chunks: Counter) -> float:
    by_count: dict[int, list[str]] = {}
    for chunk, count in chunks.items():
        by_count.setdefault(count, []).append(chunk)
    analyzer, same, total = Analyzer.named(name, {}), 0, 0
    for count, group in by_count.items():
        for batch in zip_longest(*[iter(group)] * 1000):
            text = " ".join(filter(None, batch))
            answer = engine.request("POST", "/_analyze", {"analyzer": name, "text": text})
            theirs = Counter(token["token"] for token in answer["tokens"])
            ours = Counter(token[0] for token in analyzer(text))
            same += count * (ours & theirs).total()
            total += count * (ours | theirs).total()
    return same / total


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", metavar="URL")
    url = parser.parse_args().engine
    every_model()
    boolean_against_pnorm()
    if url:
        agreement(url)
