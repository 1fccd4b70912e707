import pytest

ODD = ["k1=2.37", "b=0.31", "title.k1=0.45", "title.boost=1.7", "tie_breaker=0.35"]
ENGLISH = ["--analyzer", "english", "--fields", "title,text"]


@pytest.mark.parametrize("odd", [False, True], ids=["default", "odd"])
@pytest.mark.parametrize(
    ("name", "flags", "settings"),
    [
        ("cranfield", ENGLISH, ODD),
        ("scifact", ENGLISH, ODD),
        ("tydiqa-id", ["--analyzer", "indonesian", "--fields", "text"], ODD[:2]),
    ],
    ids=["cranfield", "scifact", "tydi"],
)
def test_every_score_is_bit_identical(run_json, each_engine, shared, name, flags, settings, odd):
    given = [f"--set={setting}" for setting in settings if odd]
    collection = shared / "collections" / name
    result = run_json("check", "--engine", each_engine, "--collection", collection, *flags, *given)
    assert result["identical"] == result["scores"] > 20_000
    assert {finding["cause"] for finding in result["findings"]} == {"one_byte_lengths", "k1_factor"}
