"""Judgments in a table with a header: BEIR, Quepid's CSVs, a team's own sheet, a DataFrame."""

import re
from collections import defaultdict
from typing import Any

from ranktune.collection.cells import cell_text, listed, plain_name, quoted, to_number
from ranktune.collection.detection import name_of
from ranktune.collection.queries import (
    QUERY_ID_NAMES,
    QUERY_TEXT_NAMES,
    WEIGHT_NAMES,
    checked_text,
    traffic_weight,
)
from ranktune.collection.ratings import Rating, RatingFile, text_id
from ranktune.collection.tables import Row, Table, read_table
from ranktune.collection.types import Query
from ranktune.errors import InputError
from ranktune.progress import say

DOCUMENT_NAMES = (
    *("docno", "doc_id", "corpus_id", "document_id", "product_id", "item_id", "passage_id"),
    *("pid", "doc", "document", "sku", "_id", "id"),
)
_COLUMNS = {
    "id": QUERY_ID_NAMES,
    "text": (*QUERY_TEXT_NAMES, "topic"),
    "doc": DOCUMENT_NAMES,
    "grade": (
        *("final_rating", "rating", "grade", "relevance", "judgment", "judgement", "rel"),
        *("relevant", "relevance_score", "label", "esci_label", "gain", "score"),
    ),
    "rater": ("rater", "judge", "annotator", "assessor", "user_email", "user", "rater_id"),
}
_NUMBERED = re.compile(r"[qQ]?\d{1,7}")
"""A column headed "query" that holds only such cells holds ids."""
_RATER_COLUMN = re.compile("rating|rater|judge|annotator|assessor|grade")
_ABOUT_THE_HIT = re.compile(
    r"(doc|document|product)?(title|name|description|url|text|position|rank|price|score)"
    r"|notes?|comments?|remarks?|iter(ation)?|q0|(team|case)(name|id)|informationneed|date|updatedat"
)


def read_rating_sheet(data: Any, placeholders: frozenset[str]) -> RatingFile | None:
    """`placeholders` are the names that the search template asks a query for."""
    table = read_table(data, _COLUMNS, [("id", "text"), "doc"])
    if table is None:
        return None
    rows = _with_one_spelling([row for row in table.rows if any(row.cells.values())])
    has_ids = "id" in table.columns
    numbered = not has_ids and all(_NUMBERED.fullmatch(row.cells["text"]) for row in rows)
    has_text = "text" in table.columns and not numbered
    file = RatingFile(
        name_of(data), "table", has_ids=has_ids or numbered, from_rating_tool=has_text
    )
    asked = [name for name in table.others if name in placeholders]
    raters = _rater_columns(table, asked, file.name)
    ids = _query_ids(rows, asked)
    for id, (place, cells, extra) in zip(ids, rows, strict=True):
        doc, code = cells["doc"], cells.get("grade", "" if raters else "1")
        single = [
            Rating(id, doc, cell_text(extra[name]), place, name) for name in raters if name in extra
        ]
        if not doc and not (single or cells.get("grade")):
            continue  # Quepid lists a query that has no ratings on a line of its own.
        if not (id and doc):
            lacking = "document id" if id else "query"
            raise InputError(f"{place} has no {lacking}. Fill it in, or remove the line.")
        if code or not single:
            file.ratings.append(Rating(id, doc, code, place, cells.get("rater", "")))
        (file.opinions if code else file.ratings).extend(single)
    if has_text:
        about_query = [name for name in table.others if name not in raters]
        file.queries = _queries(ids, rows, about_query, asked, table.delimiter)
    return file


def _with_one_spelling(rows: list[Row]) -> list[Row]:
    """A pasted no-break space cannot be seen, so it does not make another query."""
    texts = {row.cells.get("text") for row in rows}
    for row in rows:
        if "\xa0" in (text := row.cells.get("text", "")) and text.replace("\xa0", " ") in texts:
            row.cells["text"] = text.replace("\xa0", " ")
    return rows


def _rater_columns(table: Table, asked: list[str], name: str) -> list[str]:
    """Quepid's book export has no column of ratings, but one under each judge's name."""
    unknown = [
        column
        for column in table.others
        if column not in asked
        and not _ABOUT_THE_HIT.fullmatch(plain_name(column))
        and not _is_weight(column)
    ]
    graded = [column for column in unknown if _holds_grades(table, column)]
    named = [column for column in graded if _RATER_COLUMN.search(column.lower())]
    # Two columns list the relevant pairs, unless they may as well be a file of queries.
    only_pairs = not table.others and plain_name(table.columns["doc"]) not in ("id", "_id")
    if "grade" in table.columns or named or only_pairs:
        return named
    if not graded or graded != unknown:
        columns = [*table.columns.values(), *table.others]
        raise InputError(
            f'{name} has no column of grades among {listed(columns, 8)}. Name it "rating".'
        )
    say(f"{name}: taking the grades from {listed(graded, 8)}.")
    return graded


def _holds_grades(table: Table, column: str) -> bool:
    cells = {cell_text(row.extra[column]) for row in table.rows if column in row.extra}
    return all((grade := to_number(cell)) is not None and abs(grade) <= 100 for cell in cells)


def _is_weight(column: str) -> bool:
    return plain_name(column) in map(plain_name, WEIGHT_NAMES)


def _query_ids(rows: list[Row], asked: list[str]) -> list[str]:
    """One text under two values of a template's placeholder is two queries."""
    if rows and "id" in rows[0].cells:
        return [row.cells["id"] or row.cells.get("text", "") for row in rows]
    keys = [
        (row.cells["text"], {name: row.extra[name] for name in asked if name in row.extra})
        for row in rows
    ]
    first: dict[str, dict[str, Any]] = {}
    shared = {text for text, values in keys if first.setdefault(text, values) != values}
    return [text and text_id(text, values if text in shared else {}) for text, values in keys]


def _queries(
    ids: list[str], rows: list[Row], columns: list[str], asked: list[str], delimiter: str
) -> dict[str, Query]:
    """A column describes the queries if it never differs within one of them."""
    texts: dict[str, Row] = {}
    values: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    steady = {n for n in columns if n in asked or not _ABOUT_THE_HIT.fullmatch(plain_name(n))}
    for id, row in zip(ids, rows, strict=True):
        text = row.cells["text"]
        if text and texts.setdefault(id, row).cells["text"] != text:
            raise InputError(
                f"{row.place}: the query {quoted(id)} is {quoted(text)} here, but"
                f" {quoted(texts[id].cells['text'])} at {texts[id].place}. Give each its own id."
            )
        for name in steady & row.extra.keys():
            if values[id].setdefault(name, row.extra[name]) != row.extra[name]:
                if name in asked:
                    raise InputError(
                        f"{row.place}: the query {quoted(id)} has two values of {quoted(name)}."
                        " Give each value a query id of its own."
                    )
                steady.discard(name)
    weights = next((name for name in columns if name in steady and _is_weight(name)), None)
    return {
        id: Query(
            id,
            checked_text(row.cells["text"], row.place),
            {n: values[id][n] for n in columns if n in steady and n in values[id] and n != weights},
            traffic_weight(weights and cell_text(values[id].get(weights)), row.place, delimiter),
        )
        for id, row in texts.items()
    }
