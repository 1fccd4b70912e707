"""Hashes that change with the content, and not with its order or its file format."""

import hashlib
from collections.abc import Iterable
from typing import Any

import orjson

from ranktune.collection.types import Judgments, Query


def queries_digest(queries: Iterable[Query]) -> str:
    return _digest({q.id: [q.text, dict(q.values), float(q.weight)] for q in queries})


def judgments_digest(judgments: Judgments) -> str:
    grades = judgments.grades.items()
    return _digest({q: {doc: float(grade) for doc, grade in docs.items()} for q, docs in grades})


def _digest(content: Any) -> str:
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()
