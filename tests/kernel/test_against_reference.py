import os

import numpy as np
import pytest
from kernel.worlds import RandomIndex, RandomRanking, judged_queries, some_settings
from ranktune.evaluation.measures import parse_measure
from ranktune.evaluation.scores import score_hits
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import name_hits, rank
from ranktune.tuning.evaluator import table
from ranktune.tuning.kernel import batch, block, box, screen, tiling
from ranktune.tuning.replay import ReplayEvaluator

MEASURES = ["nDCG@10", "nDCG@3", "AP", "RR@10", "P(rel=2)@5", "R@100", "ERR@10", "Bpref", "Rprec"]
QUERIES = 20


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANKTUNE_KERNEL_SEEDS", 72))))
def test_the_kernel_equals_the_reference_scorer(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(tiling, "TILE", int(random.choice([4, 40, 320])))
    monkeypatch.setattr(batch, "ROWS_AT_ONCE", int(random.choice([500, 50_000])))
    if seed % 2:  # What otherwise only a large index brings into play.
        monkeypatch.setattr(screen, "FIRST_SPAN", int(random.choice([1, 40])))
        monkeypatch.setattr(box, "MANY_CANDIDATES", 0)
        monkeypatch.setattr(block, "KINDS_KEPT", 16)
        monkeypatch.setattr(batch, "BYTES_KEPT", 20_000)
    index = RandomIndex(random)
    evidence, ranking = Evidence(index), RandomRanking(random, QUERIES)
    queries, judgments = judged_queries(random, index, QUERIES)
    settings, measure = some_settings(random), parse_measure(MEASURES[seed % len(MEASURES)])
    replay = ReplayEvaluator(ranking, queries, judgments, evidence)

    values = table(replay, settings, measure)

    for row in random.integers(len(settings), size=8):
        setting = settings.row(row)
        pages = [rank(plan, evidence, setting, measure.depth) for plan in ranking.made]
        hits = name_hits(queries, pages, evidence)
        assert replay.hits(setting, measure.depth) == hits
        expected = score_hits(hits, queries, judgments, measure)
        np.testing.assert_allclose(values[:, row], expected, atol=1e-6)
