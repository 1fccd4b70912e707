import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import pytrec_eval
import ranktune
from evaluation.files import write_qrels, write_run
from ranktune.api.session.opening import open_session
from ranktune.config import build_options

EVERY_KIND = "nDCG@10,AP,RR,P@5,R@5,Success@5,Judged@5,ERR@10,Bpref,Rprec"
TREC_EVAL = {
    "map": "AP{rel}",
    "map_cut": "AP{rel}@{k}",
    "Rprec": "Rprec{rel}",
    "bpref": "Bpref{rel}",
    "recip_rank": "RR{rel}",
    "P": "P{rel}@{k}",
    "recall": "R{rel}@{k}",
    "success": "Success{rel}@{k}",
    "ndcg": "nDCG",
    "ndcg_cut": "nDCG@{k}",
}


@pytest.mark.parametrize(
    ("output", "qrels", "results", "rel"),
    [
        ("out.test.aq", "qrels.test", "results.test", ""),
        ("out.test.aqc", "qrels.test", "results.trunc", ""),
        ("out.test.aql", "qrels.rel_level", "results.test", "(rel=2)"),
    ],
)
def test_matches_the_expected_output_of_trec_eval(shared, run_json, output, qrels, results, rel):
    folder = shared / "formats" / "trec_eval"
    expected = {}
    for line in (folder / output).read_text().splitlines():
        name, query, value = line.split()
        family, k = re.fullmatch(r"(.*?)(?:_(\d+))?", name).groups()
        if family in TREC_EVAL:
            expected[query, TREC_EVAL[family].format(rel=rel, k=k)] = value
    names = ",".join({name for _, name in expected})
    result = run_json(
        "eval", "--run", folder / results, "--qrels", folder / qrels, "--metric", names
    )
    ours = result["per_query"] | {"all": result["metrics"]}
    assert len(expected) == 4 * 44
    assert {(query, name): f"{ours[query][name]:.4f}" for query, name in expected} == expected


def test_rank_eval_style_equals_the_engines_own(each_engine, recipes):
    options = {"engine": each_engine, "analyzer": "indonesian", "collection": recipes}
    ours = ranktune.evaluate(metric=["nDCG@10", "nDCG@50"], metric_style="rank_eval", **options)
    with open_session(build_options(options)) as session:
        index, grades = session.index.name, session.collection.judgments.grades
        requests = [
            {
                "id": query.id,
                "request": session.ranking.request(query, session.baseline),
                "ratings": [
                    {"_index": index, "_id": doc, "rating": int(grade)}
                    for doc, grade in grades[query.id].items()
                ],
            }
            for query in session.collection.queries
        ]
        for k in (10, 50):
            body = {"requests": requests, "metric": {"dcg": {"k": k, "normalize": True}}}
            answer = session.engine.request("POST", f"/{index}/_rank_eval", body)
            theirs = {query: each["metric_score"] for query, each in answer["details"].items()}
            assert ours.per_query[f"nDCG@{k}"].to_dict() == pytest.approx(theirs, abs=1e-12)
            assert ours.metrics[f"nDCG@{k}"] == pytest.approx(answer["metric_score"], abs=1e-12)
    cut_at_k = ranktune.evaluate(metric_style="exponential", **options)
    assert ours.metrics["nDCG@10"] > cut_at_k.metrics["nDCG@10"]


def test_renaming_a_tied_document_moves_the_score_and_both_results_say_so(run_json):
    scores = []
    for name in ("a", "z"):
        write_qrels("qrels", {"q": {name: 1}})
        write_run("run", {"q": {name: 1.0, "m": 1.0}})
        result = run_json("eval", "--run", "run", "--qrels", "qrels")
        assert result["tie_share"] == pytest.approx(1 - 0.6309, abs=1e-4)
        scores.append(result["score"])
    assert scores == pytest.approx([0.6309, 1.0], abs=1e-4)


def test_a_tie_far_past_the_cut_off_is_seen_and_falls_in_corpus_order(run_json):
    documents = [{"id": f"d{number}", "text": "the very same words"} for number in range(200)]
    Path("corpus.json").write_text(json.dumps(documents))
    Path("ratings.csv").write_text("query,docid,rating\nwords,d150,1\nsame,d0,1\n")
    data = ("--corpus", "corpus.json", "--qrels", "ratings.csv", "--fields", "text")
    result = run_json("eval", *data, "--engine", "embedded")
    assert result["per_query"] == {"words": {"nDCG@10": 0}, "same": {"nDCG@10": 1}}
    assert result["tie_share"] == 1
    Path("ratings.csv").write_text("query,docid,rating\nwords,d150,1\n")
    assert run_json("eval", *data, "--engine", "embedded")["tie_share"] == 1


def test_a_query_with_no_hits_counts_as_0_in_every_measure(run_json):
    write_qrels("qrels", {"found": {"a": 1}, "lost": {"a": 1}})
    write_run("run", {"found": ["a"], "never-judged": ["a"]})
    result = run_json("eval", "--run", "run", "--qrels", "qrels", "--metric", EVERY_KIND)
    assert (result["queries"], result["no_hits"]) == (2, 1)
    assert set(result["per_query"]["lost"].values()) == {0}
    assert result["metrics"] == {m: value / 2 for m, value in result["per_query"]["found"].items()}
    assert "left out for want of judgments: 1" in result["notes"][0]


def test_the_line_between_relevant_and_not_is_stated_and_can_be_moved(run, run_json):
    write_qrels("qrels", {"q": {"a": 1, "b": 3, "c": 5}})
    write_run("run", {"q": ["a", "b"]})
    files = ("--run", "run", "--qrels", "qrels")
    text = run("eval", *files, "--metric", "P@2").stdout
    assert "which is every judged document" in text
    assert "P(rel=3)@2" in text
    assert run_json("eval", *files, "--metric", "P(rel=3)@2")["metrics"] == {"P(rel=3)@2": 0.5}


def test_coverage_stands_beside_every_score(run):
    write_qrels("qrels", {"q": {"a": 1}})
    write_run("run", {"q": ["a", "b", "c", "d"]})
    lines = run(
        "eval", "--run", "run", "--qrels", "qrels", "--metric", "P@2,AP"
    ).stdout.splitlines()
    assert lines[0] == "P@2  0.5000  (50.0% of hits judged, 0.0% rests on ties)"
    assert lines[1] == "AP   1.0000  (25.0% of hits judged, 0.0% rests on ties)"


def test_an_uncut_measure_reads_all_of_a_run_file(run_json):
    write_qrels("qrels", {"q": {"d1499": 1}})
    write_run("run", {"q": [f"d{number}" for number in range(1500)]})
    result = run_json("eval", "--run", "run", "--qrels", "qrels", "--metric", "RR")
    assert result["score"] == pytest.approx(1 / 1500)


def test_a_written_run_gives_trec_eval_the_same_scores_despite_ties(recipes, run_json):
    data = ("--collection", recipes, "--metric", "nDCG@10,AP")
    live = run_json("eval", *data, "--engine", "embedded", "--set", "k1=0", "--write-run", "run")
    assert live["tie_share"] > 0.1
    assert run_json("eval", *data, "--run", "run")["per_query"] == live["per_query"]
    rows = [line.split() for line in (recipes / "qrels" / "test.tsv").read_text().splitlines()[1:]]
    qrels = pytrec_eval.parse_qrel(f"{query} 0 {doc} {grade}" for query, doc, grade in rows)
    written = pytrec_eval.parse_run(Path("run").read_text().splitlines())
    for query, theirs in pytrec_eval.RelevanceEvaluator(qrels, {"map"}).evaluate(written).items():
        assert live["per_query"][query]["AP"] == pytest.approx(theirs["map"])


def test_the_same_run_in_any_line_order_gives_the_same_bytes(run):
    write_qrels("qrels", {"q": {"a": 1, "c": 2}, "r": {"b": 1}})
    write_run("run", {"q": {"a": 1, "b": 1, "c": 0.5}, "r": {"a": 2, "b": 2}})
    command = ("eval", "--run", "run", "--qrels", "qrels", "--metric", EVERY_KIND, "--json")
    first = run(*command).stdout
    Path("run").write_text("".join(reversed(Path("run").read_text().splitlines(keepends=True))))
    assert run(*command).stdout == first


def test_a_run_for_other_queries_is_refused(run):
    write_qrels("qrels", {"1": {"a": 1}})
    write_run("run", {"q1": ["a"]})
    message = run("eval", "--run", "run", "--qrels", "qrels", status=2).stderr
    assert '"q1", and the judgments have "1"' in message


def test_the_api_takes_and_gives_data_frames():
    import pandas as pd

    qrels = pd.DataFrame({"query_id": ["q", "r"], "doc_id": ["a", "a"], "relevance": [1, 1]})
    hits = pd.DataFrame({"query_id": ["q", "q"], "doc_id": ["b", "a"], "score": [2.0, 1.0]})
    result = ranktune.evaluate(run=hits, qrels=qrels, metric="RR")
    assert result.per_query["RR"].to_dict() == {"q": 0.5, "r": 0}


def test_measuring_a_run_file_loads_no_heavy_library(tmp_path):
    qrels = write_qrels(tmp_path / "qrels", {"q": {"a": 1}})
    hits = write_run(tmp_path / "run", {"q": ["a"]})
    command = ["-X", "importtime", "-m", "ranktune", "eval", "--run", hits, "--qrels", qrels]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    loaded = {line.split()[-1].split(".")[0] for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {
        "numba",
        "pandas",
        "scipy",
        "pyarrow",
        "elasticsearch",
        "elastic_transport",
    }
