"""Folders: a collection in BEIR layout, a corpus in parts, or a text file for each document."""

from collections.abc import Iterator
from pathlib import Path

from ranktune.collection.detection import layout_of
from ranktune.collection.records import Record, Records
from ranktune.collection.text import read_text
from ranktune.errors import InputError, suggest

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")
_TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".tsv", ".csv", ".parquet", ".xlsx", ".txt", "")


def member(folder: Path, stem: str) -> Path | None:
    """The file of this name, in whichever format it was saved."""
    names = (stem + suffix + packed for suffix in _TABLE_SUFFIXES for packed in ("", ".gz"))
    return next((folder / name for name in names if (folder / name).is_file()), None)


def split_file(collection: Path, split: str) -> Path:
    """A collection's judgments: `qrels/<split>.tsv`, or a lone `qrels` file."""
    lone = member(collection, "qrels") if split == "test" else None
    if found := member(collection / "qrels", split) or lone:
        return found
    splits = sorted({file.name.partition(".")[0] for file in _files(collection / "qrels")})
    if splits:
        raise InputError(f'{collection} has no --split "{split}". {suggest(split, splits)}')
    raise InputError(f"{collection} has no qrels/{split}.tsv. Name the judgments with --qrels.")


def corpus_files(folder: Path) -> list[Path]:
    corpus = member(folder, "corpus")
    if files := [corpus] if corpus else _files(folder):
        return files
    raise InputError(f"{folder} is an empty folder. Give one that holds documents.")


def text_documents(folder: Path) -> Records | None:
    """A document's id is its path in the folder, without the suffix."""
    if member(folder, "corpus"):
        return None
    files = [file for file in _files(folder) if _unpacked(file).suffix.lower() in _TEXT_SUFFIXES]
    if not files or layout_of(files[0]) in ("smart", "json_lines") or _is_trec(files[0]):
        return None

    def read() -> Iterator[Record]:
        for number, file in enumerate(files, 1):
            id = _unpacked(file).relative_to(folder).with_suffix("").as_posix()
            yield number, {"_id": id, "text": read_text(file).strip()}

    return Records(str(folder), "file", read)


def _is_trec(file: Path) -> bool:
    return layout_of(file) == "markup" and "<docno>" in read_text(file).lower()


def _unpacked(file: Path) -> Path:
    return file.with_suffix("") if file.suffix == ".gz" else file


def _files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)
    )
