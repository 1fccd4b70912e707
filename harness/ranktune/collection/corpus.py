"""A corpus in any format, read from its files one document at a time."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from ranktune.collection.bulk import unwrapped
from ranktune.collection.cells import cell_text, find_column, listed, quoted
from ranktune.collection.detection import is_path, layout_of, name_of
from ranktune.collection.folders import corpus_files, text_documents
from ranktune.collection.markup import trec_documents
from ranktune.collection.records import Records, open_records
from ranktune.collection.smart import smart_records
from ranktune.collection.tabbed import tabbed_records
from ranktune.collection.text import MEGABYTE, SMALL_FILE, open_bytes, read_start
from ranktune.collection.typed_columns import with_typed_columns
from ranktune.collection.types import Document
from ranktune.errors import InputError, suggest

ID_NAMES = ("_id", "id", "doc_id", "docno", "document_id", "corpus_id", "pid")


class StoredCorpus:
    """`_id` is the engine's own name, so it leaves the fields; any other id field stays."""

    def __init__(self, parts: list[tuple[Records, str]], files: list[Path]) -> None:
        self._parts = parts
        self._files = files

    def __iter__(self) -> Iterator[Document]:
        if self._kept is None:
            return self._read()
        return (Document(id, dict(fields)) for id, fields in self._kept)

    @cached_property
    def _kept(self) -> list[Document] | None:
        """A command goes through a corpus several times, so a small one is parsed only once."""
        stored = sum(file.stat().st_size for file in self._files)
        small = self._files and stored <= SMALL_FILE and self._digest_and_size[1] <= SMALL_FILE
        return list(self._read()) if small else None

    def _read(self) -> Iterator[Document]:
        for records, id_field in self._parts:
            for number, fields in records.read():
                id = fields.get(id_field)
                if type(id) is not str or not id:
                    id = _id_text(id, id_field, records.place(number))
                fields.pop("_id", None)
                yield Document(id, fields)

    def digest(self) -> str:
        return self._digest_and_size[0]

    def place(self, ordinal: int) -> str:
        """Where a document stands in its file. It reads up to there, so it is for messages."""
        places = (part.place(number) for part, _ in self._parts for number, _ in part.read())
        return next(islice(places, ordinal, None))

    @cached_property
    def _digest_and_size(self) -> tuple[str, int]:
        """Both are of the unpacked content, since gzip stamps each copy with the time."""
        size = 0
        digest = hashlib.sha256(orjson.dumps([id_field for _, id_field in self._parts]))
        for file in self._files:
            with open_bytes(file) as stream:
                for block in iter(partial(stream.read, MEGABYTE), b""):
                    digest.update(block)
                    size += len(block)
        if not self._files:
            for document in self:
                digest.update(orjson.dumps(tuple(document)))
        return digest.hexdigest(), size


def read_corpus(data: Any, id_field: str | None = None) -> StoredCorpus:
    """From a file, a folder, a DataFrame, a list of dicts, or a dict of id to fields or text."""
    if isinstance(data, Mapping):
        fields = (item if isinstance(item, Mapping) else {"text": item} for item in data.values())
        data = [{**item, "_id": id} for id, item in zip(data, fields, strict=True)]
    if not is_path(data):
        return StoredCorpus([_part(data, id_field)], [])
    path = Path(data)
    if path.is_dir() and (texts := text_documents(path)):
        return StoredCorpus([(texts, "_id")], [])
    files = corpus_files(path) if path.is_dir() else [path]
    return StoredCorpus([_part(file, id_field) for file in files], files)


def _part(data: Any, id_field: str | None) -> tuple[Records, str]:
    names = (id_field,) if id_field else ID_NAMES
    records = _records(data, names)
    if records is None:
        heading = read_start(data).strip().partition("\n")[0]
        if not heading:
            raise InputError(f"{name_of(data)} is empty. Give a file that holds documents.")
        raise InputError(
            f"{name_of(data)} has no column named {listed(names, 4)}: it starts {quoted(heading)}."
            " Give it a header, and name the column of ids with --id-field."
        )
    records = unwrapped(records, _first(records))
    first = list(records.header or _first(records))
    column = id_field if id_field in first else find_column(first, names)
    if column is None and id_field:
        raise InputError(f'{records.name} has no field "{id_field}". {suggest(id_field, first)}')
    if column is None:
        raise InputError(
            f"{records.name}: the first document has no id. Name the field that holds it with"
            f" --id-field; the fields are {listed(first, 12)}."
        )
    return (with_typed_columns(records, column) if records.grid else records), column


def _records(data: Any, id_names: tuple[str, ...]) -> Records | None:
    layout = layout_of(data) if is_path(data) else None
    if layout in ("smart", "markup"):
        read = smart_records if layout == "smart" else trec_documents
        return Records(name_of(data), "line", partial(read, data))
    table = open_records(data, lambda row: len(row) > 1 and bool(find_column(row, id_names)))
    return table or (tabbed_records(data) if layout == "lines" else None)


def _first(records: Records) -> dict[str, Any]:
    for _, fields in records.read():
        return fields
    raise InputError(f"{records.name} holds no documents. Check that it is the corpus.")


def _id_text(id: Any, id_field: str, place: str) -> str:
    if id in (None, ""):
        raise InputError(f'{place} has no "{id_field}". Give every document an id.')
    text = cell_text(id)
    if isinstance(id, bool | list | dict) or "e+" in text:
        raise InputError(f"{place}: {quoted(text)} cannot be an id. Write the id as text.")
    return text
