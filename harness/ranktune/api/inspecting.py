"""Looking inside the pipeline and the embedded index."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ranktune.analysis.analyzer import Analyzer
from ranktune.analysis.settings import analysis_settings, field_analyzers
from ranktune.api.inspections import Terms, Tokens, Weights
from ranktune.api.keywords import checked_keywords
from ranktune.api.session.blueprint import baseline_of
from ranktune.api.session.classic import check_one_text
from ranktune.collection.cells import listed
from ranktune.collection.loading import corpus_of
from ranktune.collection.profile import profile
from ranktune.config import build_options
from ranktune.engine.definition import index_body
from ranktune.engine.mapping_file import read_mapping
from ranktune.engine.mentions import without_boost
from ranktune.errors import InputError, suggest
from ranktune.index.embedded import EmbeddedIndex, open_embedded
from ranktune.index.inverted import InvertedField
from ranktune.index.postings import TermStatistics
from ranktune.index.schema import Schema
from ranktune.options import Options
from ranktune.scoring.bm25 import BM25
from ranktune.scoring.classic.base import search_terms
from ranktune.scoring.classic.weights import SAVOY, WEIGHTINGS, Weighting
from ranktune.scoring.columns import Constant
from ranktune.scoring.models import similarity_named
from ranktune.scoring.ranking import Knob
from ranktune.scoring.similarity import Similarity

_STOPWORD_SHARE = 1 / 3
_PLOT_POINTS = 120


def inspect_tokens(text: str, **options: Any) -> Tokens:
    """A text after each step of the pipeline, as a query goes through it."""
    steps = _search_analyzer(build_options(options)).steps(text)
    return Tokens(
        text,
        [
            {
                "step": name,
                "tokens": [str(t[0]) for t in tokens],
                "positions": [t[1] for t in tokens],
            }
            for name, tokens in steps
        ],
    )


@checked_keywords
def inspect_terms(
    collection: Any = None, *, words: Sequence[str] = (), top: int | None = None, **options: Any
) -> Terms:
    """The terms of `words`, or else the `top` commonest, in the searched fields as one text."""
    chosen = build_options({"collection": collection, **options})
    model = chosen.model or "bm25"
    similarity = _similarity(model)
    index, fields = _opened(chosen)
    field = index.inverted(*fields)
    counts = np.diff(field.term_starts)
    by_count = np.lexsort((np.array(field.terms, dtype=np.dtypes.StringDType()), -counts))
    ranks = np.argsort(by_count) + 1

    def row(term: str) -> dict[str, Any]:
        statistics = _statistics(field, term, similarity)
        rank = int(ranks[field.numbers[term]]) if statistics.doc_freq else None
        return {
            "term": term,
            "rank": rank,
            "count": statistics.total_freq,
            "rank_times_count": rank and rank * statistics.total_freq,
            "df": statistics.doc_freq,
            "idf": rank and similarity.describe((statistics,)).get("idf"),
        }

    shown = _terms_of(words, index, fields) if words else [field.terms[t] for t in by_count[:top]]
    common = by_count[field.doc_freqs[by_count] >= max(_STOPWORD_SHARE * len(index), 2)]
    summary = {
        "model": model,
        "fields": list(fields),
        "documents": len(index),
        "tokens": len(field.places),
        "vocabulary": len(field.terms),
        "zipf": _zipf(counts[by_count]),
        "stopword_share": _STOPWORD_SHARE,
    }
    return Terms(summary, list(map(row, shown)), [field.terms[term] for term in common])


def inspect_weights(
    collection: Any = None, *, words: Sequence[str] = (), docs: Sequence[str] = (), **options: Any
) -> Weights:
    """The document-term matrix of the searched fields as one text; all of it, or a part."""
    chosen = build_options({"collection": collection, **options})
    model = chosen.model or "tfidf"
    similarity = _similarity(model)
    knobs = {each.name: Knob(each.name, each.default, range=each) for each in similarity.parameters}
    # ranktune.toml may hold values for a query too, which have no bearing here.
    baseline_of(knobs, options.get("set") or {})
    values = baseline_of(knobs, {name: chosen.set[name] for name in chosen.set.keys() & knobs})
    index, fields = _opened(chosen)
    field = index.inverted(*fields)
    if missing := [doc for doc in docs if not index.ordinals([doc])]:
        raise InputError(f"The corpus has no document {listed(missing)}. Check --doc.")
    ordinals = list(index.ordinals(docs).values() if docs else range(len(index)))
    wanted = np.isin(field.matrix.docs, ordinals)
    if words:
        numbers = [field.numbers.get(term, -1) for term in _terms_of(words, index, fields)]
        wanted &= np.isin(field.matrix.terms, numbers)
    if isinstance(similarity, Weighting):
        weights = similarity.of_matrix(field)
    else:
        lengths = field.lengths if model == "bm25-classic" else field.stored_lengths
        weights = _scores(field, similarity, tuple(map(np.float32, values.values())), lengths)
    rows: dict[int, dict[str, float]] = {ordinal: {} for ordinal in ordinals}
    entries = (field.matrix.docs, field.matrix.terms, weights)
    for doc, term, weight in zip(*(column[wanted].tolist() for column in entries), strict=True):
        rows[doc][field.terms[term]] = weight
    return Weights(model, dict(zip(index.ids(rows), rows.values(), strict=True)))


def _search_analyzer(options: Options) -> Analyzer:
    name, analysis = analysis_settings(options)
    if options.mapping is None or analysis:
        used = field_analyzers(name, analysis).get("search_analyzer", name)
        return Analyzer.named(used, Schema.from_body({"settings": {"analysis": analysis}}).settings)
    schema = Schema.from_body(read_mapping(options.mapping))
    if options.analyzer is None:
        texts = [name for name, field in schema.fields.items() if field.is_text]
        first = without_boost(next(iter([*options.fields, *texts]), ""))
        if (field := schema.field(first)) is None:
            raise InputError(f'The mapping has no field "{first}". {suggest(first, texts)}')
        name = field.search_analyzer
    return Analyzer.named(name, schema.settings)


def _opened(options: Options) -> tuple[EmbeddedIndex, tuple[str, ...]]:
    corpus = corpus_of(options)
    if corpus is None:
        raise InputError("There is nothing to inspect. Give --corpus or --collection.")
    body, fields = index_body(replace(options, template=None, template_id=None), profile(corpus))
    index = open_embedded(corpus, body)
    names = tuple(index.field(without_boost(field)).name for field in fields)
    check_one_text("inspect", index.schema, names)
    return index, names


def _similarity(model: str) -> Similarity:
    own = {**WEIGHTINGS, "boolean": Constant(), "boolean-ranked": SAVOY, "pnorm": SAVOY}
    own["bm25"] = BM25(legacy=EmbeddedIndex.dialect.legacy_bm25)
    return own.get(model) or similarity_named(model, own)


def _terms_of(words: Sequence[str], index: EmbeddedIndex, fields: Sequence[str]) -> list[str]:
    text = words if isinstance(words, str) else " ".join(words)
    return list(dict.fromkeys(search_terms(index, fields[0], text)))


def _statistics(field: InvertedField, term: str, similarity: Similarity) -> TermStatistics:
    number = field.numbers.get(term)
    statistics = field.statistics(term, 0 if number is None else int(field.doc_freqs[number]))
    counts_all = isinstance(similarity, Weighting)
    return statistics._replace(doc_count=len(field.lengths)) if counts_all else statistics


def _scores(
    field: InvertedField, similarity: Similarity, values: tuple[Any, ...], lengths: NDArray[Any]
) -> NDArray[np.float64]:
    """What each entry of the matrix scores for a query of its term alone."""
    terms, docs, freq = field.matrix
    by_term = [similarity.prepare((_statistics(field, term, similarity),)) for term in field.terms]
    if not by_term:
        return np.empty(0)
    prepared = tuple(np.array(by_term, dtype=np.float64)[terms].T)
    with np.errstate(all="ignore"):
        scores = similarity.score(prepared, values, np.float32(1), freq * 1.0, lengths[docs] * 1.0)
    return np.full(len(docs), scores, dtype=np.float64)


def _zipf(counts: NDArray[np.int64]) -> dict[str, Any]:
    """The line is fitted at ranks spread evenly in the logarithm, or the tail would decide it."""
    if len(counts) < 2:
        return {"slope": None, "points": []}
    ranks = np.unique(np.geomspace(1, len(counts), _PLOT_POINTS).round().astype(int))
    slope = np.polyfit(np.log(ranks), np.log(counts[ranks - 1]), 1)[0]
    return {"slope": float(slope), "points": np.column_stack((ranks, counts[ranks - 1])).tolist()}
