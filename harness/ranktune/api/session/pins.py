"""Reading `--pins`: a table of query, document and how near the top it has to stay."""

from collections.abc import Sequence
from unicodedata import normalize

from ranktune.collection.cells import number
from ranktune.collection.detection import name_of
from ranktune.collection.tables import read_table
from ranktune.collection.types import Query
from ranktune.errors import InputError
from ranktune.evaluation.measures import MAX_CUTOFF
from ranktune.evaluation.pins import Pin, Pins
from ranktune.options import Data

_COLUMNS = {
    "id": ("query_id", "qid"),
    "query": ("query", "query_text"),
    "doc": ("doc_id", "docid", "doc", "document", "id"),
    "top": ("top", "rank", "max_rank", "position", "k", "within"),
}


def read_pins(data: Data, queries: Sequence[Query]) -> Pins:
    """A query is named by its id or its text. One that is not judged is searched as written."""
    if data is None:
        return Pins([], [])
    table = read_table(data, columns=_COLUMNS, required=("doc", "top"))
    if table is None:
        raise InputError(
            f"{name_of(data)}: the header must name the columns query, doc_id and top."
        )
    if not table.rows:
        raise InputError(f"{name_of(data)} holds no pins. Add a row, or leave out --pins.")
    by_id = {query.id: query for query in queries}
    by_text = {normalize("NFC", query.text): query for query in reversed(queries)}
    pins, named = [], {}
    for row in table.rows:
        identifier, text, doc = (row.cells.get(role, "") for role in ("id", "query", "doc"))
        if not (doc and (identifier or text) and row.cells["top"]):
            raise InputError(f"{row.place}: a pin needs a query, a doc_id and a top.")
        query = by_id.get(identifier) or by_text.get(normalize("NFC", text)) or by_id.get(text)
        if not (query or text):
            raise InputError(
                f'{row.place}: no judged query has the id "{identifier}". '
                "Give its text in a column named query."
            )
        query = query or Query(text, text, row.extra)
        top = number(row.cells["top"], row.place, "top")
        if top % 1 or not 1 <= top <= MAX_CUTOFF:
            raise InputError(f"{row.place}: top must be a whole number from 1 to {MAX_CUTOFF:,}.")
        pins.append(Pin(query.id, doc, int(top)))
        named[query.id] = query
    return Pins(list(dict.fromkeys(pins)), list(named.values()))
