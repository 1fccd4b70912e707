import json
import os
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from ranktune.collection.types import Hit, Judgments, Query
from ranktune.errors import InputError
from ranktune.evaluation.measures import STYLES, parse_measure, parse_measures
from ranktune.evaluation.scores import coverage, mean_of, score_hits, tie_scores

ALL = "nDCG@3 nDCG AP AP@3 RR RR(rel=2)@2 P@3 R@3 Success@2 Judged@3 ERR@3 Bpref Rprec".split()  # noqa: SIM905
ONE = [Query("q", "")]


def sample(seed, scale=(0, 0, 1, 2, 3)):
    random = np.random.default_rng(seed)
    grades, hits = {}, {}
    for query in (f"q{number:03}" for number in range(150)):
        judged = random.permutation(40)[: random.integers(1, 30)]
        grades[query] = {f"d{doc}": int(random.choice(scale)) for doc in judged}
        shown = random.permutation(40)[: random.integers(1, 40)]
        hits[query] = [Hit(f"d{doc}", 100.0 - rank) for rank, doc in enumerate(shown)]
    return grades, hits


def ours(name, grades, hits, style="trec"):
    queries = [Query(query, "") for query in grades]
    return score_hits(hits, queries, Judgments(grades), parse_measure(name, style))


def as_run(hits):
    return {query: dict(page) for query, page in hits.items()}


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize(
    ("name", "theirs"),
    {
        "nDCG": "ndcg",
        "nDCG@7": "ndcg_cut_7",
        "AP{}": "map",
        "AP{}@7": "map_cut_7",
        "RR{}": "recip_rank",
        "P{}@7": "P_7",
        "P{}@50": "P_50",
        "R{}@7": "recall_7",
        "Success{}@2": "success_2",
        "Bpref{}": "bpref",
        "Rprec{}": "Rprec",
    }.items(),
)
def test_equals_pytrec_eval(name, theirs, level):
    grades, hits = sample(level, scale=(-1, 0, 0, 1, 2, 3))
    expected = pytrec_eval.RelevanceEvaluator(grades, {theirs}, level).evaluate(as_run(hits))
    values = ours(name.format(f"(rel={level})"), grades, hits)
    assert values == pytest.approx([expected[query][theirs] for query in grades], abs=1e-12)


@pytest.mark.parametrize("name", ["Judged@5", "Judged@50", "Judged", "ERR@5", "ERR@20"])
def test_equals_ir_measures(name):
    import ir_measures

    grades, hits = (
        {str(number): value for number, value in enumerate(part.values(), 1)}
        for part in sample(3, scale=(0, 1, 2, 3))
    )
    rows = ir_measures.iter_calc([ir_measures.parse_measure(name)], grades, as_run(hits))
    expected = {row.query_id: row.value for row in rows}
    values = ours(name.replace("ERR", "ERR(max_rel=4)"), grades, hits)
    assert values == pytest.approx([expected[query] for query in grades], abs=1e-5)


RANX = """
import json, sys, ranx
grades, scores, names = json.load(sys.stdin)
run = ranx.Run(scores)
ranx.evaluate(ranx.Qrels(grades), run, names)
print(json.dumps({name: [float(run.scores[name][query]) for query in grades] for name in names}))
"""


def test_equals_ranx():
    names = {
        "nDCG@7": "ndcg@7",
        "nDCG(dcg='exp-log2')@7": "ndcg_burges@7",
        "AP": "map",
        "AP@7": "map@7",
        "RR@3": "mrr@3",
        "P(rel=2)@5": "precision@5-l2",
        "R@7": "recall@7",
        "Success@2": "hit_rate@2",
        "Rprec": "r-precision",
    }
    grades, hits = sample(4)
    # Uncompiled, in a process of its own, ranx answers in seconds instead of a minute.
    answer = subprocess.run(
        [sys.executable, "-c", RANX],
        input=json.dumps([grades, as_run(hits), list(names.values())]),
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    expected = json.loads(answer.stdout)
    for name, theirs in names.items():
        assert ours(name, grades, hits) == pytest.approx(expected[theirs], abs=1e-12), name


def test_styles_differ_in_gain_and_in_where_the_ideal_is_cut():
    five = {"q": dict.fromkeys("abcde", 3)}
    one_hit = {"q": [Hit("a", 1)]}
    assert ours("nDCG@10", five, one_hit, "rank_eval") == pytest.approx([1.0])
    assert ours("nDCG@10", five, one_hit, "exponential") == pytest.approx([0.339], abs=5e-4)
    assert ours("nDCG@1", five, one_hit, "exponential") == pytest.approx([1.0])
    assert ours("nDCG@1", five, one_hit, "quepid") == pytest.approx([0.339], abs=5e-4)
    graded = {"q": {"a": 1, "b": 3}}
    assert ours("nDCG@1", graded, one_hit, "trec") == pytest.approx([1 / 3])
    assert ours("nDCG@1", graded, one_hit, "exponential") == pytest.approx([1 / 7])


def test_err_takes_its_scale_from_the_highest_grade_of_any_query():
    grades = {"q": {"a": 1, "b": 1}, "other": {"c": 2}}
    values = ours("ERR@10", grades, {"q": [Hit("a", 2), Hit("b", 1)]})
    assert values == pytest.approx([1 / 4 + 3 / 4 * 1 / 4 / 2, 0])


@given(
    grades=st.dictionaries(
        st.sampled_from("abcdef"), st.sampled_from([-2, -1, 0, 0.25, 1, 2.5, 5, 100, 5000])
    ),
    shown=st.lists(st.sampled_from("abcdefgh"), max_size=12),
    style=st.sampled_from(STYLES),
)
def test_every_measure_is_within_0_and_1_on_any_scale_and_with_repeated_hits(grades, shown, style):
    hits = {"q": [Hit(doc, -rank) for rank, doc in enumerate(shown)]}
    for name in ALL:
        (value,) = ours(name, {"q": grades}, hits, style)
        assert 0 <= value <= 1
        assert shown or value == 0


def test_a_repeated_hit_counts_once():
    hits = {"q": [Hit("a", 2), Hit("a", 1)]}
    assert ours("P@2", {"q": {"a": 1, "b": 1}}, hits) == pytest.approx([0.5])


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("seed", range(4))
def test_tie_range_and_neutral_value_equal_those_of_trying_every_order(name, seed):
    random = np.random.default_rng(seed)
    judgments = Judgments({"q": {doc: int(random.integers(3)) for doc in "abdefz"}})
    measure = parse_measure(name)
    orders = [
        {"q": [*(Hit(doc, 2) for doc in first), *(Hit(doc, 1) for doc in second)]}
        for first in permutations("ab")
        for second in permutations("cdef")
    ]
    each = [tie_scores(hits, ONE, judgments, measure) for hits in orders]
    values = [scores.values[0] for scores in each]
    for scores in each[::7]:
        assert (scores.worst[0], scores.best[0]) == pytest.approx((min(values), max(values)))
        assert scores.tie_neutral == pytest.approx(each[0].tie_neutral)
    sampled = measure.weights(np.ones(1), 1, 1).mark is not None
    assert each[0].tie_neutral[0] == pytest.approx(np.mean(values), abs=0.07 if sampled else 1e-12)


def test_means_follow_traffic_and_coverage_counts_hits():
    queries = [Query("a", "", weight=3), Query("b", "")]
    assert mean_of([1.0, 0.0], queries) == 0.75
    hits = {"a": [Hit("x", 3), Hit("y", 2), Hit("z", 1)], "b": [Hit("x", 1)]}
    assert coverage(hits, queries, Judgments({"a": {"x": 0, "z": 1}}), 2) == pytest.approx(1 / 3)


def test_each_measure_has_one_spelling():
    names = ["ndcg@10, MAP", "nDCG@10", "p( rel = 2.0 )@5 mrr@10"]
    assert [m.name for m in parse_measures(names)] == ["nDCG@10", "AP", "P(rel=2)@5", "RR@10"]
    assert [m.name for m in parse_measures([])] == ["nDCG@10"]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("nDGC@10", 'Did you mean "nDCG@10"'),
        ("ndcg_cut_20", 'Did you mean "nDCG@20"'),
        ("P_5", 'Did you mean "P@5"'),
        ("recip_rank", 'Did you mean "RR"'),
        ("happiness", "Choose from nDCG"),
        ("P", "needs a cut-off"),
        ("Bpref@10", "takes no cut-off"),
        ("nDCG@0", "from 1 to 10,000"),
        ("nDCG@99999999999", "from 1 to 10,000"),
        ("nDCG(rel=2)@10", "takes only dcg"),
        ("P(rel=high)@5", "a grade above 0"),
        ("P(rel=0)@5", "a grade above 0"),
    ],
)
def test_a_bad_name_gets_its_fix(name, advice):
    with pytest.raises(InputError, match=advice):
        parse_measure(name)
