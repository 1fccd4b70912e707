"""Looking over a session's documents and schema for what `--auto` could use."""

import re
from collections.abc import Iterable
from itertools import chain, count, islice
from statistics import median
from typing import Any

from ranktune.api.session.session import Session
from ranktune.collection.loading import read_corpus
from ranktune.collection.profile import profile
from ranktune.index.keys import Numbers
from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES, Schema, flatten
from ranktune.scoring.models import BUILT_IN, model_defined
from ranktune.scoring.values import Scalar
from ranktune.tuning.auto.joined import GRAMS
from ranktune.tuning.auto.languages import detect_language
from ranktune.tuning.auto.structures import VIEWS, Survey

_SAMPLE = 200
_SHORT = 5
_GRAM_WORK = 5e10
"""Characters of text times queries: beyond it, replaying four-letter pieces takes many minutes."""
_TEXTS_FOR_LANGUAGE = 30
_POPULAR = re.compile(
    r"popular|(^|[^a-z])(view|click|sale|sold|like|vote|download|citation|star|rating|review)s?"
    r"(?![a-z])"
)


def survey_of(session: Session) -> Survey:
    options, schema = session.options, Schema.from_body(session.index_body)
    shapeable = options.template is None and not options.template_id
    documents = _sample(session)
    searched = list(dict.fromkeys(session.ranking.fields))
    prose = profile(session.collection.corpus or read_corpus(documents, "_id")).prose_fields
    # A user's mapping says which fields are text; our own can be told to make them so.
    mapped = options.mapping is not None or options.index is not None
    more = [
        name
        for name in (prose if shapeable and "fields" not in options.freeze else ())
        if name not in searched and (not mapped or _is_plain_text(schema, name))
    ]
    texts = {name: _texts(documents, schema, name) for name in (*searched, *more)}
    fields = tuple(sorted(texts, key=lambda name: sum(map(len, texts[name]))))
    if not fields:
        fields, shapeable = ("",), False
    longest = sorted(texts.get(fields[-1], []), key=len, reverse=True)[:_TEXTS_FOR_LANGUAGE]

    joined = None
    if shapeable and not options.sort and all(_is_plain_text(schema, name) for name in searched):
        alone = len(fields) == 1 and schema.fields[fields[0]].source == fields[0]
        names = chain(["all_text"], (f"all_text_{number}" for number in count(2)))
        joined = fields[0] if alone else next(name for name in names if not schema.field(name))
    today = _today(session, schema, shapeable)
    kinds = ["best_fields", "cross_fields"] if shapeable and len(searched) > 1 else []
    dialect = session.source.dialect
    if kinds and (dialect.product != "opensearch" or dialect.version >= (3, 2)):
        kinds.append("combined_fields")
    language = detect_language(session.source, longest, str(today["analyzer"])) if longest else None
    dates = (name for name, field in schema.fields.items() if field.type in DATE_TYPES)
    return Survey(
        today=today,
        fields=fields,
        more_fields=tuple(more),
        joined=joined,
        views=_views(session, sum(sum(map(len, each)) for each in texts.values()) / len(documents)),
        language=language,
        short_queries=median(len(q.text.split()) for q in session.collection.queries) <= _SHORT,
        popularity=options.popularity or _popularity(session, schema) if shapeable else None,
        recency=options.recency or _filled(session, dates) if shapeable else None,
        query_types=tuple(kind for kind in kinds if kind != today["query_type"]),
    )


def _today(session: Session, schema: Schema, shapeable: bool) -> dict[str, Scalar]:
    options, analyzer, model = session.options, "", ""
    if field := next(filter(None, map(schema.field, session.ranking.fields)), None):
        analyzer = field.analyzer
        defined = model_defined(schema.similarity(field.similarity))
        names = {type(each): name for name, each in BUILT_IN.items()}
        model = names.get(type(defined.similarity), "") if defined else ""
    return {
        "analyzer": options.analyzer or analyzer,
        "stopwords": "" if options.stopwords is None else "as given",
        "model": options.model or model,
        "query_type": (options.query_type or "best_fields") if shapeable else "",
        "fields": ",".join(session.ranking.fields),
    }


def _views(session: Session, characters: float) -> dict[str, str]:
    """`characters` is a document's mean length. Nearly every document matches some gram."""
    work = characters * sum(session.source.shard_sizes) * len(session.collection.queries)
    affordable = {knob: view for knob, view in VIEWS.items() if view != GRAMS or work <= _GRAM_WORK}
    return affordable if session.engine else {}


def _sample(session: Session) -> list[dict[str, Any]]:
    if (corpus := session.collection.corpus) is not None:
        step = max(profile(corpus).count // _SAMPLE, 1)
        return [{**fields, "_id": id} for id, fields in islice(corpus, 0, None, step)]
    assert session.index is not None
    hits = session.index.search([{"query": {"match_all": {}}}], _SAMPLE)[0]
    found = session.documents([hit.id for hit in hits])
    return [{**fields, "_id": id} for id, fields in found.items()]


def _texts(documents: list[dict[str, Any]], schema: Schema, name: str) -> list[str]:
    field = schema.field(name)
    sources = {field.source, *field.copied_from} if field else {name}
    return [str(value) for each in documents for key, value in flatten(each) if key in sources]


def _is_plain_text(schema: Schema, name: str) -> bool:
    field = schema.fields.get(name)
    return bool(field and field.type == "text" and field.indexed and not field.nested)


def _popularity(session: Session, schema: Schema) -> str | None:
    """A count or a rating, by its name. The engine fails a search that meets a negative one."""
    named = (
        name
        for name, field in schema.fields.items()
        if field.type in NUMBER_TYPES
        and _POPULAR.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())
    )
    found = _filled(session, named)
    return found if found and session.evidence[Numbers(found)].freq.min() >= 0 else None


def _filled(session: Session, names: Iterable[str]) -> str | None:
    """The first of a few fields that most documents have, with more than one value."""
    documents = sum(session.source.shard_sizes)
    for name in islice(names, 5):
        values = session.evidence[Numbers(name)]
        if 2 * len(values) > documents and len(values.freq) > 1:
            return name
    return None
