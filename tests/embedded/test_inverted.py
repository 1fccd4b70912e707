import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ranktune.analysis.analyzer import Analyzer
from ranktune.index import building
from ranktune.index.inverted import InvertedField
from ranktune.index.lengths import decode_length, encode_length, stored_length
from ranktune.index.source import Token

WORDS = ["cat", "Cats", "the", "dog's", "x-ray", "...", "é\u00a0é", "猫", "", "a\u202fb"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)


def test_lengths_are_the_engines():
    lengths = [0, 23, 40, 41, 42, 55, 59, 100, 255, 1000, 10000, 2**31 - 1]
    assert encode_length(lengths).tolist() == [0, 23, 40, 40, 41, 47, 48, 57, 70, 87, 113, 255]
    assert stored_length(lengths)[4:].tolist() == [42, 54, 56, 96, 248, 984, 9240, 2013265944]
    assert encode_length(decode_length(np.arange(256))).tolist() == list(range(256))


@given(st.lists(TEXTS, max_size=7), st.sampled_from(["standard", "english", "whitespace"]))
def test_the_fast_builder_counts_as_the_analyser_does(texts, name):
    analyzer = Analyzer.named(name, {})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(building, "_BATCH", 3)
        builder = building.FieldBuilder(analyzer)
        for text in texts:
            builder.add([text])
        field = builder.build()
    documents = [{at: term for term, at, _ in analyzer(text)} for text in texts]
    assert field.lengths.tolist() == [len(tokens) for tokens in documents]
    assert set(field.terms) == {term for tokens in documents for term in tokens.values()}
    phrases = [((term,), (0,)) for term in field.terms]
    phrases += [((a, b), (0, 2)) for a in field.terms for b in field.terms]
    for terms, positions in phrases:
        counts = [
            sum(tuple(tokens.get(at + step) for step in positions) == terms for at in tokens)
            for tokens in documents
        ]
        docs, freq = field.occurrences(terms, positions)
        assert dict(zip(docs, freq, strict=True)) == {d: n for d, n in enumerate(counts) if n}


def test_a_phrase_spans_neither_values_nor_documents():
    builder = building.FieldBuilder(Analyzer.named("standard", {}))
    for values in (["red", "wine"], ["red"], ["wine"], [], ["red wine"]):
        builder.add(values)
    assert builder.build().occurrences(["red", "wine"], [0, 1])[0].tolist() == [4]


def test_stacked_tokens_count_in_the_total_and_not_in_the_length():
    documents = [[Token("tv", 0), Token("telly", 0), Token("tv", 1)], []]
    field = InvertedField.from_tokens(documents)
    assert field.lengths.tolist() == [2, 0]
    assert field.statistics("tv") == (1, 3, 1, 2)
    assert InvertedField.from_tokens(documents, discount_overlaps=False).lengths[0] == 3
    assert InvertedField.from_tokens(documents, frequencies=False).statistics("tv") == (1, 2, 1, 1)


def test_a_long_phrase_of_a_common_word_needs_little_memory():
    builder = building.FieldBuilder(Analyzer.named("standard", {}))
    builder.add(["the cat " * 10_000])
    field = builder.build()
    tracemalloc.start()
    docs, _ = field.occurrences(["the"] * 2000, range(2000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(docs), peak < 5_000_000) == (0, True)
