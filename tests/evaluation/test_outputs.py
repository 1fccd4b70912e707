import shutil
from pathlib import Path

import pytest

QRELS = "mine/qrels/test.tsv"


@pytest.mark.parametrize(
    "command",
    [
        ("eval", "--write-run", QRELS),
        ("eval", "--run", "a.run", "--write-run", "a.run"),
        ("compare", "a.run", "baseline", "--markdown", "a.run"),
        ("gate", "--baseline", "gate.json", "--update", "--junit", "gate.json"),
        ("gate", "--baseline", "gate.json", "--update", "--markdown", "mine/corpus.jsonl"),
        ("inspect", "weights", "--csv", "mine/queries.jsonl"),
    ],
)
def test_no_output_replaces_an_input(run, recipes, command):
    shutil.copytree(recipes, "mine")
    Path("a.run").write_text("1 Q0 rendang 1 2.5 mine\n")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "already in use" in run(*command, "--collection", "mine", status=2).stderr
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


@pytest.mark.parametrize(
    "command",
    [
        ("eval", "--write-run", "saved/result.json"),
        ("compare", "saved", "baseline", "--markdown", "saved/result.json"),
        ("gate", "--baseline", "gate.json", "--update", "--junit", "saved/result.json"),
        ("eval", "--out", "new", "--write-run", "new/result.json"),
    ],
)
def test_no_output_replaces_part_of_a_result(run, recipes, command):
    data = ("--collection", recipes, "--engine", "embedded")
    run("eval", *data, "--out", "saved", "--write-run", "saved/hits.run")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "part of a saved result" in run(*command, *data, status=2).stderr
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
