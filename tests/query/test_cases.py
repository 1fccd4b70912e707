"""One plan has to serve many settings, or a sweep spends its time lowering."""

from itertools import product

import numpy as np
import pytest
from query.offline import BODY, ranking_of
from query.shop import baseline
from ranktune.collection.loading import read_corpus
from ranktune.collection.types import Query
from ranktune.index.embedded import open_embedded
from ranktune.scoring.settings import Case, Settings

FIELDS = ["title", "body", "url", "name"]
QUERIES = [Query(text, text) for text in ("red", "red car", "red red car")]


def multi_match(kind):
    return {"multi_match": {"query": "{{query}}", "type": kind, "fields": FIELDS}}


def count_cases(query, ties):
    source = open_embedded(read_corpus([{"_id": "1", "title": "red car"}], "_id"), BODY)
    ranking = ranking_of({"query": query}, sweep={"tie_breaker": ties})
    names = [*(f"{field}.boost" for field in FIELDS), "tie_breaker"]
    rows = product(*[[0, 1, 2.5]] * len(FIELDS), ties)
    settings = Settings.of([baseline(ranking) | dict(zip(names, row, strict=True)) for row in rows])
    left, cases = np.ones(len(settings), dtype=bool), 0
    while left.any():
        ranking.plans(QUERIES, source, case := Case(settings.row(int(left.argmax()))))
        left, cases = left & ~case.admits(settings), cases + 1
    return cases


@pytest.mark.parametrize(
    ("query", "ties", "cases"),
    [
        (multi_match("best_fields"), [0, 0.3, 0.9], 1),
        (multi_match("best_fields"), [0, 0.3, 1], 2),
        (multi_match("most_fields"), [1], 1),
        (multi_match("cross_fields"), [0, 0.5], 1),
        ({"bool": {"should": [multi_match("most_fields"), multi_match("cross_fields")]}}, [1], 1),
    ],
)
def test_boosts_do_not_divide_the_settings(query, ties, cases):
    assert count_cases(query, ties) == cases
