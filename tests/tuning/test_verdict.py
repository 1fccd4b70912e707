import numpy as np
import pytest
from ranktune.tuning.folds import ALL, Folds
from ranktune.tuning.verdict import gain_of, judge
from scipy import stats
from tuning.simulated import (
    LEVELS,
    NULL_KINDS,
    by_auto,
    by_grid,
    null_case,
    outcome,
    planted_case,
    queries_of,
)

both_procedures = pytest.mark.parametrize("procedure", [by_grid, by_auto])


@both_procedures
@pytest.mark.parametrize("kind", NULL_KINDS)
def test_at_most_15_of_200_null_cases_say_adopt(procedure, kind):
    verdicts = [outcome(procedure, *null_case(kind, seed))[0] for seed in range(200)]
    assert verdicts.count("undecided") == 0
    assert verdicts.count("adopt") <= 15


def test_the_null_cases_would_fool_a_test_on_the_tuning_queries():
    tables = [null_case("centred", seed)[1] for seed in range(200)]
    winners = [table[:, table.mean(axis=0).argmax()] for table in tables]
    assert sum(gains.mean() > 1.65 * stats.sem(gains) for gains in winners) > 50


@both_procedures
def test_a_planted_gain_is_found_and_its_interval_covers_it(procedure):
    outcomes = [outcome(procedure, *planted_case(seed, count=300)) for seed in range(40)]
    assert sum(verdict == "adopt" for verdict, _, _ in outcomes) >= 36
    assert sum(LEVELS[column, 0] == 4 for _, _, column in outcomes) >= 36
    assert sum(gain.ci[0] < 0.05 < gain.ci[1] for _, gain, _ in outcomes) >= 35


@both_procedures
def test_no_choice_depends_on_the_queries_that_it_is_scored_on(procedure):
    queries, table = planted_case(seed=0, count=60, gain=0.02)
    folds = Folds.of(queries, seed=0)
    chosen = procedure(table, folds)
    for kept in range(0, ALL, 3):
        forged, out = table.copy(), folds.training[kept] == 0
        forged[out] = np.random.default_rng(kept).random(forged[out].shape) * 5
        forged_choices = procedure(forged, folds)
        assert forged_choices[kept] == chosen[kept]
        assert not np.array_equal(forged_choices, chosen)


def test_auto_drops_changes_that_add_nothing():
    queries, _ = planted_case(seed=0, count=60)
    noise = np.random.default_rng(0).normal(0.1, 0.1, (60, 1))
    table = (noise * (LEVELS[:, 0] == 2) + 0.0002 * (LEVELS[:, 1] == 3)).astype(np.float32)
    assert LEVELS[outcome(by_auto, queries, table)[2]].tolist() == [2, 0, 0]


def figures(gains):
    return gain_of(gains[None], Folds.of(queries_of(range(len(gains)), np.ones(len(gains))), 0))


def test_with_even_weights_it_is_students_test():
    gains = np.random.default_rng(0).normal(0.02, 0.1, 50)
    ours, theirs = figures(gains), stats.ttest_1samp(gains, 0)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.ci == pytest.approx(tuple(theirs.confidence_interval()))


def test_few_queries_decide_nothing_however_large_the_gain():
    verdict, reason = judge(figures(np.linspace(0.4, 0.5, 24)), changed=True)
    assert verdict == "undecided"
    assert "about 1 more" in reason
    assert judge(figures(np.linspace(0.4, 0.5, 25)), changed=True)[0] == "adopt"


def test_the_queries_that_it_asks_for_would_settle_it():
    gains = np.tile([0.22, -0.18], 20)
    held_out = figures(gains)
    verdict, reason = judge(held_out, changed=True)
    assert (verdict, "About 770 more" in reason) == ("keep", True)
    assert judge(figures(np.resize(gains, 40 + held_out.more_queries)), changed=True)[0] == "adopt"


@both_procedures
@pytest.mark.parametrize("weights", [[1], [1, 1], [1, 0, 0], [1] * 4])
def test_a_handful_of_queries_gives_finite_figures(procedure, weights):
    table = planted_case(seed=0, count=len(weights))[1]
    verdict, held_out, _ = outcome(procedure, queries_of(range(len(weights)), weights), table)
    assert verdict == "undecided"
    assert np.isfinite([held_out.gain, *held_out.ci, held_out.p_value]).all()
