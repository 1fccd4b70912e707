import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ranktune.collection.sheets import sheet_text
from ranktune.collection.tables import read_table


def first_cell(value):
    return list(csv.reader(io.StringIO(sheet_text(["a"], [[value]]))))[1][0]


@pytest.mark.parametrize(
    "text",
    [
        *("=1+1", "+1", "-5 charger", "@home", "\t=1", " =1", "007", "1E5", "3-4", "1.10"),
        *("4006381333931", "TRUE", "mar 5", "50%"),
    ],
)
def test_what_a_spreadsheet_would_run_or_rewrite_is_guarded(text):
    assert first_cell(text) == "'" + text


@pytest.mark.parametrize("value", ["red car", "'tis", "1229111", "d-7", "4k tv", -0.5, 3])
def test_the_rest_is_left_alone(value):
    assert first_cell(value) == str(value)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("'=-@ \t\r\n\xa0\",;#07e.aé"), min_size=1, max_size=4))
def test_any_text_comes_back_unchanged(saved, texts):
    path = saved(sheet_text(["text", "n"], [[text, 1] for text in texts]))
    table = read_table(path, {"text": ["text"], "n": ["n"]}, ["text", "n"])
    assert [row.cells["text"] for row in table.rows] == texts
