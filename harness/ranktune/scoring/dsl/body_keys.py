"""What each top-level key of a search body means to a measurement."""

from typing import Any

from ranktune.scoring.dsl.jsontext import Object, Span, TemplateSyntaxError

REPLAYED = frozenset(["query", "post_filter", "min_score", "sort", "collapse", "rescore"])
HARMLESS = frozenset(["track_scores", "track_total_hits", "timeout", "stats"])
LEFT_OUT = frozenset(
    [
        *("aggs", "aggregations", "highlight", "suggest", "size", "from", "explain", "profile"),
        *("_source", "fields", "stored_fields", "docvalue_fields", "script_fields", "version"),
        *("seq_no_primary_term", "include_named_queries_score", "pit"),
    ]
)
"""These cost time, or shape the answer, and change no ranking."""
_CLAUSES = frozenset(
    [
        *("bool", "dis_max", "function_score", "script_score", "boosting", "constant_score"),
        *("match", "multi_match", "combined_fields", "match_phrase", "query_string", "nested"),
        *("simple_query_string", "term", "hybrid"),
    ]
)
_RANKING_WITHOUT_QUERY = frozenset(["knn", "retriever", "sub_searches"])


def is_bare_clause(parsed: Any) -> bool:
    return isinstance(parsed, dict) and len(parsed) == 1 and parsed.keys() <= _CLAUSES


def ranking_part(parsed: Any) -> Object:
    """The keys of a body that decide its hits."""
    if not isinstance(parsed, Object):
        raise TemplateSyntaxError('a search body is an object, such as {"query": ...}', 0)
    body = Object()
    body.start, body.spans = parsed.start, parsed.spans
    if is_bare_clause(parsed):
        body["query"], body.spans = parsed, {"query": Span(parsed.start, parsed.start)}
        return body
    if "filter" in parsed:
        raise TemplateSyntaxError(
            'today\'s engines refuse a top-level "filter". Rename it "post_filter", or move it '
            "into a bool query",
            parsed.spans["filter"].start,
        )
    if "query" not in parsed and not parsed.keys() & _RANKING_WITHOUT_QUERY:
        raise TemplateSyntaxError('this search body has no "query"', parsed.start)
    body.update({key: value for key, value in parsed.items() if key not in LEFT_OUT})
    if isinstance(body.get("collapse"), dict):
        body["collapse"].pop("inner_hits", None)
    return body
