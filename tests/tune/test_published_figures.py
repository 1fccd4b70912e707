import pytest

ENGLISH = ["--analyzer", "english", "--fields", "title,text"]


@pytest.mark.parametrize(
    ("name", "flags", "figure"),
    [
        # BEIR's recipe, and the figure published for it on Elasticsearch 7.17.
        ("scifact", [*ENGLISH, "--set", "tie_breaker=0.5"], 0.6906),
        ("scifact", ENGLISH, 0.6705),
        ("cisi", ENGLISH, 0.3555),
        ("tydiqa-id", ["--analyzer", "indonesian"], 0.8097),
    ],
)
def test_ndcg_of_a_public_collection(run_json, one_engine, shared, name, flags, figure):
    folder = shared / "collections" / name
    result = run_json("eval", "--engine", one_engine, "--collection", folder, *flags)
    assert result["metrics"]["nDCG@10"] == pytest.approx(figure, abs=5e-5)
