"""The report's size and speed with 84,000 settings and 5,000 queries.

python benchmarks/report.py [--engine URL]

The queries are SciFact's, each repeated with one word left out.
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

import pandas as pd
import ranktune
from playwright.sync_api import sync_playwright
from ranktune.collection.loading import load_collection
from ranktune.options import Options

SHARED = Path(os.environ.get("RANKTUNE_SHARED", Path(__file__).parents[2] / "shared"))
SCIFACT = SHARED / "collections/scifact"
QUERIES = 5000
SWEEP = {"k1": "0.1:4:0.1", "b": "0:1:0.05", "title.boost": "0.5:5:0.5", "tie_breaker": "0:0.9:0.1"}
SORT = """() => {
  const start = performance.now();
  document.querySelector("[data-sort=text]").click();
  document.body.offsetHeight;
  return performance.now() - start;
}"""


def judgments() -> pd.DataFrame:
    collection, rows = load_collection(Options(collection=SCIFACT)), []
    for number in range(QUERIES):
        repeat, place = divmod(number, len(collection.queries))
        query = collection.queries[place]
        words = query.text.split()
        del words[repeat % len(words)]
        for doc, grade in collection.judgments.grades[query.id].items():
            rows.append((f"q{number}", " ".join(words), doc, grade))
    return pd.DataFrame(rows, columns=["query_id", "query", "doc_id", "rating"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="embedded")
    options = {"engine": parser.parse_args().engine, "analyzer": "english", "fields": "title,text"}
    result = ranktune.tune(SCIFACT, qrels=judgments(), sweep=SWEEP, **options)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path, start = Path(folder, "report.html"), time.perf_counter()
        ranktune.render_report(result, html=path)
        rendering, size = time.perf_counter() - start, path.stat().st_size
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(path.as_uri())
        opening = page.evaluate("performance.getEntriesByType('navigation')[0].domComplete")
        sorting = page.evaluate(SORT)
        listed = page.inner_text("#shown").split()[-1]
    print("| Settings | Queries listed | Size | Gathering | Rendering | Opening | Sorting |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    print(
        f"| {result.settings_tried:,} | {listed} | {size / 1e6:.2f} MB "
        f"| {result.saved['seconds']['report']:.2f} s | {rendering:.2f} s "
        f"| {opening / 1000:.2f} s | {sorting:.0f} ms |"
    )


if __name__ == "__main__":
    main()
