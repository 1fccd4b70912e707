"""`search` and `explain`, on the embedded index and on an engine."""

import json

import pytest
import ranktune

DOCUMENTS = [
    {
        "id": "a",
        "title": "Red \x1b[2Jcar",
        "text": "a fast red car",
        "sold": 1,
        "date": "2020-01-01",
    },
    {"id": "b", "title": "Blue car", "text": "a slow car", "sold": 9000, "date": "2021-01-01"},
    {"id": "007", "title": "Green car", "text": "a slow car", "sold": 0, "date": "2026-01-01"},
    {"id": "d", "title": "Bike", "text": "two wheels", "sold": 5},
]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "docs.json").write_text(json.dumps(DOCUMENTS))
    (tmp_path / "links.csv").write_text("from,to\na,007\nb,007\nd,007\n")
    return ["--corpus", "docs.json", "--fields", "title,text", "--now", "2026-01-02"]


def ids(found):
    return [hit["id"] for hit in found["hits"]]


def test_search_needs_no_judgments_and_prints_titles_safely(run, data):
    lines = run("search", "red car", *data, "--engine", "embedded", "--top", 2).stdout.splitlines()
    assert [line.split()[2] for line in lines] == ["id", "a", "b"]
    assert "\x1b" not in lines[1]
    assert "No document" in run("search", "zebra", *data, "--engine", "embedded").stdout


SIGNALS = [
    ([], "b"),
    (["--popularity", "sold", "--set", "popularity.weight=5"], "b"),
    (["--recency", "date"], "007"),
    (["--links", "links.csv"], "007"),
    (["--sort", "date"], "007"),
    (["--sort", "sold:asc", "--model", "lm-jm"], "007"),
    (["--phrase-boost", "2", "--model", "dfr"], "b"),
]


@pytest.mark.parametrize(("options", "first"), SIGNALS, ids=str)
def test_a_signal_ranks_alike_embedded_and_on_an_engine(run_json, data, one_engine, options, first):
    found = run_json("search", "slow car", *data, *options, "--engine", "embedded")
    assert ids(found)[0] == first
    theirs = run_json("search", "slow car", *data, *options, "--engine", one_engine)
    assert ids(theirs) == ids(found)


def test_explain_adds_up_to_the_score_of_search(data, tmp_path):
    options = {"corpus": tmp_path / "docs.json", "fields": "title,text", "engine": "embedded"}
    options |= {"query_type": "most_fields", "set": {"title.boost": 2}}
    hits = ranktune.search("red car", **options).hits
    explained = ranktune.explain("red car", "b", **options)
    assert (explained.rank, explained.score) == (2, hits.score[1])
    terms = explained.terms.set_index("term")
    assert terms.score.sum() == pytest.approx(explained.score)
    assert terms.loc["title:car", ["freq", "dl", "n", "N", "boost"]].tolist() == [1, 2, 2, 4, 2]


def test_explain_says_when_there_is_no_match_or_no_document(run, data):
    data += ["--engine", "embedded"]
    assert "does not match" in run("explain", "car", "d", *data).stdout
    assert 'no document "7"' in run("explain", "car", "7", *data, status=2).stderr
    assert "--top 0" in run("search", "car", *data, "--top", 0, status=2).stderr


def test_explain_holds_its_score_against_the_engines(run, data, one_engine):
    shown = run("explain", "slow car", "b", *data, "--popularity", "sold", "--engine", one_engine)
    assert "at rank 1. The engine agrees to the bit." in shown.stdout
    assert "log1p(sold)" in shown.stdout


def test_what_cannot_be_replayed_is_explained_by_the_engine(run_json, data, one_engine, tmp_path):
    body = {"query": {"match": {"text": "{{query}}"}}, "terminate_after": 100}
    (tmp_path / "search.json").write_text(json.dumps(body))
    options = ["--corpus", "docs.json", "--template", "search.json", "--engine", one_engine]
    explained = run_json("explain", "slow", "b", *options)
    assert explained["score"] == explained["engine_score"] > 0
    assert "weight(text:slow" in explained["explanation"]["description"]


def test_a_query_that_the_engine_cannot_parse_is_named(run, data, one_engine, tmp_path):
    body = {"query": {"query_string": {"query": "{{query}}", "fields": ["title"]}}}
    (tmp_path / "search.json").write_text(json.dumps(body))
    options = ["--corpus", "docs.json", "--template", "search.json", "--engine", one_engine]
    assert '"red AND ("' in run("search", "red AND (", *options, status=2).stderr


def test_a_misspelt_field_in_a_template_is_pointed_out(run, data, tmp_path):
    body = {"query": {"multi_match": {"query": "{{query}}", "fields": ["titel^2", "text"]}}}
    (tmp_path / "search.json").write_text(json.dumps(body))
    options = ["--corpus", "docs.json", "--template", "search.json", "--engine", "embedded"]
    note = 'searches "titel", which the index lacks. Did you mean "title"?'
    assert note in run("search", "car", *options).stderr
