import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from ranktune.engine.statistics.matches import in_batches
from ranktune.engine.statistics.solving import LENGTHS, UNKNOWN, Formula
from ranktune.scoring.bm25 import BM25


def postings(formula, seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(1, 110, 3000).astype(np.int16)
    freq = np.minimum(rng.zipf(1.8, 3000), np.minimum(LENGTHS[codes], 400)).astype(np.float32)
    idf = np.exp(rng.uniform(-9, 2.5, 3000)).astype(np.float32)
    parameters = np.float32(formula.k1), np.float32(formula.b)
    prepared = idf, formula.avgdl, formula.legacy
    return idf, BM25.score(prepared, parameters, np.float32(1), freq, LENGTHS[codes]), codes, freq


@given(
    st.sampled_from([0.001, 1.2, 50]) | st.floats(0.05, 5),
    st.sampled_from([1e-4, 0.5, 0.75, 1]) | st.floats(0.01, 1),
    st.booleans(),
    st.integers(1, 60) | st.floats(1, 5000),
    st.integers(0, 99),
)
def test_a_score_is_solved_rightly_or_not_at_all(k1, b, legacy, avgdl, seed):
    formula = Formula(k1, b, legacy, avgdl, longest=10**7)
    idf, scores, codes, freq = postings(formula, seed)
    lengths, frequencies = formula.lengths(idf, scores), formula.frequencies(idf, scores, codes)
    assert np.all((lengths == codes) | (lengths == UNKNOWN))
    assert np.all((frequencies == freq) | (frequencies == UNKNOWN))


def test_at_usual_settings_few_scores_need_an_explanation():
    formula = Formula(1.2, 0.75, True, 143.7291, longest=10**7)
    idf, scores, codes, _ = postings(formula, 0)
    assert np.mean(formula.lengths(idf, scores) == UNKNOWN) < 0.1
    assert np.mean(formula.frequencies(idf, scores, codes) == UNKNOWN) < 0.001


@given(st.lists(st.integers(0, 15)), st.integers(1, 10))
def test_batches_keep_every_item_in_order_and_within_the_limit(weights, limit):
    batches = [weights[batch] for batch in in_batches(weights, limit)]
    assert [weight for batch in batches for weight in batch] == weights
    assert all(sum(batch) <= limit or len(batch) == 1 for batch in batches)
