"""The worked values of the textbooks, through the command line."""

import numpy as np
import pytest
import ranktune
from embedded.helpers import write_corpus
from pytest import approx  # noqa: PT013
from ranktune.analysis.analyzer import Analyzer
from ranktune.collection.loading import read_corpus

LECTURE = {
    "D1": "manajemen transaksi logistik",
    "D2": "pengetahuan individu",
    "D3": "manajemen pengetahuan pengetahuan transfer logistik",
}


def padded(words, length):
    return " ".join([*words, *["x"] * (length - len(words))])


def collection_of(count, length, named, doc_freqs):
    """`count` documents of one length, in which each word has its df."""
    texts = list(named.values())
    for word, doc_freq in doc_freqs.items():
        texts += [[word]] * (doc_freq - sum(word in text for text in texts))
    texts += [[]] * (count - len(texts))
    ids = [*named, *map(str, range(count))]
    return {name: padded(text, length) for name, text in zip(ids, texts, strict=False)}


STUFFED = collection_of(
    1000, 20, {"X": ["ayam"] * 10, "Y": ["ayam", "pedas"]}, {"ayam": 100, "pedas": 10}
)


@pytest.mark.parametrize(
    ("model", "x", "y"), [("tfidf", 23.0259, 6.9078), ("bm25-classic", 4.5151, 6.8560)]
)
def test_keyword_stuffing(search, model, x, y):
    scores = search(STUFFED, "ayam pedas", "--model", model)
    assert (scores["X"], scores["Y"]) == approx((x, y), abs=6e-5)


def test_the_idfs_of_keyword_stuffing(run_json, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.jsonl", STUFFED)
    terms = run_json("inspect", "terms", "ayam", "pedas", "--corpus", corpus, "--fields", "text")
    assert [row["idf"] for row in terms["terms"]] == approx([2.2986, 4.5574], abs=5e-5)


def test_term_frequency_saturates_and_length_is_penalised(search):
    documents = {str(tf): padded(["a"] * tf, 50) for tf in (1, 2, 3, 10, 50)}
    documents |= {"long": padded(["a"] * 2, 100), "s": padded([], 25), "t": padded([], 25)}
    scores = search(documents, "a", "--model", "bm25-classic")
    parts = {name: score / scores["1"] for name, score in scores.items()}
    assert 2 < parts.pop("50") < 2.2
    assert parts == approx(
        {"1": 1, "2": 1.375, "3": 1.5714, "10": 1.9643, "long": 1.0732}, abs=5e-5
    )


def test_lengths_are_exact_where_the_engine_rounds(search):
    named = {"P": ["kopi"] * 6, "Q": ["kopi", "gayo"]}
    documents = collection_of(500, 100, named, {"kopi": 50, "gayo": 5})
    scores = search(documents, "kopi gayo", "--model", "bm25-classic")
    assert (scores["P"], scores["Q"]) == approx((4.2068, 6.8065), abs=5e-5)
    assert search(documents, "kopi gayo")["Q"] > 6.9


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("tfidf-log10", {"D1": 0.1761, "D2": 0.1761, "D3": 0.5283}),
        ("tfidf-cosine", {"D1": 0.2314, "D2": 0.2448, "D3": 0.5808}),
        ("tfidf-savoy", {"D1": 0.3691, "D2": 0.3691, "D3": 0.5536}),
    ],
)
def test_a_tie_that_cosine_breaks(search, model, expected):
    assert search(LECTURE, "pengetahuan logistik", "--model", model) == approx(expected, abs=5e-5)


def test_smoothed_idf(run_json, tmp_path):
    texts = ["a b c d e f g h", "a b c d", "a b", "x", "y", "z"]
    corpus = write_corpus(tmp_path / "corpus.jsonl", dict(zip("123456", texts, strict=True)))
    flags = ("--corpus", corpus, "--fields", "text", "--model", "tfidf-sklearn")
    terms = run_json("inspect", "terms", "a", "c", "e", *flags)["terms"]
    assert [row["idf"] for row in terms] == approx([1.560, 1.847, 2.253], abs=5e-4)
    weights = run_json("inspect", "weights", *flags)["weights"]["1"]
    assert [weights[term] for term in "ace"] == approx([0.276, 0.327, 0.398], abs=5e-4)


def test_tfidf_sklearn_is_scikit_learns_on_cranfield(shared):
    from ranktune.api.session.opening import open_session
    from ranktune.options import Options
    from sklearn.feature_extraction.text import TfidfVectorizer

    folder = shared / "collections" / "cranfield"
    documents = list(read_corpus(folder / "corpus.jsonl.gz"))
    vectorizer = TfidfVectorizer(tokenizer=Analyzer("standard").tokenize, token_pattern=None)
    matrix = vectorizer.fit_transform(f"{d.fields['title']} {d.fields['text']}" for d in documents)
    options = {"collection": folder, "fields": ("title", "text"), "model": "tfidf-sklearn"}
    with open_session(Options(**options)) as session:
        queries = session.collection.queries
        hits = session.search(queries, session.baseline, len(documents))
    expected = (vectorizer.transform(query.text for query in queries) @ matrix.T).toarray()
    scores = [dict(hits[query.id]) for query in queries]
    ours = [[each.get(document.id, 0.0) for document in documents] for each in scores]
    np.testing.assert_allclose(ours, expected, rtol=1e-6)
    ours = ranktune.inspect_weights(**options, docs=["1", "2"]).matrix
    columns = [vectorizer.vocabulary_[term] for term in ours.columns]
    np.testing.assert_allclose(ours.to_numpy(), matrix[:2, columns].toarray(), rtol=1e-12)


CLASSIC = ["tfidf", "tfidf-log10", "tfidf-cosine", "tfidf-sklearn", "tfidf-savoy", "bm25-classic"]
CLASSIC += ["boolean", "boolean-ranked", "pnorm", "bm25plus"]


@pytest.mark.parametrize("model", CLASSIC)
def test_every_model_searches_explains_and_evaluates(run, run_json, recipes, model):
    flags = ("--collection", recipes, "--engine", "embedded", "--model", model)
    best = run_json("search", "ayam pedas", *flags)["hits"][0]
    assert run_json("explain", "ayam pedas", best["id"], *flags)["score"] == approx(best["score"])
    assert "pedas" in run("explain", "ayam pedas", best["id"], *flags).stdout.partition("\n")[2]
    least = 0.02 if model == "boolean" else 0.3
    assert run_json("eval", *flags)["metrics"]["nDCG@10"] > least


def test_two_models_side_by_side(run_json, recipes):
    flags = ("--collection", recipes, "--engine", "embedded")
    models = ("tfidf", "tfidf-cosine")
    before, after = (run_json("eval", *flags, "--model", m)["metrics"]["nDCG@10"] for m in models)
    assert run_json("compare", *models, *flags)["held_out"]["gain"] == approx(after - before)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--model", "pnorm", "--engine", "local"), "--engine embedded"),
        (("--model", "pnorm", "--set", "p=0.5"), "1 or more"),
        (("--model", "pnorm", "--set", "operator=xor"), '"and" or "or"'),
        (("--model", "tfidf-cosine", "--phrase-boost", "2"), "takes no --phrase-boost"),
        (("--model", "tfidf-cosine", "--fields", "title^2"), "no field boosts"),
        (("--model", "boolean", "--expand", "3", "--engine", "embedded"), "Boolean model cannot"),
    ],
)
def test_options_that_do_not_fit_are_refused(run, recipes, flags, message):
    assert message in run("search", "ayam", "--collection", recipes, *flags, status=2).stderr
