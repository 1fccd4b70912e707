import json

import pytest
import ranktune
from embedded.helpers import write_corpus
from pytest import approx  # noqa: PT013


def test_tokens_shows_each_step(run, tmp_path):
    (tmp_path / "synonyms.txt").write_text("tv, telly\n")
    flags = ("--analyzer", "english", "--synonyms", "synonyms.txt")
    assert run("inspect", "tokens", "The cat's TV", *flags).stdout.splitlines() == [
        "tokenise     The cat's TV",
        "possessives  The cat TV",
        "lowercase    the cat tv",
        "synonyms     the cat telly|tv",
        "stop words   cat telly|tv",
        "stem         cat telli|tv",
    ]


def test_tokens_follows_a_mapping(run_json, tmp_path):
    fields = {"a": {"type": "text"}, "b": {"type": "text", "analyzer": "english"}}
    (tmp_path / "index.json").write_text(json.dumps({"mappings": {"properties": fields}}))
    result = run_json("inspect", "tokens", "The cats", "--mapping", "index.json", "--fields", "b")
    assert result["tokens"] == ["cat"]


def test_terms_finds_zipfs_law_and_stop_words(run, run_json, tmp_path):
    words = [f"w{rank}" for rank in range(1, 21) for _ in range(round(240 / rank))]
    documents = {str(at): " ".join(words[at::200]) for at in range(200)}
    flags = ("--corpus", write_corpus(tmp_path / "corpus.jsonl", documents), "--fields", "text")
    result = run_json("inspect", "terms", *flags, "--top", 3)
    assert [(row["term"], row["df"], row["rank_times_count"]) for row in result["terms"]] == [
        ("w1", 200, 240),
        ("w2", 120, 240),
        ("w3", 80, 240),
    ]
    assert result["zipf"]["slope"] == approx(-1, abs=0.02)
    assert result["stopword_candidates"] == ["w1", "w2", "w3"]
    assert "240 |*" in run("inspect", "terms", "w1", "absent", *flags).stdout


@pytest.mark.parametrize(
    "model", ["bm25", "bm25-classic", "tfidf", "tfidf-savoy", "lm-jm", "boolean"]
)
def test_a_weight_is_the_score_for_its_term_alone(search, model):
    documents = {"a": "cat cat dog", "b": "cat " + "owl " * 60, "c": "dog"}
    matrix = ranktune.inspect_weights(corpus=documents, fields="text", model=model).matrix
    scores = search(documents, "cat", "--model", model)
    assert matrix["cat"].to_dict() == approx({**scores, "c": 0})


def test_weights_are_written_as_text_for_a_spreadsheet(run, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.jsonl", {"=1": "cat dog", "b": "dog"})
    flags = ("--corpus", corpus, "--fields", "text", "--model", "boolean")
    shown = run("inspect", "weights", "cat", *flags, "--csv", "weights.csv").stdout
    assert shown.split() == ["boolean", "=1", "b", "cat", "1.0000", "-"]
    _, row = (tmp_path / "weights.csv").read_text().splitlines()
    assert "=1" in row
    assert not row.lstrip('"').startswith("=")
    assert "no document" in run("inspect", "weights", *flags, "--doc", "z", status=2).stderr
