import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ranktune.collection.types import Query
from ranktune.scoring.settings import Settings
from ranktune.tuning.evaluator import Chunk
from ranktune.tuning.folds import ALL, FOLDS, Folds
from ranktune.tuning.selection import BASELINE, Selection, distances_from
from tuning.simulated import planted_case, queries_of


def selected(folds, baseline, table, chunks=None, distances=None, **limits):
    count = table.shape[1]
    selection = Selection(
        folds, baseline, np.ones(count) if distances is None else distances, **limits
    )
    for rows in chunks or [np.arange(count)]:
        selection.take(Chunk(rows, table[:, rows]))
    return selection


def even_folds(count):
    return Folds.of(queries_of(range(count), np.ones(count)), seed=0)


def test_the_rule_is_the_highest_mean_less_its_standard_error():
    queries, table = planted_case(seed=1, count=60)
    folds = Folds.of(queries, seed=0)
    selection = selected(folds, table[:, 0], table)
    for kept in range(ALL + 1):
        gains = (table - table[:, :1])[folds.training[kept] > 0].astype(float)
        assert len(gains) == (60 if kept == ALL else 48)
        penalised = gains.mean(axis=0) - gains.std(axis=0, ddof=1) / np.sqrt(len(gains))
        assert penalised[selection.winners.rows[kept]] == pytest.approx(penalised.max(), abs=1e-8)
    assert selection.gains == pytest.approx(gains.mean(axis=0))


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 40))
def test_no_order_or_size_of_chunks_changes_a_bit(seed, pieces):
    random = np.random.default_rng(seed)
    folds = Folds.of(queries_of(random.integers(30, size=40), random.random(40)), seed)
    # Repeated columns tie, so the order of arrival has every chance to decide.
    table = random.random((40, 20), dtype=np.float32)[:, random.integers(20, size=300)]
    whole = selected(folds, table[:, 0], table)
    parts = selected(folds, table[:, 0], table, np.array_split(random.permutation(300), pieces))
    assert np.array_equal(whole.winners.rows, parts.winners.rows)
    assert np.array_equal(whole.gains, parts.gains)
    assert np.array_equal(whole.plausible(), parts.plausible())


def test_the_baseline_wins_unless_a_setting_is_clearly_better():
    baseline = np.full(40, 0.5, dtype=np.float32)
    erratic = baseline + np.tile(np.float32([0.4, -0.38]), 20)
    table = np.column_stack([baseline, baseline - 0.1, erratic])
    assert selected(even_folds(40), baseline, table).winners.rows[ALL] == BASELINE
    barred = selected(even_folds(40), baseline, table[:, 1:], baseline_eligible=False)
    assert barred.winners.rows[ALL] == 1


def test_of_equal_settings_the_least_changed_wins():
    today = {"k1": 1.2, "b": 0.75}
    rows = [{"k1": 2.0, "b": 0.7}, {"k1": 3.0, "b": 0.75}, {"k1": 2.0, "b": 0.75}]
    distances = distances_from(today, Settings.of(rows), ("k1", "b"))
    table = np.ones((40, 3), dtype=np.float32)
    selection = selected(even_folds(40), table[:, 0] / 2, table, distances=distances)
    assert selection.winners.rows[ALL] == 2


def test_traffic_decides_between_settings():
    table = np.zeros((60, 2), dtype=np.float32)
    table[:20, 0] = table[20:, 1] = 1
    busy = Folds.of(queries_of(range(60), [5] * 20 + [1] * 40), seed=0)
    assert selected(even_folds(60), table[:, 0] * 0, table).winners.rows[ALL] == 1
    weighted = selected(busy, table[:, 0] * 0, table)
    assert weighted.winners.rows[ALL] == 0
    assert weighted.gains == pytest.approx([100 / 140, 40 / 140])


def test_duplicate_queries_share_a_fold_and_count_once():
    texts = [f"query {number}" for number in range(30)]
    queries = [Query(f"{copy}{text}", copy(text)) for text in texts for copy in (str, str.upper)]
    folds = Folds.of(queries, seed=3)
    assert np.array_equal(folds.left_out[:, ::2], folds.left_out[:, 1::2])
    assert folds.sizes[ALL] == 30
    assert np.bincount(folds.left_out[0]).tolist() == [12] * FOLDS


def test_plausible_settings_are_those_that_the_queries_cannot_tell_from_the_best():
    random = np.random.default_rng(0)
    best, noise = random.random(200), random.normal(0, 0.2, 200)
    table = np.column_stack(
        [best, best - 0.005 + noise - noise.mean(), best - 0.005, best + noise - 0.1]
    )
    table = table.astype(np.float32)
    assert selected(even_folds(200), table[:, 2], table).plausible().tolist() == [1, 1, 0, 0]


def test_better_values_for_the_finalists_can_change_the_winner():
    baseline = np.zeros(40, dtype=np.float32)
    table = np.column_stack([baseline + 0.3, np.tile(np.float32([0.7, 0]), 20), baseline + 0.2])
    first = selected(even_folds(40), baseline, table)
    assert first.winners.rows[ALL] == 0
    assert first.finalists()[ALL].tolist() == [True, True, False]
    again = first.among_finalists(np.array([0, 1]), table[:, :2] * np.float32([0.1, 1]))
    assert again.winners.rows[ALL] == 1
