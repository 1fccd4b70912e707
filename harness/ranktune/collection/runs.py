"""Runs: the ranked hits of some system, read from any format and written in TREC's."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ranktune.collection.cells import cell_text, number, quoted
from ranktune.collection.detection import is_path, layout_of, name_of
from ranktune.collection.queries import QUERY_ID_NAMES, QUERY_TEXT_NAMES
from ranktune.collection.ranked import LongIds, Run, ordered_run
from ranktune.collection.rating_sheets import DOCUMENT_NAMES
from ranktune.collection.run_lines import read_run_lines
from ranktune.collection.tables import read_grid, read_table
from ranktune.collection.text import FilePath, read_json, read_start
from ranktune.collection.trec_ids import checked_document, escaped_query
from ranktune.collection.types import Hits
from ranktune.errors import InputError
from ranktune.storage import write_file

_Row = tuple[str, str, float, str]
"""Query, document, score and place."""

_COLUMNS = {
    "query": (*QUERY_ID_NAMES, "topic", *QUERY_TEXT_NAMES),
    "doc": DOCUMENT_NAMES,
    "score": ("score", "_score"),
    "rank": ("rank", "position", "doc_position"),
}
_TREC_LINE = re.compile(r"\s*(#.*\n\s*)*\S+\s+(Q0|\d+)\s+\S+\s+\d+\s+[-+.\d]", re.IGNORECASE)
_MS_MARCO_LINE = re.compile(r"\s*\S+\t\S+\t1\n")


def read_run(data: Any) -> Run:
    """From a file, a DataFrame, ranx's Run, `{query: {document: score}}` or `Hits`.

    Hits are ordered as trec_eval orders them: by score, then by document id, both descending.
    """
    if isinstance(data, Run):
        return data
    name = name_of(data)
    layout = layout_of(data) if is_path(data) else None
    start = read_start(data) if layout == "lines" else ""
    if _TREC_LINE.match(start):
        return read_run_lines(data)
    body = data.to_dict() if type(data).__name__ == "Run" else data
    body = read_json(data) if layout == "json" else body
    if isinstance(body, Mapping):
        return _from_rows(list(_nested_rows(body, name)), name)
    if table := read_table(data, _COLUMNS, ["query", "doc", ("score", "rank")]):
        rows = [(c["query"], c["doc"], _score(c, place), place) for place, c, _ in table.rows]
        return _from_rows(rows, name)
    if _MS_MARCO_LINE.match(start):
        return _from_rows(list(_ranked_rows(data)), name)
    if layout == "lines":
        return read_run_lines(data)
    raise InputError(f'{name} is not a run. Give it the columns "query_id", "doc_id" and "score".')


def write_run(path: FilePath, hits: Hits, tag: str = "ranktune") -> None:
    """A TREC run from which trec_eval gets exactly this order.

    trec_eval sorts by score in single precision and breaks ties its own way, so a score that
    would not fall is lowered by the smallest step.
    """
    lines = []
    for query, ranking in hits.items():
        id, ceiling = escaped_query(query), np.float32(np.inf)
        for rank, hit in enumerate(ranking, 1):
            score = np.float32(hit.score)
            ceiling = score if score < ceiling else np.nextafter(ceiling, np.float32(-np.inf))
            lines.append(f"{id} Q0 {checked_document(hit.id)} {rank} {ceiling!s} {tag}\n")
    write_file(Path(path), "".join(lines))


def _score(cells: dict[str, str], place: str) -> float:
    if "score" in cells:
        return number(cells["score"], place, "score")
    return -number(cells["rank"], place, "rank")


def _nested_rows(body: Mapping[Any, Any], name: str) -> Iterator[_Row]:
    for query, hits in body.items():
        place = f"{name}, query {quoted(query)}"
        try:
            for doc, score in hits.items() if isinstance(hits, Mapping) else hits:
                yield cell_text(query), cell_text(doc), number(str(score), place, "score"), place
        except (TypeError, ValueError) as error:
            raise InputError(f'{place} has no hits such as {{"document": 1.5}}.') from error


def _ranked_rows(path: FilePath) -> Iterator[_Row]:
    """MS MARCO's runs have a query, a document and a rank."""
    for at, cells in read_grid(path):
        place = f"{path} line {at}"
        if len(cells) != 3:
            raise InputError(f'{place} has {len(cells)} columns. Write "query document rank".')
        yield cells[0], cells[1], -number(cells[2], place, "rank"), place


def _from_rows(rows: list[_Row], name: str) -> Run:
    if not rows:
        raise InputError(f"{name} holds no hits. Check that it is the run.")
    for query, doc, _, place in rows:
        if not (query and doc):
            raise InputError(f"{place} lacks its query or its document. Fill it in.")
    positions: dict[str, int] = {}
    owners = np.array([positions.setdefault(row[0], len(positions)) for row in rows], np.int32)
    long_ids = LongIds()
    docs = np.array([long_ids.short(row[1].encode()) for row in rows])
    scores = np.array([row[2] for row in rows])
    return ordered_run(list(positions), owners, docs, scores, long_ids, lambda hit: rows[hit][3])
