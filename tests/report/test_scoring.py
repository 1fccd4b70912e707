"""The lab's batch scorer and the parts of a score, held to the reference scorer."""

import numpy as np
import pytest
from kernel.worlds import RandomIndex, RandomRanking, some_settings
from ranktune.index.keys import Term
from ranktune.scoring.columns import Constant
from ranktune.scoring.combiners import DIS_MAX
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.forest import Forest
from ranktune.scoring.ordering import rank
from ranktune.scoring.parts import take_apart
from ranktune.scoring.reference import score
from ranktune.scoring.tree import Branch, Leaf


def world(seed):
    random = np.random.default_rng(seed)
    evidence, plans = Evidence(RandomIndex(random)), RandomRanking(random, 15).made
    settings = some_settings(random)
    return evidence, plans, [settings.row(row) for row in random.integers(len(settings), size=4)]


@pytest.mark.parametrize("seed", range(30))
def test_a_forest_gives_the_reference_scorers_pages_to_the_bit(seed):
    evidence, plans, settings = world(seed)
    forest = Forest(plans, evidence, settings[0])
    for setting in settings:
        for plan, page in zip(plans, forest.pages(setting, 20), strict=True):
            expected = rank(plan, evidence, setting, 20)
            np.testing.assert_array_equal(page.docs, expected.docs)
            np.testing.assert_array_equal(page.scores, expected.scores)


@pytest.mark.parametrize("seed", range(30))
def test_parts_add_up_to_the_score_and_to_nothing_without_a_match(seed):
    evidence, plans, (setting, *_) = world(seed)
    everyone = np.arange(evidence.source.size, dtype=np.int32)
    for plan in plans:
        expected = np.zeros(len(everyone))
        docs, scores = score(plan.root, evidence, setting)
        expected[docs] = scores
        shares = take_apart(plan.root, evidence, setting, everyone).shares
        np.testing.assert_allclose(shares.sum(axis=0), expected, rtol=1e-5, atol=1e-9)


def test_the_best_field_counts_whole_and_the_others_by_the_tie_breaker():
    evidence = Evidence(RandomIndex(np.random.default_rng(0)))
    term = next(key for n in range(99) if len(evidence[key := Term("f", str(n))]))
    fields = tuple(Leaf(term, Constant(), (), boost) for boost in (2.0, 8.0, 4.0))
    parts = take_apart(
        Branch(DIS_MAX, fields, parameter=0.5), evidence, {}, evidence[term].docs[:1]
    )
    assert parts.shares[:, 0].tolist() == [1, 8, 2]
