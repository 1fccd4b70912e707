"""From a slider to the new ranking and measure, timed in Chromium on SciFact.

python benchmarks/lab.py [--engine URL]
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from ranktune.api.lab.opening import open_lab

SHARED = Path(os.environ.get("RANKTUNE_SHARED", Path(__file__).parents[2] / "shared"))
MOVES, MOVES_A_QUERY = 400, 20

# The clock stops when the new hits and measure are in the page and laid out.
MOVE = """([slider, share]) => new Promise((resolve) => {
  const sliders = document.querySelectorAll("#sliders input");
  const input = sliders[slider % sliders.length];
  input.value = +input.min + share * (input.max - input.min);
  new MutationObserver((_, observer) => {
    if (document.body.ariaBusy === "true") return;
    observer.disconnect();
    document.body.offsetHeight;
    resolve(performance.now() - start);
  }).observe(document.body, { attributeFilter: ["aria-busy"] });
  const start = performance.now();
  input.dispatchEvent(new Event("input"));
})"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="embedded")
    options = {"engine": parser.parse_args().engine, "analyzer": "english", "fields": "title,text"}
    random, times, start = np.random.default_rng(0), [], time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        open_lab(SHARED / "collections/scifact", ratings=f"{folder}/r.csv", **options) as address,
        sync_playwright() as playwright,
    ):
        ready = time.perf_counter() - start
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 820})
        page.goto(address)
        for move in range(MOVES):
            if move % MOVES_A_QUERY == 0:
                page.wait_for_selector("body[aria-busy=false]")
                page.select_option("#known", str(random.integers(300)))
                page.wait_for_selector("body[aria-busy=false] #hits li")
            times.append(page.evaluate(MOVE, [int(random.integers(60)), random.random()]))
            assert page.locator("#error").is_hidden(), page.inner_text("#error")
    median, high, worst = np.percentile(times, [50, 95, 100])
    print("| Lab on SciFact | Ready in | Median | 95th percentile | Worst | Target for the 95th |")
    print("|---|--:|--:|--:|--:|--:|")
    print(
        f"| {MOVES} random slider moves | {ready:.1f} s | {median:.0f} ms | {high:.0f} ms "
        f"| {worst:.0f} ms | 50 ms |"
    )


if __name__ == "__main__":
    main()
