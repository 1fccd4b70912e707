"""Scores that Elasticsearch and OpenSearch have published, and ones that OpenSearch gave."""

import numpy as np
import pytest
from ranktune.api.session.rankings import build_ranking
from ranktune.collection.types import Query
from ranktune.index.keys import Term
from ranktune.index.postings import Postings, TermStatistics
from ranktune.index.schema import Schema
from ranktune.index.source import Dialect, Token
from ranktune.options import Options
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.reference import score
from ranktune.scoring.settings import Case


class OneDocument:
    """An Elasticsearch 8 index known only by the statistics that were published for it."""

    dialect = Dialect("elasticsearch", (8, 19), (9, 12))
    shard_starts = np.array([0, 1], dtype=np.int32)
    shard_sizes = (1,)

    def __init__(self, similarity, statistics, freq, length):
        field = {"text": {"type": "text"}}
        body = {
            "settings": {"similarity": {"default": similarity}},
            "mappings": {"properties": field},
        }
        self.schema = Schema.from_body(body)
        self.statistics, self.freq, self.length = statistics, freq, length

    def analyze(self, analyzer, texts):
        return [[Token(word, place) for place, word in enumerate(text.split())] for text in texts]

    def postings(self, keys):
        return {
            key: self._postings([key.text] if isinstance(key, Term) else key.terms) for key in keys
        }

    def _postings(self, terms):
        if not all(term in self.statistics for term in terms):
            return Postings.of([])
        shard = tuple(self.statistics[term] for term in terms)
        return Postings.of([0], self.freq, self.length, (shard,))

    def score(self, text, kind="match", boost=1):
        template = {"query": {kind: {"text": {"query": "{{query}}", "boost": boost}}}}
        ranking = build_ranking(Options(template=template), self.schema, ())
        setting = {name: knob.baseline for name, knob in ranking.knobs.items()}
        (plan,) = ranking.plans([Query("1", text)], self, Case(setting))
        return np.float32(score(plan.root, Evidence(self), setting).scores[0])


@pytest.mark.parametrize(
    ("n", "count", "freq", "dl", "avgdl", "k1", "boost", "expected"),
    [
        (1, 5, 1, 3, 5.4, 1.2, 1, 1.6943598),
        (1655, 14074, 2, 28, 27.013002, 1.2, 1, 2.912974),
        (1936, 97812, 1, 13, 17.158834, 0.3, 1, 4.0939107),
        (28338, 97812, 1, 13, 17.158834, 0.3, 1, 1.2930797),
        (1936, 97812, 1, 13, 17.158834, 0.3, 1.5, 6.1408668),
        (2, 4, 1, 3, 6, 1.2, 1, 0.8713851),
        (5, 10, 1, 4, 3.9, 1.2, 1, 0.6859519),
        (11, 114, 11, 856, 1690.886, 1.2, 1.25, 5.9250984),
        (1, 86, 1, 60, 50.802326, 1.2, 2, 7.5608864),
        (4, 4, 1, 1, 2.5, 1.2, 1, 0.13963442),
        (4, 4, 2, 2, 2.5, 1.2, 1, 0.15350538),
        (4, 4, 3, 3, 2.5, 1.2, 1, 0.15876243),
        (4, 4, 4, 4, 2.5, 1.2, 1, 0.16152832),
    ],
)
def test_one_term_under_bm25(n, count, freq, dl, avgdl, k1, boost, expected):
    statistics = {"a": TermStatistics(count, round(avgdl * count), n, n)}
    index = OneDocument({"type": "BM25", "k1": k1}, statistics, freq, dl)
    assert index.score("a", boost=boost) == np.float32(expected)


def test_the_rounding_of_elasticsearch_7_0_is_not_ours():
    index = OneDocument({"type": "BM25"}, {"a": TermStatistics(5, 27, 1, 1)}, 1, 3)
    assert index.score("a") == np.nextafter(np.float32(1.6943597), np.float32(2))


@pytest.mark.parametrize(
    ("kind", "dl", "held", "expected"),
    [
        ("match", 8, "abcde", 1.2689934),
        ("match", 7, "acde", 0.6970792),
        ("match", 34, "abcde", 0.69611007),
        ("match_phrase", 34, "abcde", 0.6961101),
    ],
)
def test_five_terms_as_a_sum_and_as_a_phrase(kind, dl, held, expected):
    statistics = {term: TermStatistics(3, 49, 2 if term == "b" else 3, 3) for term in held}
    index = OneDocument({"type": "BM25"}, statistics, 1, dl)
    assert index.score("a b c d e", kind) == np.float32(expected)


def dfr(basic_model, after_effect, c):
    form = {"type": "DFR", "basic_model": basic_model, "after_effect": after_effect}
    return {**form, "normalization": "h2", "normalization.h2.c": c}


@pytest.mark.parametrize(
    ("similarity", "expected"),
    [
        ({"type": "LMDirichlet"}, 2.569646),
        ({"type": "LMDirichlet", "mu": "317.3"}, 4.057572),
        ({"type": "LMJelinekMercer"}, 7.4471016),
        ({"type": "LMJelinekMercer", "lambda": 0.37}, 5.7845902),
        (dfr("in", "b", 1), 16.404291),
        (dfr("in", "b", 2.3), 17.482529),
        (dfr("in", "l", 1), 5.592372),
        (dfr("in", "l", 2.3), 5.9599533),
        (dfr("ine", "b", 1), 12.595606),
        (dfr("ine", "b", 2.3), 13.423503),
        (dfr("ine", "l", 1), 4.2939568),
        (dfr("ine", "l", 2.3), 4.5761943),
    ],
)
def test_language_models_and_dfr(similarity, expected):
    index = OneDocument(similarity, {"a": TermStatistics(1398, 222728, 14, 42)}, 5, 136)
    assert index.score("a") == np.float32(expected)
