"""Judgments in the JSON of Quepid, RRE, `_rank_eval` and the Search Relevance Workbench."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ranktune.collection.cells import cell_text, quoted
from ranktune.collection.queries import checked_text
from ranktune.collection.ratings import Rating, RatingFile, text_id
from ranktune.collection.types import Query
from ranktune.errors import InputError

_Vote = tuple[Any, Any, Any]
"""A document, its grade and its rater."""
_Entry = tuple[Any, Any, dict[str, Any], Iterable[_Vote]]
"""A query's id if it has one, its text, its other values and its ratings."""

_TEXT_PARAMETERS = ("query", "query_string", "query_text", "SearchText", "keywords", "q", "text")
_TEXT_CLAUSES = ("match", "match_phrase", "match_phrase_prefix", "match_bool_prefix")
_RRE_DEFAULT_GAIN = 2


def read_tool_json(body: Any, name: str) -> RatingFile | None:
    """None where the JSON is in no tool's shape."""
    if not isinstance(body, Mapping):
        return None
    for key, format, entries in _TOOLS:
        if isinstance(body.get(key), list):
            if key == "queries" and any("placeholders" in _keys(item) for item in body[key]):
                format, entries = "RRE", _rre
            return _gathered(RatingFile(name, format, from_rating_tool=True), entries(body))
    if body and all(isinstance(docs, Mapping) for docs in body.values()):
        ratings = [
            Rating(cell_text(id), cell_text(doc), cell_text(grade), f"{name}, query {quoted(id)}")
            for id, docs in body.items()
            for doc, grade in docs.items()
        ]
        return RatingFile(name, "nested JSON", ratings)
    return None


def _keys(item: Any) -> Iterable[str]:
    return item if isinstance(item, Mapping) else ()


def _gathered(file: RatingFile, entries: Iterator[_Entry]) -> RatingFile:
    count = 1
    try:
        for given_id, given_text, values, votes in entries:
            place = f"{file.name} entry {count}"
            text = checked_text(cell_text(given_text).strip(), place)
            file.has_ids = given_id is not None
            id = cell_text(given_id) or text
            if not file.has_ids and id in file.queries and file.queries[id].values != values:
                id = text_id(text, values)
            if not id:
                raise KeyError("query")
            if text and file.queries.setdefault(id, Query(id, text, values)).text != text:
                raise InputError(f"{place}: the id {quoted(id)} is used twice. Change one.")
            for doc, grade, rater in votes:
                if not cell_text(doc):
                    raise InputError(f"{place}: a rating has no document id. Remove it.")
                rating = Rating(id, cell_text(doc), cell_text(grade), place, cell_text(rater))
                file.ratings.append(rating)
            count += 1
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else "a value has the wrong type"
        raise InputError(
            f"{file.name} entry {count} is not in {file.format}'s shape: {fault}."
            " Mend it, or export the file again."
        ) from error
    return file


def _quepid_case(body: Mapping[str, Any]) -> Iterator[_Entry]:
    for query in body["queries"]:
        ratings = query.get("ratings") or []
        if isinstance(ratings, Mapping):
            ratings = [{"doc_id": doc, "rating": grade} for doc, grade in ratings.items()]
        votes = [(item["doc_id"], item.get("rating"), item.get("user_email")) for item in ratings]
        yield None, query["query_text"], dict(query.get("options") or {}), votes


def _quepid_book(body: Mapping[str, Any]) -> Iterator[_Entry]:
    for pair in body["query_doc_pairs"]:
        votes = [
            (pair["doc_id"], None if item.get("unrateable") else item.get("rating"), rater)
            for item in pair.get("judgements") or [{}]
            for rater in [item.get("user_email")]
        ]
        yield None, pair["query_text"], dict(pair.get("options") or {}), votes


def _workbench(body: Mapping[str, Any]) -> Iterator[_Entry]:
    for query in body["judgmentRatings"]:
        votes = [(item["docId"], item["rating"], None) for item in query["ratings"]]
        yield None, query["query"], {}, votes


def _rre(group: Mapping[str, Any], inherited: Any = None) -> Iterator[_Entry]:
    """Topics hold groups and groups hold queries, which share the nearest judgments above them."""
    judged = group.get("relevant_documents", inherited)
    for key in ("topics", "query_groups", "queries"):
        for member in group.get(key, ()):
            yield from _rre(member, judged)
    if "placeholders" in group:
        values = {name.lstrip("$"): value for name, value in group["placeholders"].items()}
        yield None, *_text_and_values(values), _rre_votes(judged or {})


def _rre_votes(judged: Mapping[str, Any]) -> Iterator[_Vote]:
    for key, value in judged.items():
        if isinstance(value, list):
            yield from ((doc, key, None) for doc in value)
        else:
            yield key, value.get("gain", value.get("rating", _RRE_DEFAULT_GAIN)), None


def _rank_eval(body: Mapping[str, Any]) -> Iterator[_Entry]:
    for request in body["requests"]:
        text, values = _text_and_values(request.get("params") or {})
        votes = [(item["_id"], item["rating"], None) for item in request["ratings"]]
        yield request["id"], text or next(_searched(request.get("request")), ""), values, votes


def _text_and_values(parameters: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Under an unusual name the text is also kept as a value, for the template that asks so."""
    for name in _TEXT_PARAMETERS:
        if name in parameters:
            return parameters[name], {key: v for key, v in parameters.items() if key != name}
    texts = (value for name, value in parameters.items() if name != "field")
    return next((text for text in texts if isinstance(text, str)), ""), dict(parameters)


def _searched(clause: Any, depth: int = 0) -> Iterator[str]:
    """The texts that a search body looks for, outside its filters."""
    if depth > 50 or not isinstance(clause, list | dict):
        return
    for key, value in clause.items() if isinstance(clause, dict) else enumerate(clause):
        if key == "query" and isinstance(value, str):
            yield value
        elif key in _TEXT_CLAUSES and isinstance(value, dict):
            yield from (text for text in value.values() if isinstance(text, str))
        if key not in ("filter", "must_not", "post_filter", "aggs", "aggregations"):
            yield from _searched(value, depth + 1)


_TOOLS: tuple[tuple[str, str, Callable[[Mapping[str, Any]], Iterator[_Entry]]], ...] = (
    ("query_doc_pairs", "Quepid", _quepid_book),
    ("judgmentRatings", "Workbench", _workbench),
    ("requests", "_rank_eval", _rank_eval),
    ("topics", "RRE", _rre),
    ("query_groups", "RRE", _rre),
    ("queries", "Quepid", _quepid_case),
)
