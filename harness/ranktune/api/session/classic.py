"""From options to the classic models, to rewritten queries, and to PageRank."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ranktune.collection.types import Corpus
from ranktune.errors import InputError
from ranktune.index.keys import Order
from ranktune.index.schema import Schema
from ranktune.options import Options
from ranktune.progress import say

if TYPE_CHECKING:
    from ranktune.scoring.ranking import Ranking

_COSINE_MODELS = ("tfidf-cosine", "tfidf-sklearn")
_BOOLEAN_MODELS = ("boolean", "boolean-ranked", "pnorm")
WHOLE_TEXT_MODELS = (*_COSINE_MODELS, "tfidf-savoy", *_BOOLEAN_MODELS)
"""The models that are a whole query, where the others are a similarity inside any query."""
_LINK_COLUMNS = (("from", "source", "src", "citing"), ("to", "target", "dst", "cited"))
_QUERY_SHAPES = (
    *("template", "template_id", "query_type"),
    *("phrase_boost", "popularity", "recency", "links"),
)


def needs_embedded(options: Options) -> str | None:
    """Why no engine can run these options, if none can."""
    model = options.model
    asked = {
        f"--model {model}": model in ("bm25-classic", *WHOLE_TEXT_MODELS) and model != "boolean",
        "--feedback": options.feedback is not None,
        "--expand": options.expand,
        "--spelling": options.spelling,
    }
    name = next((name for name, given in asked.items() if given), None)
    return name and f"{name} has no form that an engine can run"


def classic_ranking(options: Options, schema: Schema, fields: Sequence[str]) -> "Ranking | None":
    """None if the model is not one of `WHOLE_TEXT_MODELS`."""
    if options.model not in WHOLE_TEXT_MODELS:
        return None
    from ranktune.scoring.classic.boolean import BooleanRanking, PNorm, RankedBoolean
    from ranktune.scoring.classic.vectors import VectorRanking
    from ranktune.scoring.classic.weights import WEIGHTINGS
    from ranktune.scoring.dsl.default import sort_clause

    name = f"--model {options.model}"
    for option in _QUERY_SHAPES:
        if getattr(options, option) is not None:
            flag = "--" + option.replace("_", "-")
            raise InputError(
                f"{name} makes its own query, so it takes no {flag}. Drop one of them."
            )
    if any("^" in field for field in fields):
        raise InputError(f"{name} has no field boosts. Take the ^ out of --fields.")
    names = tuple(schema.aliases.get(field, field) for field in fields)
    if options.model != "boolean":
        check_one_text(name, schema, names)
    page: dict[str, Any] = {"exclude_self": options.exclude_self}
    if options.sort:
        [(field, order)] = sort_clause(options.sort, schema)[0].items()
        page["sort"] = Order(schema.aliases.get(field, field), greatest=order == "desc")
    if options.model in WEIGHTINGS:
        return VectorRanking(name, names, WEIGHTINGS[options.model], **page)
    if options.model == "boolean":
        return BooleanRanking(name, names, schema, **page)
    return (PNorm if options.model == "pnorm" else RankedBoolean)(name, names, schema, **page)


def with_rewriting(ranking: "Ranking", options: Options) -> "Ranking":
    """Spelling is corrected first, and feedback then moves the corrected query."""
    fields = tuple(ranking.fields)
    if options.model == "bm25-classic":
        from ranktune.scoring.classic.rewriting import ExactLengths

        ranking = ExactLengths("--model bm25-classic", fields, ranking)
    if options.feedback is not None or options.expand:
        ranking = _with_feedback(ranking, options)
    if options.spelling:
        from ranktune.scoring.classic.spelling import Spelling

        ranking = Spelling("--spelling", fields, ranking)
    return ranking


def with_pagerank(corpus: Corpus, options: Options) -> Corpus:
    if options.links is None:
        return corpus
    import numpy as np

    from ranktune.collection.pairs import read_pairs
    from ranktune.collection.profile import profile
    from ranktune.index.pagerank import FIELD, LinkedCorpus, pagerank

    about = profile(corpus)
    if FIELD in about.fields:
        raise InputError(f'The corpus has its own field "{FIELD}". Rename it, or drop --links.')
    ids, pairs = about.ids, read_pairs(options.links, *_LINK_COLUMNS)
    links = [(ids[start], ids[end]) for _, start, end in pairs if start in ids and end in ids]
    if not links:
        raise InputError("No link in --links joins two documents. Write their ids as from,to.")
    if len(links) < len(pairs):
        place = next(place for place, *ends in pairs if not ids.keys() >= set(ends))
        count = f"{len(pairs) - len(links):,} of {len(pairs):,}"
        say(f"{count} links are left out, as an end is not in the corpus; first at {place}.")
    return LinkedCorpus(corpus, pagerank(np.array(links), about.count))


def _with_feedback(ranking: "Ranking", options: Options) -> "Ranking":
    from ranktune.scoring.classic.rocchio import Rocchio

    name = "--feedback" if options.feedback is not None else "--expand"
    if options.model in _BOOLEAN_MODELS:
        raise InputError(f"{name} weighs words, which a Boolean model cannot. Use another --model.")
    if (options.expand or 0) < 0:
        raise InputError(f"--expand {options.expand} is not a number of hits. Use 1 or more.")
    marked = {} if options.feedback is None else _marks(options)
    cosine = options.model in _COSINE_MODELS
    return Rocchio(name, tuple(ranking.fields), ranking, marked, options.expand or 0, cosine)


def _marks(options: Options) -> dict[str, dict[str, float]]:
    """By each query's id, and by its text where that is known, as `search` has only the text."""
    from ranktune.collection.judged import read_judged

    marked = read_judged(replace(options, qrels=(options.feedback,), grades=None))
    grades = marked.judgments.grades
    return {query.text: grades[id] for id, query in marked.queries.items() if id in grades} | grades


def check_one_text(name: str, schema: Schema, fields: Sequence[str]) -> None:
    if len({schema.fields[field].analyzer for field in fields}) > 1:
        raise InputError(
            f"{name} reads {', '.join(fields)} as one text, but their analysers differ. "
            "Give them one with --analyzer, or choose others with --fields."
        )
