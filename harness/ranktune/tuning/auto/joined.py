"""The `joined` shape: one field with all the text, and a rescore by evidence of other kinds.

In one field a word's occurrences saturate together, as in BM25F, but under any similarity. The
rescore adds single fields, word pairs and four-letter pieces, for the first hits alone. So they
change no set of matches, and their cost grows little with the index.
"""

import copy
import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

from ranktune.index.schema import Schema
from ranktune.scoring.dsl.envelope import Envelope
from ranktune.tuning.auto.languages import FUNCTION_WORDS, recipe_of

Json = dict[str, Any]

PAIRS, GRAMS = "pairs", "grams"
WINDOW = 50
_MOST_GRAMS = 200
"""Of a query, so that a long one stays quick and within the engine's limit on clauses."""
_SHARED = ("analyzer", "search_analyzer", "similarity")


def joined_body(
    body: Json, joined: str, fields: Sequence[str], views: Collection[str], language: str | None
) -> Json:
    """`body` with `fields`, the longest last, copied to `joined`, and these views of that field."""
    body = copy.deepcopy(body)
    schema, mappings = Schema.from_body(body), body["mappings"]

    def mapping_of(name: str) -> Json:
        found: Json = reduce(getitem, schema.fields[name].path, mappings)
        return found

    if joined in schema.fields:
        target = mapping_of(joined)
    else:
        longest = mapping_of(fields[-1])
        target = {"type": "text", **{key: longest[key] for key in _SHARED if key in longest}}
        mappings["properties"][joined] = target
        for source in dict.fromkeys(schema.fields[name].source for name in fields):
            copies = mapping_of(source).get("copy_to", [])
            copies = [copies] if isinstance(copies, str) else copies
            mapping_of(source)["copy_to"] = [*copies, joined]
    for view in views:
        analysis, analyzers = _pairs(language) if view == PAIRS else _grams(language)
        own = {"type": "text", "index_options": "freqs", **analyzers}
        similarity = {key: target[key] for key in target.keys() & {"similarity"}}
        target.setdefault("fields", {})[view] = own | similarity
        declared = (
            body.setdefault("settings", {}).setdefault("index", {}).setdefault("analysis", {})
        )
        for kind, definitions in analysis.items():
            declared.setdefault(kind, {}).update(definitions)
    return body


def joined_template(first: Envelope, clauses: Mapping[str, str]) -> Json:
    """The default query, rescored by a match on each field. `clauses`: a knob to its field."""
    template: Json = json.loads(re.sub(r": (\{\{[\w.]+\}\})", r': "\1"', first.source))
    should = [
        {"match": {field: {"query": "{{query}}", "boost": f"{{{{{knob}}}}}"}}}
        for knob, field in clauses.items()
    ]
    rescore = {"window_size": WINDOW, "query": {"rescore_query": {"bool": {"should": should}}}}
    return template | ({"rescore": rescore} if should else {})


def _pairs(language: str | None) -> tuple[Json, Json]:
    stopwords = list(FUNCTION_WORDS) if language == "english" else None
    steps = [*recipe_of(language).filters(stopwords), {"type": "shingle", "output_unigrams": False}]
    filters = {f"word_pairs_{step.get('language', step['type'])}": step for step in steps}
    analyzer = {"type": "custom", "tokenizer": "standard", "filter": list(filters)}
    return {"filter": filters, "analyzer": {"word_pairs": analyzer}}, {"analyzer": "word_pairs"}


def _grams(language: str | None) -> tuple[Json, Json]:
    stopwords: Any = recipe_of(language).stopwords or "_none_"
    if language == "english":
        stopwords = [word for word in FUNCTION_WORDS if len(word) == 4]
    letters = {"type": "ngram", "min_gram": 4, "max_gram": 4, "token_chars": ["letter", "digit"]}
    filters = {
        "four_grams_stop": {"type": "stop", "stopwords": stopwords},
        "four_grams_limit": {"type": "limit", "max_token_count": _MOST_GRAMS},
    }
    chain = ["lowercase", *filters]
    analyzers = {
        name: {"type": "custom", "tokenizer": "four_grams", "filter": steps}
        for name, steps in (("four_grams", chain[:-1]), ("four_grams_search", chain))
    }
    analysis = {"tokenizer": {"four_grams": letters}, "filter": filters, "analyzer": analyzers}
    return analysis, {"analyzer": "four_grams", "search_analyzer": "four_grams_search"}
