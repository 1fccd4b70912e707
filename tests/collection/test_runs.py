import gzip
import math
import os
import subprocess
import sys

import pandas as pd
import pytest
import pytrec_eval
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ranktune.collection import run_lines
from ranktune.collection.runs import read_run, write_run
from ranktune.collection.types import Hit
from ranktune.errors import InputError

reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
RUN = {"1": {"a": 2.5, "é": 1.5}, "2": {"007": 3.0}}
LINES = "1 Q0 é 2 1.5 t\n2 Q0 007 1 3 t\n1 Q0 a 1 2.5 t\n"
ids = st.text("ab1é#", min_size=1, max_size=12)


def order_of(run):
    return {query: [hit.id for hit in hits] for query, hits in run.hits().items()}


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r"),
        gzip.compress(LINES.encode()),
        "\ufeff# a note\r\n\r\n" + LINES.replace(" ", " \t").replace("\n", " more\r\n").strip(),
        LINES.replace(".", ",").replace(" t", ""),
        "Query ID;Doc ID;Score\n1;a;2,5\n1;é;1,5\n2;007;3\n",
        "1\ta\t1\n1\té\t2\n2\t007\t1\n",
        '{"1": {"a": 2.5, "é": 1.5}, "2": {"007": 3}}',
    ],
)
def test_each_form(saved, content):
    assert order_of(read_run(saved(content))) == {"1": ["a", "é"], "2": ["007"]}


def test_a_frame():
    rows = [(query, doc, score) for query, docs in RUN.items() for doc, score in docs.items()]
    frame = pd.DataFrame(rows, columns=["q_id", "doc_id", "score"])
    assert read_run(frame).hits() == read_run(RUN).hits()


def test_ranx_objects():
    """In a process of its own, where ranx need not spend half a minute compiling."""
    script = f"""
import ranktune, ranx
qrels = ranx.Qrels({{"1": {{"é": 2, "b": 1}}, "2": {{"007": 1}}}})
print(ranktune.evaluate(run=ranx.Run({RUN}), qrels=qrels, metric="RR").to_dict()["metrics"])
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.strip() == "{'RR': 0.75}"


@reusing_files
@given(
    hits=st.dictionaries(
        st.tuples(st.sampled_from(["1", "2", "long-query"]), ids),
        st.sampled_from([-1.5, 0.0, 1e-9, 2.0, 2.5]),
        min_size=1,
    ),
    block=st.integers(1, 200),
)
def test_order_and_grades_match_plain_python(saved, monkeypatch, hits, block):
    monkeypatch.setattr(run_lines, "_BLOCK", block)
    run = read_run(saved("".join(f"{q} Q0 {doc} 1 {x} t\n" for (q, doc), x in hits.items())))
    expected = {}
    for (query, doc), _ in sorted(hits.items(), key=lambda hit: (hit[1], hit[0][1]), reverse=True):
        expected.setdefault(query, []).append(doc)
    assert order_of(run) == expected
    judged = {query: {"a" * 30: 9, docs[-1]: 2, "b": 1} for query, docs in expected.items()}
    grades = [judged[query].get(doc) for query in run.queries for doc in expected[query]]
    assert [None if math.isnan(grade) else grade for grade in run.grades(judged)] == grades
    others = {query: [doc for doc in docs if doc != query] for query, docs in expected.items()}
    assert order_of(run.without_self()) == others


@reusing_files
@given(
    docs=st.lists(ids, min_size=1, unique=True),
    score=st.sampled_from([0.0, 1.0, 17.123456, -2.0]),
    query=st.sampled_from(["1", "red car", "#1", "50%20"]),
)
def test_trec_eval_reads_tied_hits_in_the_order_written(tmp_path, docs, score, query):
    write_run(tmp_path / "run", {query: [Hit(doc, score) for doc in docs]})
    assert order_of(read_run(tmp_path / "run")) == {query: docs}
    run = pytrec_eval.parse_run((tmp_path / "run").read_text("utf-8").splitlines())
    [id] = run
    ideal = {id: {doc: len(docs) - rank for rank, doc in enumerate(docs)}}
    assert pytrec_eval.RelevanceEvaluator(ideal, {"ndcg"}).evaluate(run)[id]["ndcg"] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES + "\n2 Q0 b\n", "line 5: .* too few columns"),
        (LINES + "2 Q0 b 2 high t\n", 'line 4: the score "high"'),
        (LINES + "2 Q0 b 2 nan t\n", 'line 4: the score "nan"'),
        (LINES + "1 Q0 a 9 0.5 t\n", 'line 4: the query "1" has the document "a" twice'),
        (LINES + f"1 Q0 {'a' * 513} 9 0.5 t\n", "line 4: column 3 is longer than the limit"),
        (LINES.encode("latin-1"), "line 1: this is not UTF-8"),
        ("1 0 a 1\n", "too few columns"),
        ('{"1": 5}', "has no hits"),
        ("# nothing\n", "holds no hits"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_run(saved(content))


@reusing_files
@given(
    st.dictionaries(st.tuples(st.sampled_from([0, 47, 500]), ids), st.integers(0, 2), min_size=1)
)
def test_long_ids_widen_no_other_and_keep_their_order(saved, scores):
    scores = {"a" * length + id[:4]: score for (length, id), score in scores.items()}
    lines = "".join(f"q Q0 {id} 0 {score} t\n" for id, score in scores.items())
    expected = sorted(scores, key=lambda id: (scores[id], id), reverse=True)
    for run in (read_run(saved(lines)), read_run({"q": scores})):
        assert run.docs.itemsize <= 48
        assert order_of(run) == {"q": expected}
        assert run.grades({"q": scores}).tolist() == [scores[id] for id in expected]
    with pytest.raises(InputError, match="twice"):
        read_run(saved(lines * 2))
