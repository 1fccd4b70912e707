"""Query files: tables, TREC topics, SMART records, Workbench query sets and plain lists."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ranktune.collection.cells import cell_text, grouped_number, number, quoted
from ranktune.collection.detection import Layout, is_path, layout_of, name_of
from ranktune.collection.markup import trec_topics
from ranktune.collection.ratings import text_id
from ranktune.collection.records import Record
from ranktune.collection.smart import smart_records
from ranktune.collection.tabbed import tabbed_records
from ranktune.collection.tables import Row, read_grid, read_table
from ranktune.collection.text import read_json, read_lines, read_start
from ranktune.collection.trec_ids import unescaped_query
from ranktune.collection.types import Query
from ranktune.errors import InputError

LONGEST_QUERY = 10_000
_HEAVIEST = 1e15

QUERY_ID_NAMES = ("query_id", "qid", "topic_id", "topic_number", "query_no", "query_number")
QUERY_TEXT_NAMES = (
    *("query_text", "query", "query_string", "search_text", "search_query", "search_term"),
    *("user_query", "keywords", "keyword", "question", "queries", "q"),
)
WEIGHT_NAMES = ("query_weight", "weight", "traffic", "frequency", "searches", "search_volume")
_COLUMNS = {
    "id": (*QUERY_ID_NAMES, "_id", "id", "num", "number", "topic"),
    "text": (*QUERY_TEXT_NAMES[:2], "text", *QUERY_TEXT_NAMES[2:], "title"),
    "weight": WEIGHT_NAMES,
}


def read_queries(data: Any) -> list[Query]:
    """In file order. Where the file gives no ids, a query's text is its id."""
    rows, delimiter = _rows(data)
    first_values: dict[str, dict[str, Any]] = {}
    shared_texts = {
        row.cells["text"]
        for row in rows
        if first_values.setdefault(row.cells["text"], row.extra) != row.extra
    }
    queries: dict[str, Query] = {}
    for place, cells, values in rows:
        text = checked_text(cells["text"], place)
        id = cells.get("id", text_id(text, values if text in shared_texts else {}))
        if not id:
            raise InputError(f"{place} has no query id. Fill it in, or remove the line.")
        query = Query(id, text, values, traffic_weight(cells.get("weight"), place, delimiter))
        if queries.setdefault(id, query) != query:
            raise InputError(
                f"{place}: the query {quoted(id)} is given twice, differently. Keep one of them."
            )
    if not queries:
        raise InputError(f"{name_of(data)} holds no queries. Check that it is the right file.")
    return list(queries.values())


def checked_text(text: str, place: str) -> str:
    if len(text) > LONGEST_QUERY:
        raise InputError(
            f"{place}: the query has {len(text):,} characters, and the limit is {LONGEST_QUERY:,}."
            " Shorten it, or look for a quotation mark that is not closed."
        )
    return text


def traffic_weight(cell: str | None, place: str, delimiter: str) -> float:
    """1 where there is no column of weights. In such a column, a blank is a fault."""
    if cell is None:
        return 1.0
    text = cell.removesuffix("%").strip()
    readings = [value for point in ".," if (value := grouped_number(point, text)) is not None]
    # Sheets with semicolons come from places where a point may stand between thousands.
    if len(set(readings)) > 1 and (delimiter == ";" or ("," in text and delimiter != ",")):
        raise InputError(
            f"{place}: the weight {quoted(cell)} could be {readings[0]:g} or {readings[1]:g}."
            " Write it with no mark between thousands, or with two or four decimals."
        )
    weight = readings[0] if readings else number(text, place, "weight")
    if weight and not 1 / _HEAVIEST <= weight <= _HEAVIEST:
        raise InputError(
            f"{place}: the weight {quoted(cell)} is negative or out of range."
            " Use a count of searches, or a share."
        )
    return weight / (100 if "%" in cell else 1)


def _rows(data: Any) -> tuple[list[Row], str]:
    """The rows, and the delimiter of the sheet that they came from."""
    name = name_of(data)
    layout = layout_of(data) if is_path(data) else None
    if (rows := _unheaded_rows(data, layout)) is not None:
        return rows, ""
    if table := read_table(data, _COLUMNS, ["text"]):
        rows = [_with_metadata(row) for row in table.rows if any(row.cells.values())]
        return rows, table.delimiter
    if layout == "lines" and not _has_columns(read_start(data)):
        lines = ((at, line.strip()) for at, line in read_lines(data))
        return [Row(f"{name} line {at}", {"text": text}, {}) for at, text in lines if text], ""
    grid = read_grid(data) if layout in ("lines", "workbook") else []
    if grid and all(len(cells) == 2 and re.search(r"\d", cells[0]) for _, cells in grid):
        return [_row(f"{name} line {at}", id, text) for at, (id, text) in grid], ""
    raise InputError(
        f'{name} has no column of query texts. Give it a header such as "id,query", or write'
        " an id, a tab and a text on each line."
    )


def _unheaded_rows(data: Any, layout: Layout | None) -> list[Row] | None:
    name = name_of(data)
    if layout in ("smart", "markup"):
        read = smart_records if layout == "smart" else trec_topics
        return list(_topic_rows(read(data), name))
    if layout == "lines" and (tabbed := tabbed_records(data)):
        return list(_topic_rows(tabbed.read(), name))
    if layout == "json" and _is_bare(body := read_json(data)):
        data = body
    if isinstance(data, Mapping):
        return [_row(name, cell_text(id), cell_text(text)) for id, text in data.items()]
    if isinstance(data, list | tuple) and _is_bare(data):
        return [Row(name, {"text": text}, {}) for text in data]
    return None


def _is_bare(body: Any) -> bool:
    """Whether it is a list of texts, or a mapping from ids to texts."""
    if isinstance(body, dict):
        named = body.keys() & {*_COLUMNS["text"]}
        return not named and all(isinstance(text, str) for text in body.values())
    return isinstance(body, list | tuple) and all(isinstance(text, str) for text in body)


def _has_columns(start: str) -> bool:
    lines = list(filter(str.strip, start.split("\n")))
    divided = len(lines) > 1 and any(all(mark in line for line in lines[:20]) for mark in ",;")
    return divided or any("\t" in line.strip() for line in lines)


def _topic_rows(records: Iterator[Record], name: str) -> Iterator[Row]:
    """A TREC topic is searched by its title, and a SMART query by its `.W` section."""
    for at, fields in records:
        tags = ("text", "query", "title", "desc", "description", "question")
        text = next((fields[tag] for tag in tags if fields.get(tag)), "")
        yield _row(f"{name} line {at}", unescaped_query(fields.get("_id", "")), text)


def _row(place: str, id: str, text: str) -> Row:
    return Row(place, {"id": id, "text": text}, {})


def _with_metadata(row: Row) -> Row:
    """BEIR keeps a query's other values in `metadata`."""
    if isinstance(row.extra.get("metadata"), dict):
        return row._replace(extra=row.extra.pop("metadata") | row.extra)
    return row
