import json

import pytest
import ranktune
from ranktune.report.saved import read_result
from report.samples import MARKUP

pytestmark = pytest.mark.browser

COLOURS = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Set(new Uint32Array(data.buffer)).size;
}"""


def opened(browser, folder):
    browser.set_offline(True)
    page = browser.new_page()
    page.requested = []
    page.on("request", lambda request: page.requested.append(request.url))
    page.goto((folder / "report.html").as_uri())
    return page


def test_the_report_works_with_the_network_off(browser, demo):
    page = opened(browser, demo)
    assert page.requested == [page.url]
    assert page.inner_text("h1")
    canvases = page.locator("canvas").all()
    assert len(canvases) == 3
    assert all(canvas.evaluate(COLOURS) > 20 for canvas in canvases)

    page.fill("#search", "AYAM bakar")
    page.click("button.opener")
    assert page.locator(".query").count() == 1
    before, after = page.locator(".opened .card").all()
    for column in (before, after):
        assert column.locator("li").count() == 10
        assert {"unjudged", "grade 3"} <= set(column.locator(".grade").all_inner_texts())
    assert "bakar\ttitle" in after.locator(".parts").first.inner_text().replace("\n", "")

    page.fill("#search", "")
    page.click("[data-show=lost]")
    page.click("[data-sort=change]")
    rows = read_result(demo)["per_query"].values()
    lost = sorted((row["best"] - row["baseline"], row["text"]) for row in rows)
    shown = page.locator(".opener").all_inner_texts()
    assert [text.rsplit(" ", 1)[0] for text in shown] == [text for d, text in lost if d < 0]
    assert browser.complaints == []


def test_it_fits_a_phone_and_prints_light_from_the_dark(browser, demo):
    page = opened(browser, demo)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 340, "height": 700})
    page.click("button.opener")
    page.wait_for_function("() => document.documentElement.scrollWidth <= 340")
    ink = "getComputedStyle(document.body).color"
    on_screen = page.evaluate(ink)
    page.emulate_media(media="print")
    assert (on_screen, page.evaluate(ink)) == ("rgb(231, 235, 241)", "rgb(25, 32, 43)")
    assert browser.complaints == []


def test_the_copy_button_gives_the_deployable_file(browser, demo):
    browser.grant_permissions(["clipboard-read", "clipboard-write"])
    page = opened(browser, demo)
    page.click("[aria-label='Copy index.json']")
    page.wait_for_selector("text=Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert json.loads(copied) == json.loads((demo / "index.json").read_text())


def test_markup_stays_text(browser, marked_up_result):
    page = opened(browser, marked_up_result)
    page.click("button.opener")
    assert page.inner_text(".opener") == f"apple pear {MARKUP} query {MARKUP}"
    assert f"Good {MARKUP}" in page.inner_text(".opened")
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None
    assert browser.complaints == []


def test_a_notebook_shows_the_whole_page_in_a_frame(browser, demo):
    page = browser.new_page()
    page.set_content(ranktune.render_report(demo)._repr_html_())
    page.frame_locator("iframe").locator("button.opener").first.click()
    assert page.frame_locator("iframe").locator(".opened li").count() == 20
    assert browser.complaints == []
