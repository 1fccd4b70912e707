"""What ranks beyond the text score."""

import numpy as np
import pytest
from embedded.helpers import write_corpus
from pytest import approx  # noqa: PT013
from ranktune.index.pagerank import pagerank

TWINS = {
    "old": {"text": "soup tomato", "date": "2001-01-01", "views": 1},
    "new": {"text": "tomato soup", "date": "2024-01-01", "views": 900},
    "other": {"text": "bread", "date": "2010-01-01", "views": 5},
}
ANIMALS = {
    "car": "jaguar engines wheels",
    "cat": "jaguar jungles spotted",
    "leopard": "spotted jungles leopard",
    "truck": "engines wheels truck",
    "library": "library of libraries",
    "liberty": "liberty",
}


def test_pagerank_solves_its_equations():
    links = np.random.default_rng(0).integers(0, 30, (60, 2))
    follows = np.zeros((30, 30))
    follows[links[:, 0], links[:, 1]] = 1
    np.fill_diagonal(follows, 0)
    follows[follows.sum(axis=1) == 0] = 1
    follows /= follows.sum(axis=1, keepdims=True)
    exact = np.linalg.solve(np.eye(30) - 0.85 * follows.T, np.full(30, 0.15))
    assert pagerank(links, 30) == approx(exact, rel=1e-8)


@pytest.fixture
def measure(run_json, tmp_path):
    (tmp_path / "links.csv").write_text("source,target\nold,new\nother,new\nnew,elsewhere\n")
    (tmp_path / "qrels.csv").write_text(
        "query,docid,rating\ntomato soup,new,1\ntomato soup,old,0\n"
    )
    data = ("--corpus", write_corpus(tmp_path / "corpus.jsonl", TWINS), "--qrels", "qrels.csv")
    common = (*data, "--fields", "text", "--metric", "RR", "--now", "2024-06-01T00:00:00Z")
    return lambda *flags: run_json("eval", *common, *flags)["metrics"]["RR"]


SIGNALS = [
    ("--sort", "date"),
    ("--popularity", "views"),
    ("--recency", "date"),
    ("--links", "links.csv"),
    ("--phrase-boost", "2"),
]


@pytest.mark.parametrize("signal", SIGNALS, ids=lambda signal: signal[0])
def test_each_signal_is_measurable(measure, signal):
    assert (measure("--engine", "embedded"), measure("--engine", "embedded", *signal)) == (0.5, 1)


@pytest.mark.parametrize("signal", SIGNALS, ids=lambda signal: signal[0])
def test_each_signal_scores_as_on_the_engine(measure, run_json, one_engine, signal):
    flags = ("--corpus", "corpus.jsonl", "--fields", "text", "--now", "2024-06-01T00:00:00Z")
    ours, theirs = (
        run_json("search", "tomato soup", *flags, *signal, "--engine", engine)["hits"]
        for engine in ("embedded", one_engine)
    )
    assert [hit["id"] for hit in ours] == [hit["id"] for hit in theirs] == ["new", "old"]
    assert measure("--engine", one_engine, *signal) == 1


def test_links_that_join_nothing_are_refused(run, measure, tmp_path):
    (tmp_path / "links.csv").write_text("1,2\n")
    flags = ("--corpus", "corpus.jsonl", "--engine", "embedded", "--links", "links.csv")
    assert "No link" in run("search", "soup", *flags, status=2).stderr


def test_feedback_moves_the_query_toward_marked_documents(search, tmp_path):
    (tmp_path / "marks.csv").write_text("query,docid,rating\njaguar,cat,1\njaguar,car,0\n")
    flags = ("--analyzer", "english")
    assert list(search(ANIMALS, "jaguar", *flags)) == ["car", "cat"]
    moved = search(ANIMALS, "jaguar", *flags, "--feedback", "marks.csv")
    assert list(moved) == ["cat", "car", "leopard"]


def test_feedback_on_cosine_is_rocchios_formula(search, tmp_path):
    (tmp_path / "marks.csv").write_text("query,docid,rating\njaguar,cat,1\njaguar,car,0\n")
    terms = sorted({word for text in ANIMALS.values() for word in text.split()})
    counts = np.array([[text.split().count(term) for term in terms] for text in ANIMALS.values()])
    vectors = counts * np.log10(len(counts) / (counts > 0).sum(axis=0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    query = np.maximum((np.array(terms) == "jaguar") + 0.75 * vectors[1] - 0.15 * vectors[0], 0)
    expected = {name: score for name, score in zip(ANIMALS, vectors @ query, strict=True) if score}
    flags = ("--model", "tfidf-cosine", "--feedback", "marks.csv")
    assert search(ANIMALS, "jaguar", *flags) == approx(expected, rel=1e-6)


def test_expansion_finds_documents_without_the_word(search):
    assert list(search(ANIMALS, "leopard", "--expand", 1)) == ["leopard", "cat"]
    assert list(search(ANIMALS, "leopard", "--expand", 1, "--set", "rocchio.terms=0")) == [
        "leopard"
    ]
    assert search(ANIMALS, "nothing", "--expand", 1) == {}


@pytest.mark.parametrize(
    ("text", "model", "found"),
    [
        ("Libary", "bm25", ["library"]),
        ("turck", "bm25", ["truck"]),
        ("the liberty", "bm25", ["liberty"]),
        ("trxxk", "bm25", []),
        ("text:jagaur AND NOT whels", "boolean", ["cat"]),
        ("turck* /turck/", "boolean", []),
    ],
)
def test_spelling(search, text, model, found):
    flags = ("--spelling", "--analyzer", "english", "--model", model)
    assert list(search(ANIMALS, text, *flags)) == found


@pytest.mark.parametrize("flags", [("--expand", 3), ("--spelling",), ("--feedback", "marks.csv")])
def test_each_rewriting_is_measurable(run_json, tmp_path, flags):
    (tmp_path / "qrels.csv").write_text("query,docid,rating\nleopard turck,truck,1\n")
    (tmp_path / "marks.csv").write_text("query,docid,rating\nleopard turck,car,1\n")
    corpus = write_corpus(tmp_path / "corpus.jsonl", {**ANIMALS, "truck": "spotted engines truck"})
    common = (
        "--corpus",
        corpus,
        "--qrels",
        "qrels.csv",
        "--engine",
        "embedded",
        "--metric",
        "R@10",
    )
    recalls = [run_json("eval", *common, *more)["metrics"]["R@10"] for more in ((), flags)]
    assert recalls == [0, 1]


def test_marks_by_id_reach_a_typed_query_and_their_absence_is_told(run, tmp_path):
    (tmp_path / "queries.jsonl").write_text('{"_id": "q1", "text": "jaguar"}\n')
    (tmp_path / "marks.txt").write_text("q1 0 cat 1\n")
    corpus = write_corpus(tmp_path / "corpus.jsonl", ANIMALS)
    flags = ("--corpus", corpus, "--queries", "queries.jsonl", "--feedback", "marks.txt")
    assert "leopard" in run("search", "jaguar", *flags).stdout
    assert "no marked document" in run("search", "truck", *flags).stderr


@pytest.mark.parametrize(
    ("flag", "values", "fix"),
    [
        ("--popularity", ("950", "13500"), "no quotes"),
        ("--popularity", (950, "n/a"), '"n/a"'),
        ("--recency", ("31/12/2023", "01/02/2024"), "2024-12-31"),
        ("--sort", ("950", "13500"), "no quotes"),
        ("--sort", ("Dec 31, 2023", "Feb 1, 2024"), "2024-12-31"),
    ],
)
def test_numbers_and_dates_in_text_are_refused_with_the_fix(run, tmp_path, flag, values, fix):
    documents = {f"d{at}": {"text": "hot soup", "x": value} for at, value in enumerate(values)}
    corpus = write_corpus(tmp_path / "corpus.jsonl", documents)
    search = ("search", "soup", "--corpus", corpus, "--engine", "embedded")
    assert fix in run(*search, flag, "x", status=2).stderr
    run(*search, "--sort", "x.keyword")
