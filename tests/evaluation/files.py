"""Small run files and judgments, written from plain lists."""

import csv
from pathlib import Path


def write_run(path, rankings):
    """A ranking is a list of documents, best first, or a mapping from document to score."""
    lines = []
    for query, ranking in rankings.items():
        scored = (
            ranking if isinstance(ranking, dict) else {d: 100 - at for at, d in enumerate(ranking)}
        )
        lines += [f"{query} Q0 {doc} {at} {scored[doc]} x\n" for at, doc in enumerate(scored, 1)]
    Path(path).write_text("".join(lines))
    return path


def write_qrels(path, grades):
    lines = [f"{q} 0 {doc} {grade}\n" for q, docs in grades.items() for doc, grade in docs.items()]
    Path(path).write_text("".join(lines))
    return path


def read_sheet(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_sheet(path, rating):
    rows = [row | {"rating": rating} for row in read_sheet(path)]
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
