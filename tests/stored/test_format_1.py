"""Files that the first release stored keep opening. Add samples for a new format; keep these."""

import shutil
from pathlib import Path

import pytest

SCORE = pytest.approx(0.8323, abs=5e-5)


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(Path(__file__).parent / "format-1", tmp_path, dirs_exist_ok=True)


def test_the_options_give_the_same_ranking_and_sweep(run_json):
    tuned = run_json("tune")
    assert (tuned["baseline"]["score"], tuned["settings_tried"]) == (SCORE, 6)


def test_the_baseline_still_passes_and_fails(run_json):
    gate = ("gate", "--baseline", "baseline.json")
    assert run_json(*gate)["baseline"]["score"] == SCORE
    assert not run_json(*gate, "--analyzer", "whitespace", status=1)["passed"]


def test_the_result_is_rendered_and_compared(run, run_json):
    run("report", "result.json", "--html", "report.html", "--markdown", "report.md")
    assert "Ayam Geprek" in Path("report.html").read_text()
    assert "0.8323" in Path("report.md").read_text()
    assert run_json("compare", "result.json", "baseline")["verdict"] == "same"


def test_the_sheet_of_ratings_is_read_back(run_json):
    both = ("--qrels", "judgments.csv", "--qrels", "to-rate.csv")
    added = run_json("qrels", "lint", *both)["judgments"] - run_json("qrels", "lint")["judgments"]
    assert added == 3
    assert run_json("eval", *both)["score"] != SCORE
