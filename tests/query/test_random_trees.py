"""Random query trees score the same bits in the replay and on the engine."""

import json
import os
import random

import pytest
from query.random_queries import BOOSTS, RandomQueries
from query.shop import SIZE, baseline, open_shop, words
from ranktune.collection.types import Hit, Judgments, Query
from ranktune.evaluation.measures import parse_measure
from ranktune.evaluation.scores import score_hits
from ranktune.scoring.dsl.opaque import has_columns, is_approximate
from ranktune.scoring.settings import Case, Settings
from ranktune.tuning.evaluator import table
from ranktune.tuning.replay import ReplayEvaluator

TREES = int(os.environ.get("RANKTUNE_RANDOM_TREES", "120"))
OTHER_SETTINGS = 2


def moved(ranking, rng):
    """Some query parameters changed, often to or from the values at which a tree changes shape."""
    setting = baseline(ranking)
    for name, knob in ranking.knobs.items():
        if knob.cost == "query" and knob.range and rng.random() < 0.4:
            # The engine adds three frequencies in an order of its own, unless the sum is exact.
            values = [1, 2.25] if knob.range.low else BOOSTS
            setting[name] = float(min(rng.choice(values), knob.range.high))
    return setting


def differences(shop, seed):
    """Compare one random tree at several settings. A plan serves every setting its case admits."""
    rng = random.Random(seed)
    dialect = shop.source.dialect
    has_combined_fields = dialect.product == "elasticsearch" or dialect.version >= (3, 2)
    ranking = shop.ranking(RandomQueries(rng, has_combined_fields).body())
    query = Query("q", words(rng, 1, 5))
    case, compared, wrong = None, 0, []
    for setting in [baseline(ranking), *(moved(ranking, rng) for _ in range(OTHER_SETTINGS))]:
        if case is None or not case.admits(Settings.of([setting]))[0]:
            (plan,) = ranking.plans([query], shop.source, case := Case(setting))
            assert not has_columns(plan), f"seed {seed} was not taken apart"
        request = ranking.request(query, setting)
        # A short page lets the engine skip documents, by other scorers than a full one uses.
        depth = rng.choice([SIZE, SIZE, 5])
        theirs = shop.searched(request, depth)
        ours = shop.replayed(plan, setting, depth)
        if is_approximate(plan):
            # The one shape whose last bit depends on which segment holds the document.
            scores = [score for _, score in theirs]
            agrees = [score for _, score in ours] == pytest.approx(scores, rel=3e-7)
        else:
            agrees, compared = ours == theirs, compared + len(theirs)
        if not agrees:
            wrong.append(f"seed {seed}: {json.dumps(request['query'])}")
    return compared, wrong


@pytest.mark.parametrize("shards", [1, 3])
def test_every_score_and_the_order_are_the_engines(each_engine, shards):
    with open_shop(each_engine, shards) as shop:
        results = [differences(shop, shards * 100_000 + tree) for tree in range(TREES)]
    assert [line for _, wrong in results for line in wrong] == []
    assert sum(compared for compared, _ in results) > 50 * TREES


def test_the_kernel_measures_random_trees_as_the_reference_does(one_engine):
    measure = parse_measure("nDCG@10")
    with open_shop(one_engine, 3) as shop:
        for seed in range(TREES // 4):
            rng = random.Random(seed)
            ranking = shop.ranking(RandomQueries(rng, combined_fields=False).body())
            queries = [Query("q", words(rng, 1, 4))]
            judged = Judgments({"q": {str(doc): rng.randint(1, 3) for doc in range(0, SIZE, 3)}})
            settings = Settings.of([moved(ranking, rng) for _ in range(12)])
            expected = []
            for setting in settings:
                (plan,) = ranking.plans(queries, shop.source, Case(setting))
                hits = {"q": [Hit(*hit) for hit in shop.replayed(plan, setting, 10)]}
                expected += score_hits(hits, queries, judged, measure).tolist()
            evaluator = ReplayEvaluator(ranking, queries, judged, shop.evidence)
            assert table(evaluator, settings, measure)[0] == pytest.approx(expected, abs=1e-6), seed
