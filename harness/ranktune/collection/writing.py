"""Judgments and queries as the text of each format that can be written."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from ranktune.collection.cells import cell_text
from ranktune.collection.sheets import sheet_text
from ranktune.collection.trec_ids import checked_document, escaped_query
from ranktune.collection.types import Query


@dataclass(frozen=True)
class Export:
    queries: list[Query]
    grades: Mapping[str, Mapping[str, float]]
    index: str | None = None

    def rated(self, query: Query) -> list[tuple[str, float]]:
        return [(doc, _short(grade)) for doc, grade in self.grades[query.id].items()]

    def rows(self) -> Iterator[tuple[Query, str, float]]:
        return ((query, *rating) for query in self.queries for rating in self.rated(query))


@dataclass(frozen=True)
class Format:
    write: Callable[[Export], str]
    holds: tuple[str, ...]
    """What it keeps of a query: any of id, text, values and weight."""
    whole_grades: bool = False
    """Whether the tools that read it refuse or truncate a fraction."""


def queries_text(queries: list[Query], suffix: str) -> str:
    """A sheet for `.csv`, TREC topics for `.tsv` or `.txt`, and otherwise BEIR's JSON Lines."""
    if suffix == ".csv":
        header, cells = _query_columns(queries, with_ids=True)
        return sheet_text(header, map(cells, queries))
    if suffix in (".tsv", ".txt"):
        return "".join(f"{escaped_query(q.id)}\t{' '.join(q.text.split())}\n" for q in queries)
    weighted = _weighted(queries)
    records = (
        {"_id": query.id, "text": query.text}
        | ({"weight": _short(query.weight)} if weighted else {})
        | ({"metadata": dict(query.values)} if query.values else {})
        for query in queries
    )
    return "".join(orjson.dumps(record).decode() + "\n" for record in records)


def _trec(export: Export) -> str:
    return "".join(
        f"{escaped_query(query.id)} 0 {checked_document(doc)} {grade}\n"
        for query, doc, grade in export.rows()
    )


def _beir(export: Export) -> str:
    def cell(text: str) -> str:
        plain = not any(mark in text for mark in '"\t\r\n')
        return text if plain else '"' + text.replace('"', '""') + '"'

    lines = (f"{cell(query.id)}\t{cell(doc)}\t{grade}\n" for query, doc, grade in export.rows())
    return "query-id\tcorpus-id\tscore\n" + "".join(lines)


def _sheet(export: Export) -> str:
    with_ids = any(query.id != query.text for query in export.queries)
    header, cells = _query_columns(export.queries, with_ids)
    rows = ([*cells(query), doc, grade] for query, doc, grade in export.rows())
    return sheet_text([*header, "docid", "rating"], rows)


def _quepid(export: Export) -> str:
    rows = ([query.text, doc, grade] for query, doc, grade in export.rows())
    return sheet_text(["query", "docid", "rating"], rows, for_quepid=True)


def _nested(export: Export) -> str:
    return _json({query.id: dict(export.rated(query)) for query in export.queries})


def _rre(export: Export) -> str:
    """Documents are listed under their grade, the shape that Quepid imports too."""
    queries = []
    for query in export.queries:
        by_grade: dict[str, list[str]] = {}
        for doc, grade in export.rated(query):
            by_grade.setdefault(str(grade), []).append(doc)
        values = {f"${name}": value for name, value in query.values.items()}
        placeholders = {"$query": query.text, **values}
        queries.append({"placeholders": placeholders, "relevant_documents": by_grade})
    about = {"index": export.index, "id_field": "_id", "template": "template.json"}
    return _json({**about, "queries": queries})


def _rank_eval(export: Export) -> str:
    requests = [
        {
            "id": query.id,
            "template_id": "search",
            "params": {"query": query.text, **query.values},
            "ratings": [
                {"_index": export.index, "_id": doc, "rating": grade}
                for doc, grade in export.rated(query)
            ],
        }
        for query in export.queries
    ]
    template = {"source": {"query": {"multi_match": {"query": "{{query}}"}}}}
    templates = [{"id": "search", "template": template}]
    metric = {"dcg": {"k": 10, "normalize": True}}
    return _json({"templates": templates, "requests": requests, "metric": metric})


def _workbench(export: Export) -> str:
    ratings = [
        {
            "query": query.text,
            "ratings": [{"docId": doc, "rating": str(grade)} for doc, grade in export.rated(query)],
        }
        for query in export.queries
    ]
    return _json({"name": "Judgments", "type": "IMPORT_JUDGMENT", "judgmentRatings": ratings})


def _ranklib(export: Export) -> str:
    """RankLib's query ids are numbers, so queries with other ids are numbered from 1."""
    numbered = all(query.id.isdigit() for query in export.queries)
    header, lines = [], []
    for position, query in enumerate(export.queries, 1):
        id, text = query.id if numbered else position, " ".join(query.text.split())
        header.append(f"# qid:{id}: {text}*{_short(query.weight)}\n")
        for doc, grade in export.rated(query):
            lines.append(f"{grade}\tqid:{id}\t# {checked_document(doc)}\t{text}\n")
    return "".join([*header, "\n", *lines])


def _query_columns(
    queries: list[Query], with_ids: bool
) -> tuple[list[str], Callable[[Query], list[Any]]]:
    columns: dict[str, Callable[[Query], Any]] = {}
    if with_ids:
        columns["query_id"] = lambda query: query.id
    if any(query.text for query in queries):
        columns["query"] = lambda query: query.text
    if _weighted(queries):
        columns["weight"] = lambda query: _short(query.weight)
    names = list(dict.fromkeys(name for query in queries for name in query.values))

    def cells(query: Query) -> list[Any]:
        values = (cell_text(query.values.get(name)) for name in names)
        return [*(cell(query) for cell in columns.values()), *values]

    return [*columns, *names], cells


def _weighted(queries: list[Query]) -> bool:
    return any(query.weight != 1 for query in queries)


def _short(number: float) -> float:
    return int(number) if float(number).is_integer() else number


def _json(body: Any) -> str:
    return orjson.dumps(body, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()


FORMATS = {
    "trec": Format(_trec, ("id",), whole_grades=True),
    "beir": Format(_beir, ("id",), whole_grades=True),
    "csv": Format(_sheet, ("id", "text", "values", "weight")),
    "json": Format(_nested, ("id",)),
    "quepid": Format(_quepid, ("text",)),
    "rre": Format(_rre, ("text", "values")),
    "rank_eval": Format(_rank_eval, ("id", "text", "values"), whole_grades=True),
    "workbench": Format(_workbench, ("text",)),
    "ranklib": Format(_ranklib, ("id", "text", "weight")),
}
