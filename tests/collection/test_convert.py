import json

import pytest
import pytrec_eval
import ranktune
from ranktune.collection.loading import load_collection, read_corpus
from ranktune.collection.writing import FORMATS
from ranktune.config import build_options
from ranktune.engine.connect import connect
from ranktune.engine.scratch import scratch_index

SHEET = 'query,docid,rating\n=café "x",007,3\n=café "x",7,0\n"red, car",a#1,1\n'


def by_text(**options):
    collection = load_collection(build_options(options))
    return {query.text: collection.judgments.grades[query.id] for query in collection.queries}


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("queries", ["q.jsonl", "q.csv", "q.tsv"])
def test_every_format_reads_back(run, saved, to, queries):
    flags = ["--to", to, "--out", "out", "--queries-out", queries, "--index", "shop"]
    run("qrels", "convert", "--qrels", saved(SHEET), *flags)
    expected = {'=café "x"': {"007": 3, "7": 0}, "red, car": {"a#1": 1}}
    assert by_text(qrels="out", queries=queries) == expected
    if "text" in FORMATS[to].holds:
        assert by_text(qrels="out") == expected


def test_a_sheet_keeps_ids_values_and_weights(saved, tmp_path):
    source = saved("qid,query,shop,weight,docid,rating\n01,hat,men,2.5,a,0.5\n02,hat,,1,a,1\n")
    ranktune.convert_qrels(qrels=source, out=tmp_path / "out.csv")
    after, before = (
        load_collection(build_options({"qrels": path})) for path in (tmp_path / "out.csv", source)
    )
    assert after == before


def test_trec_eval_takes_the_output(run, saved):
    source = saved("query,docid,rating\nred car,a,2\nred car,a,3\n")
    flags = ["qrels", "convert", "--qrels", source, "--to", "trec"]
    assert "--round" in run(*flags, status=2).stderr
    lines = run(*flags, "--round").stdout.splitlines()
    assert pytrec_eval.parse_qrel(lines) == {"red%20car": {"a": 3}}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--to", "terc"], 'Did you mean "trec"'),
        (["--to", "csv", "--out", "data"], "Write to another file"),
        (["--to", "rank_eval"], "--index"),
        (["--to", "quepid"], "2 queries have the text"),
        (["--to", "trec"], 'id "a b" holds a space'),
    ],
)
def test_nothing_is_lost_or_overwritten(run, saved, flags, message):
    content = "qid,query,docid,rating\n1,hat,a b,1\n2,hat,c,1\n"
    source = saved(content)
    assert message in run("qrels", "convert", "--qrels", source, *flags, status=2).stderr
    assert source.read_text() == content


def test_the_engine_takes_rank_eval_and_lint_looks_in_an_index(one_engine, saved):
    qrels = saved("query,docid,rating\nkite,a,3\nkite,gone,0\n")
    body = {"mappings": {"properties": {"text": {"type": "text"}}}}
    with (
        connect(build_options({"engine": one_engine})) as engine,
        scratch_index(engine, body, read_corpus({"a": "red kite", "b": "car"})) as index,
    ):
        request = ranktune.convert_qrels(qrels=qrels, to="rank_eval", index=index.name).text
        answer = engine.request("POST", f"/{index.name}/_rank_eval", json.loads(request))
        lint = ranktune.lint_qrels(qrels=qrels, engine=one_engine, index=index.name)
    assert (answer["metric_score"], answer["failures"]) == (1, {})
    assert lint.found[0].items == [f'"gone" ({qrels} line 3)']
