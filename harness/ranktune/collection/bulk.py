"""Documents as an engine takes and gives them: bulk NDJSON, and hits with a `_source`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ranktune.collection.records import Record, Records
from ranktune.errors import InputError


def unwrapped(records: Records, first: dict[str, Any]) -> Records:
    """The documents themselves, each with its `_id`. Other records come back as they are."""
    if _action(first) is not None:
        return replace(records, read=partial(_bulk_documents, records))
    if isinstance(first.get("_source"), dict):
        return replace(records, read=partial(_hit_documents, records))
    return records


def _action(record: dict[str, Any]) -> dict[str, Any] | None:
    action = record.get("index", record.get("create")) if len(record) == 1 else None
    return action if isinstance(action, dict) else None


def _bulk_documents(records: Records) -> Iterator[Record]:
    lines = records.read()
    for number, line in lines:
        action, following = _action(line), next(lines, None)
        if action is None or following is None or "_id" in (_action(following[1]) or {}):
            raise InputError(
                f'{records.place(number)}: expected an "index" or "create" action, and its'
                " document on the next line. Remove updates, deletions and unpaired lines."
            )
        yield number, _with_id(action, following[1])


def _hit_documents(records: Records) -> Iterator[Record]:
    for number, hit in records.read():
        if not isinstance(hit.get("_source"), dict):
            raise InputError(f'{records.place(number)} has no "_source". Export it with one.')
        yield number, _with_id(hit, hit["_source"])


def _with_id(envelope: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    return {"_id": envelope["_id"], **fields} if "_id" in envelope else fields
