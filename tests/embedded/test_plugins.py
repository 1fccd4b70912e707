"""Scripted similarities: the Python form, the Painless form and the sweep all agree."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx  # noqa: PT013
from ranktune.index.schema import flatten
from ranktune.plugins.bm25plus import BM25Plus
from ranktune.scoring.models import model_defined
from ranktune.scoring.trial import fault_in

GUIDE = Path(__file__).parents[2] / "docs" / "plugins.md"
ODD = ("--set", "title.boost=2.7", "--set", "tie_breaker=0.3", "--phrase-boost", "1.3")


@pytest.mark.parametrize(
    "model",
    [
        ("tfidf",),
        ("tfidf-log10",),
        ("bm25plus",),
        ("bm25plus", "--set", "k1=0.37", "--set", "b=1", "--set", "delta=0.00001"),
        ("dfr",),
        ("lm-dirichlet",),
        ("lm-jm",),
    ],
    ids=" ".join,
)
def test_the_engine_form_scores_as_the_python_form(run_json, recipes, each_engine, model):
    flags = ("--collection", recipes, "--engine", each_engine, *ODD, "--model", *model)
    result = run_json("check", *flags)
    assert result["identical"] == result["scores"] > 1000


def test_plain_boolean_passes_check(run_json, recipes, each_engine):
    result = run_json(
        "check", "--collection", recipes, "--engine", each_engine, "--model", "boolean"
    )
    assert result["identical"] == result["scores"] > 1000


def test_a_deployed_script_is_recognised_with_its_values():
    values = (1.7, 0.35, 1e-05)
    model = model_defined(dict(flatten(BM25Plus().engine_form(values))))
    assert (model.similarity, model.values) == (BM25Plus(), values)


def test_bm25plus_adds_delta_idfs_to_each_match(search):
    documents = {"a": "cat dog", "b": "dog owl", "c": "owl owl"}
    scores = search(documents, "cat", "--model", "bm25plus", "--set", "delta=0.5")
    assert scores == approx({"a": 1.3862944 * 1.5})


@pytest.fixture(scope="module")
def with_plugin(tmp_path_factory):
    """Run ranktune beside the guide's package, which is built and installed from its listings."""
    project, site = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("site")
    for name, text in re.findall(
        r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", GUIDE.read_text(), re.M | re.S
    ):
        (project / name).write_text(text)
    install = [
        "pip",
        "install",
        "-q",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--target",
    ]
    subprocess.run([sys.executable, "-m", *install, site, project], check=True)

    def ranktune(*arguments):
        command = [sys.executable, "-m", "ranktune", *map(str, arguments), "--model", "pivoted"]
        done = subprocess.run(
            [*command, "--json"], env={**os.environ, "PYTHONPATH": str(site)}, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    return ranktune


def test_another_packages_similarity_is_checked_swept_and_deployed(
    with_plugin, recipes, one_engine, tmp_path
):
    flags = ("--collection", recipes, "--engine", one_engine)
    checked = with_plugin("check", *flags, *ODD, "--set", "slope=0.37")
    assert checked["identical"] == checked["scores"] > 1000
    tuned = with_plugin("tune", *flags, "--sweep", "slope=0:1:0.1", "--out", tmp_path)
    assert (tuned["method"], tuned["settings_tried"]) == ("replay", 11)
    assert tuned["best"]["engine_score"] == approx(tuned["best"]["score"], abs=1e-6)
    assert "double slope" in (tmp_path / "index.json").read_text()
    trial = list(csv.DictReader((tmp_path / "trials.csv").read_text().splitlines()))[-1]
    measured = with_plugin("eval", *flags, "--set", f"slope={trial['slope']}")["metrics"]
    assert float(trial["nDCG@10"]) == approx(measured["nDCG@10"], abs=1e-6)


@pytest.mark.parametrize(
    ("right", "wrong", "advice"),
    [
        ("    @staticmethod\n", "", "@staticmethod"),
        ("np.log(freq)", "math.log(freq)", "NumPy's functions"),
        ("return idf, term.total_length", "return term.total_length", "a tuple of numbers"),
        ('0.05"),)', '0.05"))', "a tuple of at most 3"),
        ("painless =", "script =", "no `painless`"),
    ],
)
def test_a_slip_in_a_similarity_is_named(right, wrong, advice):
    listing = re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.S)[1]
    module = {}
    exec(listing.replace(right, wrong), module)
    assert advice in fault_in(module["Pivoted"]())
