import http.server
import json
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from ranktune.api.lab.opening import open_lab
from report.samples import MARKUP

pytestmark = pytest.mark.browser


def settled(page):
    page.wait_for_selector("body[aria-busy=false] #hits li")
    return page.eval_on_selector_all("#hits li", "(hits) => hits.map((hit) => hit.dataset.id)")


def opened(browser, address):
    page = browser.new_page()
    page.goto(address)
    settled(page)
    return page


@contextmanager
def killed_afterwards(recipes, ratings):
    command = [sys.executable, "-m", "ranktune", "lab", "--collection", recipes]
    command += ["--engine", "embedded", "--ratings", ratings]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


@pytest.fixture
def address(recipes, tmp_path):
    options = {"engine": "embedded", "analyzer": "indonesian", "ratings": tmp_path / "ratings.csv"}
    with open_lab(recipes, **options) as url:
        yield url


def test_a_slider_makes_the_stuffed_and_the_relevant_recipe_change_places(browser, address):
    page = opened(browser, address)
    assert page.input_value("#text") == "ayam pedas"
    before, mean = settled(page), float(page.inner_text("#mean"))
    page.fill("[name=k1]", "0.4")
    after = settled(page)
    assert before.index("promo-ayam") < before.index("ayam-taliwang")
    assert after.index("ayam-taliwang") < [*after, "promo-ayam"].index("promo-ayam")
    assert float(page.inner_text("#mean")) > mean

    with page.expect_download() as download:
        page.click("[data-file='index.json']")
    assert '"k1": 0.4' in json.dumps(json.loads(download.value.path().read_text()))
    page.select_option("#model", "lm-dirichlet")
    page.wait_for_selector("[name=mu]")
    assert settled(page) != after
    assert browser.complaints == []


def test_ratings_from_two_tabs_survive_a_kill(browser, recipes, tmp_path):
    with killed_afterwards(recipes, tmp_path / "ratings.csv") as address:
        one, other = opened(browser, address), opened(browser, address)
        one.keyboard.press("1")
        other.keyboard.type("j0")
        for page in (one, other):
            page.wait_for_selector("text=Saved to")
    with killed_afterwards(recipes, tmp_path / "ratings.csv") as address:
        grades = opened(browser, address).locator("#hits .grade").all_inner_texts()
        assert grades[:2] == ["grade 1", "grade 0"]
    one.keyboard.press("2")
    one.wait_for_selector("#error:has-text('not saved')")


def test_markup_stays_text(browser, marked_up, tmp_path):
    options = {"engine": "embedded", "fields": "text", "ratings": tmp_path / "ratings.csv"}
    with open_lab(marked_up, **options) as address:
        page = opened(browser, address)
        page.keyboard.press("1")
        page.wait_for_selector("#hits li:first-child:has-text('grade 1')")
        assert settled(page)[0] == f"good {MARKUP}"
        assert page.inner_text("#chosen-title") == f"Good {MARKUP}"
        assert page.inner_text("#excerpt") == page.input_value("#text") == f"apple pear {MARKUP}"
        assert page.locator("img").count() == 0
        assert page.evaluate("window.ran") is None
    assert browser.complaints == []


class Blank(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_another_site_can_neither_read_nor_write(browser, address, tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    # Even a site that had the key would be stopped.
    outcomes = page.evaluate(
        """([root, key]) => {
          const body = JSON.stringify({ text: "sate", doc: "klepon", grade: 3 });
          const headers = { Authorization: `Bearer ${key}` };
          return Promise.allSettled([
            fetch(root),
            fetch(root + "rank", { method: "POST", body }),
            fetch(root + "rate", { method: "POST", body, headers }),
            fetch(root + "rate", { method: "POST", body, headers, mode: "no-cors" }),
          ]).then((all) => all.map((each) => each.status));
        }""",
        address.split("#"),
    )
    assert outcomes == ["rejected"] * 4
    page.set_content(f'<iframe src="{address}"></iframe>')
    assert page.frames[1].locator("#hits").count() == 0
    assert not (tmp_path / "ratings.csv").exists()
