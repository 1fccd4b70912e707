import os
from dataclasses import replace

import numpy as np
import pytest
from kernel.worlds import VALUES, RandomIndex, RandomRanking, some_settings
from ranktune.collection.types import Judgments, Query
from ranktune.evaluation.measures import parse_measure
from ranktune.index.keys import Term
from ranktune.index.postings import Postings
from ranktune.scoring.columns import Constant
from ranktune.scoring.combiners import SUM
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import rank
from ranktune.scoring.settings import Settings
from ranktune.scoring.tree import Branch, Leaf, Plan
from ranktune.tuning.evaluator import table
from ranktune.tuning.kernel import box, screen
from ranktune.tuning.kernel.floors import Page
from ranktune.tuning.replay import ReplayEvaluator

MEASURES = ["nDCG@10", "RR@3", "Judged@10", "P@1"]
QUERIES = 40


def judged_near_the_top(random, ranking, evidence, settings):
    """The best hit under one setting, and often one just off the page under another."""
    grades = {}
    for number, plan in enumerate(ranking.made):
        rows = random.integers(len(settings), size=2)
        pages = [rank(plan, evidence, settings.row(row), 12).docs for row in rows]
        docs = [*pages[0][:1], *pages[1][-1:]][: random.choice([1, 2, 2])]
        grades[str(number)] = dict.fromkeys(map(str, docs), 1.0)
    return Judgments(grades)


def along_one_axis(random):
    """Such settings have tight bounds, so the regions differ in whom they leave out."""
    setting = {name: random.choice(values) for name, values in VALUES.items()}
    name = random.choice(["k1", "b", "x"])
    return Settings.of([setting | {name: value} for value in VALUES[name]])


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANKTUNE_KERNEL_SEEDS", 48))))
def test_leaving_documents_out_changes_no_value_under_any_setting(seed, monkeypatch):
    random = np.random.default_rng(seed)
    index = RandomIndex(random, size=700)
    evidence, ranking = Evidence(index), RandomRanking(random, QUERIES)
    settings = along_one_axis(random) if seed % 3 else some_settings(random)
    measure = parse_measure(MEASURES[seed % len(MEASURES)])
    if measure.needs_hit_count:
        ranking.made = [replace(plan, min_score=None) for plan in ranking.made]
    queries = [Query(str(number), "") for number in range(QUERIES)]
    judgments = judged_near_the_top(random, ranking, evidence, settings)

    def values():
        return table(ReplayEvaluator(ranking, queries, judgments, evidence), settings, measure)

    monkeypatch.setattr(screen, "FIRST_SPAN", int(random.choice([1, 40, 2048])))
    monkeypatch.setattr(box, "MANY_CANDIDATES", 0)
    monkeypatch.setattr(screen, "CROWD", int(random.choice([0, 10, 600, 600])))
    screened = values()
    monkeypatch.setattr(box.Box, "_pages", lambda *_: [Page(0, index.size)])
    monkeypatch.setattr(box, "MANY_CANDIDATES", np.inf)

    assert screened.any()
    np.testing.assert_allclose(screened, values(), atol=1e-6)


def test_hits_far_below_the_judged_one_still_count_toward_the_page(monkeypatch):
    monkeypatch.setattr(screen, "FIRST_SPAN", 1)
    random = np.random.default_rng(0)
    index, ranking = RandomIndex(random, size=700), RandomRanking(random, 0)
    rare, common = Term("f", "rare"), Term("f", "common")
    index.postings = lambda _: {rare: Postings.of([0]), common: Postings.of(range(1, 700))}
    ranking.made = [Plan(Branch(SUM, (Leaf(rare, Constant(), (), 9.0), Leaf(common, Constant()))))]
    replay = ReplayEvaluator(ranking, [Query("0", "")], Judgments({"0": {"0": 1}}), Evidence(index))

    assert table(replay, Settings({}, 1), parse_measure("Judged@10")) == pytest.approx(0.1)
