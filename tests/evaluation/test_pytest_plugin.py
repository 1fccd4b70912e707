import subprocess
import sys
from contextlib import ExitStack

import pytest
from ranktune.api.measure.assertions import Searches
from ranktune.errors import InputError

SUITE = """
import pytest

@pytest.fixture
def search(relevance):
    return relevance({recipes!r}, analyzer="indonesian")

def test_holds(search, relevance):
    search.assert_no_regression("base.json")
    search.assert_at_least("nDCG@10", 0.6)
    search.assert_in_top("gudeg yogya", "gudeg", top=1)
    assert search.search("gudeg yogya")[0].id == "gudeg"
    assert relevance({recipes!r}, analyzer="indonesian") is search

def test_regression(relevance):
    relevance({recipes!r}, analyzer="whitespace").assert_no_regression("base.json")

def test_floor(search):
    search.assert_at_least("P@1", 0.99)

def test_pin(search):
    search.assert_in_top("q01", "rendang", top=2)
"""


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_failures_show_the_queries_and_documents_that_moved(tmp_path, recipes, one_engine):
    (tmp_path / "test_search.py").write_text(SUITE.format(recipes=str(recipes)))
    engine = f"--ranktune-engine={one_engine}"
    assert "1 passed" in run_pytest(tmp_path, engine, "--ranktune-update", "-k", "holds")
    output = run_pytest(tmp_path, engine)
    assert "3 failed, 1 passed" in output
    for shown in (
        "FAIL nDCG@10",
        'rank 1 -> out, grade 3: nasi-uduk "Nasi Uduk Betawi"',
        "P@1 is 0.",
        'pin rendang in the top 2 for q01 "ayam pedas"',
        'rank 2, grade 3: ayam-geprek "Ayam Geprek"',
    ):
        assert shown in output


def test_a_run_that_does_not_use_it_loads_nothing_but_the_plugin(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = {name for name in sys.modules if name.startswith(('ranktune', 'numpy'))}\n"
        "    assert ours == {'ranktune', 'ranktune.pytest_plugin'}\n"
    )
    assert "1 passed" in run_pytest(tmp_path)


def test_a_missing_baseline_names_the_flag_that_pytest_has(recipes, tmp_path):
    with ExitStack() as stack, pytest.raises(InputError, match="with --ranktune-update"):
        Searches(stack, {"engine": "embedded"}, False).open(recipes).assert_no_regression(
            tmp_path / "absent.json"
        )
