import pytest
from embedded.helpers import write_corpus


@pytest.fixture(autouse=True)
def own_index_cache(tmp_path, monkeypatch):
    """Only the embedded index's cache moves: engines and compiled kernels stay where they are."""
    folder = tmp_path / "cache"
    folder.mkdir()
    monkeypatch.setattr("ranktune.index.cache.cache_directory", lambda name: folder)
    return folder


@pytest.fixture
def search(run_json, tmp_path):
    """{id: score}, best first, of a search of these documents through the command line."""

    def scores(documents, text, *flags, fields="text"):
        corpus = write_corpus(tmp_path / "corpus.jsonl", documents)
        common = ("--corpus", corpus, "--engine", "embedded", "--fields", fields, "--top", 2000)
        return {
            hit["id"]: hit["score"] for hit in run_json("search", text, *common, *flags)["hits"]
        }

    return scores
