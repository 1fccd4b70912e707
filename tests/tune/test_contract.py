import json
import socket

import pandas as pd
import pytest
import ranktune

SMALL = ("--sweep", "k1=0.2:1:0.4", "--sweep", "b=0.5,1")


@pytest.fixture
def nowhere():
    """An engine that is out of reach."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_the_json_and_the_files_hold_what_the_contract_names(run_json, recipes, tmp_path):
    result = run_json("tune", "--collection", recipes, "--engine", "embedded", *SMALL, "--out", "o")
    assert (result["settings_tried"], result["method"]) == (6, "replay")
    assert {"params", "score"} <= result["baseline"].keys() & result["best"].keys()
    assert result["best"]["engine_score"] is None
    assert result["held_out"]["ci"][0] <= result["held_out"]["gain"] <= result["held_out"]["ci"][1]
    assert result["verdict"] in ("adopt", "keep", "undecided")
    assert result["seconds"]["sweep"] > 0
    saved = json.loads((tmp_path / "o" / "result.json").read_text())
    assert all(saved[key] == value for key, value in result.items() if key != "out")
    names = {"result.json", "trials.csv", "report.html", "index.json", "query.json"}
    assert {path.name for path in (tmp_path / "o").iterdir()} == names
    assert len((tmp_path / "o" / "trials.csv").read_text().splitlines()) == 7


def test_the_same_input_gives_the_same_output():
    first, second = (ranktune.demo(engine="embedded", now="2026-01-01") for _ in range(2))
    assert first.saved | {"seconds": None} == second.saved | {"seconds": None}
    assert first.trials.equals(second.trials)


def test_without_a_folder_the_result_goes_to_a_new_one(run, tmp_path):
    assert "Verdict" in run("demo", "--engine", "embedded").stdout
    assert len(list(tmp_path.glob("ranktune-out/*/report.html"))) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "b=2"], "b = 2 is out of range"),
        (["--set", "b=nan"], "not a number"),
        (["--set", "b"], "NAME=VALUE"),
        (["--set", "k=1"], '"k1"'),
        (["--sweep", "b=0:2:0.5"], "out of range"),
        (["--fields", "titel"], 'Did you mean "title"'),
        (["--metric", "nDGC@10"], 'Did you mean "nDCG@10"'),
        (["--sweep", "k1=0:1000:0.000001", "--sweep", "b=0:1:0.000001"], "limit"),
        (["--seed", "one"], "seed"),
        (["--guard", "P"], "cut-off"),
        (["--model", "pnorm"], "--engine embedded"),
        (["--index", "products", "--analyzer", "english"], "only read"),
    ],
)
def test_bad_options_are_refused_before_the_engine_is_tried(run, recipes, nowhere, flags, message):
    refusal = run("tune", "--collection", recipes, "--engine", nowhere, *flags, status=2)
    assert message in refusal.stderr


def test_an_engine_out_of_reach_is_named(run, recipes, nowhere, tmp_path):
    assert nowhere in run("tune", "--collection", recipes, "--engine", nowhere, status=3).stderr
    assert not list(tmp_path.iterdir())


def test_a_gain_that_rests_on_ties_is_not_adopted():
    # With b = 0 each pair ties, and the relevant document happens to come first in the corpus.
    corpus, ratings = [], []
    for word in (f"word{number}" for number in range(40)):
        corpus += [{"id": f"{word}-long", "text": f"{word} and more"}, {"id": word, "text": word}]
        ratings.append({"query": word, "docid": f"{word}-long", "rating": 1})

    result = ranktune.tune(
        corpus=pd.DataFrame(corpus),
        qrels=pd.DataFrame(ratings),
        fields="text",
        engine="embedded",
        sweep={"b": [0, 0.75]},
    )
    assert result.held_out.gain > 0.3
    assert result.verdict == "keep"
    assert "tied hits" in result.saved["reason"]
