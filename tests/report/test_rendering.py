"""`ranktune report`, the Markdown and the notebook view."""

import html
import json
import re
import shutil

import pytest
import ranktune
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from ranktune.report.markdown import escape
from ranktune.report.page import render_html, render_notebook
from ranktune.report.saved import read_result
from report.samples import MARKUP

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_the_page_is_rendered_again_as_it_was(run, demo, tmp_path):
    shutil.copy(demo / "result.json", tmp_path)
    run("report", tmp_path)
    assert (tmp_path / "report.html").read_bytes() == (demo / "report.html").read_bytes()


def test_markdown_is_printed_or_written(run, demo, tmp_path):
    text = run("report", demo, "--markdown", "-").stdout
    run("report", demo / "result.json", "--markdown", "comment.md")
    assert (tmp_path / "comment.md").read_text(encoding="utf-8") == text
    assert f"{read_result(demo)['best']['score']:.4f}" in text
    assert GITHUB.render(text).count("<table>") == 3


def test_an_adopted_setting_is_ready_to_copy(demo):
    result = read_result(demo) | {"verdict": "adopt"}
    tokens = GITHUB.parse(ranktune.render_report(result).markdown)
    query, index = (json.loads(token.content) for token in tokens if token.type == "fence")
    assert query == json.loads((demo / "query.json").read_text())
    assert index == json.loads((demo / "index.json").read_text())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{}", "not a ranktune result"),
        ('{"format": 1, "kind": "eval"}', "ranktune compare A B"),
        ('{"format": 1, "kind": "tune", "verdict": "keep"}', "not a whole result"),
    ],
)
def test_what_is_no_result_is_refused(run, tmp_path, content, message):
    (tmp_path / "result.json").write_text(content)
    assert message in run("report", "result.json", status=2).stderr
    assert not (tmp_path / "report.html").exists()


def test_a_slip_of_the_hand_does_not_overwrite_the_result(run, demo):
    before = (demo / "result.json").read_bytes()
    run("report", demo, "--markdown", demo / "result.json", status=2)
    assert (demo / "result.json").read_bytes() == before


def test_run_files_compare_on_the_same_page(run, tmp_path):
    (tmp_path / "qrels.txt").write_text("q 0 good 1\n")
    (tmp_path / "a.run").write_text("q Q0 bad 1 2 a\nq Q0 good 2 1 a\n")
    (tmp_path / "b.run").write_text("q Q0 good 1 2 b\n")
    run("compare", "a.run", "b.run", "--qrels", "qrels.txt", "--out", "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert [(hit["id"], hit["grade"]) for hit in data["pages"][0]["baseline"]] == [
        ("bad", None),
        ("good", 1),
    ]


def test_markup_stays_text_in_markdown_and_notebooks(marked_up_result):
    result = read_result(marked_up_result) | {"notes": [MARKUP], "reason": MARKUP}
    rendered = GITHUB.render(ranktune.render_report(result).markdown)
    for page in (rendered, render_notebook(result)):
        assert not re.search("<(img|a|em|/script|!--)", page)
        assert html.unescape(page).count(MARKUP) >= 2
    assert f"<td>apple pear {MARKUP}</td>" in html.unescape(rendered)


@given(st.text("\\`*_[]()<>&|~#!$@:/.-+=1a \n;", min_size=1).filter(str.strip))
def test_any_text_comes_back_from_markdown(text):
    plain = " ".join(text.split())
    for markdown in ("> {}", "- {}", "| a |\n|---|\n| {} |"):
        inline = [t for t in GITHUB.parse(markdown.format(escape(text))) if t.type == "inline"][-1]
        assert {child.type for child in inline.children} == {"text"}
        assert "".join(child.content for child in inline.children).replace("\u2060", "") == plain


def test_markdown_mentions_nobody():
    assert not re.search(r"@\w|#\d", escape("@team #12"))


@pytest.mark.parametrize(("count", "letter"), [(5000, "a"), (30_000, "語")])
def test_the_page_stays_under_five_megabytes(demo, count, letter):
    result = read_result(demo)
    extra = {f"x{n}": {"text": letter * 400, "baseline": 0.5, "best": 0.5} for n in range(count)}
    result["per_query"] |= extra
    page = render_html(result)
    assert len(page.encode()) < 5_000_000
    assert ("result.json has them all" in page) == (count > 5000)
