import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import ranktune
from evaluation.files import read_sheet
from markdown_it import MarkdownIt


@pytest.fixture
def gate(recipes, run):
    """The gate on a copy of the demo collection, whose baseline has been written."""
    shutil.copytree(recipes, "data")
    Path("ranktune.toml").write_text(
        'collection = "data"\nengine = "embedded"\nanalyzer = "indonesian"\n'
    )

    def invoke(*arguments, status=0):
        return run("gate", "--baseline", "base.json", *arguments, status=status)

    invoke("--update")
    return invoke


def failed(outcome):
    checks = json.loads(outcome.stdout)["checks"]
    return {check["name"]: check["message"] for check in checks if not check["passed"]}


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def test_ten_fresh_indices_give_the_same_numbers(one_engine, recipes, tmp_path):
    # With k1 = 0 most hits are tied, so any change in index order would show.
    options = {"engine": one_engine, "set": {"k1": 0}, "baseline": tmp_path / "base.json"}
    first = ranktune.gate(recipes, update=True, **options)
    assert first.result["best"]["tie_share"] > 0.1
    for _ in range(10):
        again = ranktune.gate(recipes, max_drop=0, **options)
        assert again.passed
        assert again.result["per_query"] == first.result["per_query"]
        assert again.difference.after.hits == first.difference.after.hits


def test_whitespace_in_place_of_english_fails_and_names_the_worst(one_engine, shared, run):
    command = ("gate", "--collection", shared / "collections" / "cranfield", "--baseline", "b.json")
    command += ("--engine", one_engine, "--analyzer")
    run(*command, "english", "--update")
    run(*command, "english")
    text = run(*command, "whitespace", "--out", "out", status=1).stdout
    assert text.startswith("FAIL nDCG@10 0.362 -> ")
    queries = json.loads(Path("out/result.json").read_text())["per_query"]
    worst = min(queries, key=lambda query: queries[query]["best"] - queries[query]["baseline"])
    assert f'{worst} "{queries[worst]["text"][:30]}' in text


def test_the_committed_baseline_of_the_demo_collection_holds(recipes, run):
    folder = recipes.parent
    run(
        "gate",
        "--config",
        folder / "ranktune.toml",
        "--baseline",
        folder / "baseline.json",
        "--engine",
        "embedded",
    )


def test_a_drop_fails_only_past_the_allowance(gate):
    drop = -json.loads(gate("--set", "b=0", "--json", status=1).stdout)["gain"]
    gate("--set", "b=0", "--max-drop", drop + 1e-6)
    assert list(failed(gate("--set", "b=0", "--max-drop", drop - 1e-6, "--json", status=1))) == [
        "nDCG@10"
    ]


def test_more_empty_or_short_pages_fail_whatever_the_measure_does(gate):
    checks = failed(gate("--fields", "title", "--max-drop", 1, "--json", status=1))
    assert list(checks) == ["no hits", "short pages"]
    assert "now also q" in checks["no hits"]


@pytest.mark.parametrize("metrics", ["P@5,AP", "AP,P@5", "Bpref,ERR,Judged"])
def test_the_baseline_remembers_its_measures_and_holds_each(gate, metrics):
    gate("--update", "--metric", metrics)
    gate("--max-drop", 0)
    checks = failed(gate("--analyzer", "whitespace", "--json", status=1))
    assert checks.keys() >= set(metrics.split(",")[:2])
    assert "not RR" in gate("--metric", "RR", status=2).stderr
    assert "style quepid" in gate("--metric-style", "quepid", status=2).stderr


def test_pins_name_queries_by_id_or_by_any_text(gate):
    Path("pins.csv").write_text("Query;Doc ID;Top\nq01;ayam-geprek;3\ngudeg yogya;gudeg;1\n")
    assert "pins that hold: 2" in gate("--pins", "pins.csv").stdout
    edit("pins.csv", "geprek;3", "geprek;1")
    (message,) = failed(gate("--pins", "pins.csv", "--json", status=1)).values()
    assert message == 'pin ayam-geprek in the top 1 for q01 "ayam pedas": it is at rank 2'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("query,doc_id\nq01,a\n", "the header must name"),
        ("query,doc_id,top\n", "holds no pins"),
        ("query,doc_id,top\nq01,a,\n", "line 2: a pin needs"),
        ("query,doc_id,top\nq01,a,0\n", "line 2: top must be"),
        ("query,doc_id,top\nq01,a,three\n", "line 2"),
        ("query,doc_id,top\nq01,,3\n", "line 2: a pin needs"),
        ("query_id,doc_id,top\nq999,a,3\n", 'no judged query has the id "q999"'),
    ],
)
def test_bad_pins_are_named(gate, text, message):
    Path("pins.csv").write_text(text)
    assert message in gate("--pins", "pins.csv", status=2).stderr


@pytest.mark.parametrize("metric", ["nDCG@10", "AP"])
def test_changed_judgments_are_named_and_never_pass_for_a_change_in_ranking(gate, metric):
    gate("--update", "--metric", metric)
    edit("data/qrels/test.tsv", "q01\tayam-geprek\t3", "q01\tayam-geprek\t0")
    outcome = gate("--json", status=1)
    assert list(failed(outcome)) == ["data"]
    assert 'judgments changed for: q01 "ayam pedas"' in failed(outcome)["data"]
    assert json.loads(outcome.stdout)["gain"] == 0
    gate("--update")
    gate()


def test_changed_added_and_removed_queries_are_named(gate):
    edit("data/queries.jsonl", '"ayam pedas"', '"kopi"')
    for path in (Path("data/queries.jsonl"), Path("data/qrels/test.tsv")):
        path.write_text(path.read_text().replace("q02", "q99"))
    outcome = gate("--json", status=1)
    message = failed(outcome)["data"]
    for part in ("added: q99", "removed: q02", 'changed: q01 "kopi"'):
        assert part in message
    assert (json.loads(outcome.stdout)["queries"], json.loads(outcome.stdout)["gain"]) == (46, 0)


def test_a_parameter_that_json_cannot_hold_leaves_the_baseline_readable(gate):
    gate("--update", "--model", "pnorm", "--set", "p=inf")
    gate("--model", "pnorm", "--set", "p=inf")


def test_a_drop_that_unjudged_hits_may_explain_still_fails_and_says_so(gate):
    assert "unjudged hits may" not in gate("--set", "b=0", status=1).stdout
    text = gate("--set", "b=0", "--unjudged", "unknown", status=1).stdout
    assert "unjudged hits may explain the drop" in text
    assert read_sheet("to-rate.csv")


def test_the_baseline_has_a_line_a_query_and_an_idle_update_changes_nothing(gate):
    before = Path("base.json").read_text()
    assert sum(line.startswith('    "q') for line in before.splitlines()) == 48
    gate("--update", "--now", "2031-01-01T00:00:00Z")
    assert Path("base.json").read_text() == before


def test_the_gate_searches_at_the_baselines_time(gate):
    recent = ("--recency", "date", "--set", "recency.weight=20")
    gate("--update", *recent, "--now", "2022-01-01T00:00:00Z")
    assert json.loads(gate(*recent, "--max-drop", 0, "--json").stdout)["ties"] == 48


def test_a_missing_damaged_or_foreign_baseline_is_bad_input(gate):
    edit("base.json", '  "no_hits"', '<<<<<<< HEAD\n  "no_hits"')
    assert "base.json line" in gate(status=2).stderr
    gate("--update")
    edit("base.json", '"format": 1', '"format": 2')
    assert "format 2" in gate(status=2).stderr
    Path("base.json").write_text('{"mappings": {}}')
    assert "so it stays" in gate("--update", status=2).stderr
    assert Path("base.json").read_text() == '{"mappings": {}}'
    Path("base.json").unlink()
    assert "There is no baseline" in gate(status=2).stderr
    assert "--max-drop must be" in gate("--max-drop", "nan", status=2).stderr


def test_junit_and_markdown_hold_the_failures_and_keep_text_as_text(gate):
    Path("pins.csv").write_text("query,doc_id,top\n<b>gudeg</b> & \x01,rendang,1\n")
    files = ("--junit", "ci/junit.xml", "--markdown", "ci/comment.md", "--pins", "pins.csv")
    gate("--set", "b=0", *files, status=1)
    suite = ElementTree.parse("ci/junit.xml").find("testsuite")
    measure, pin = suite.findall("testcase/failure")
    assert (suite.get("tests"), suite.get("failures")) == ("5", "2")
    assert "Worst queries" in measure.text
    assert "<b>gudeg</b> &" in pin.get("message")
    comment = Path("ci/comment.md").read_text()
    assert "gudeg" in comment
    assert "&lt;b&gt;gudeg" in MarkdownIt().render(comment)


def test_gates_a_users_index(one_engine, recipes, run, request):
    from ranktune.engine.connect import connect
    from ranktune.options import Options

    def drop():
        with connect(Options(engine=one_engine)) as engine:
            engine.request("DELETE", "/gated-recipes")

    where = ("--collection", recipes, "--engine", one_engine, "--index", "gated-recipes")
    run("load", *where)
    request.addfinalizer(drop)
    command = ("gate", *where, "--baseline", "base.json")
    run(*command, "--update")
    run(*command, "--max-drop", 0)
    assert "FAIL nDCG@10" in run(*command, "--fields", "title", status=1).stdout
