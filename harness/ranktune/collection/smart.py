"""SMART files: records that start with `.I`, in sections such as `.T` and `.W`."""

import re
from collections.abc import Iterator

from ranktune.collection.records import Record
from ranktune.collection.text import LONGEST_LINE, FilePath, read_lines, record_too_long
from ranktune.errors import InputError

_SECTIONS = {"T": "title", "W": "text", "A": "author", "B": "bib", "K": "keywords", "C": "category"}
_MARK = re.compile(r"\.(?:I(?![A-Za-z.])|([A-Z])(?!\S))")


def smart_records(path: FilePath) -> Iterator[Record]:
    """Citations (`.X`) and entry notes (`.N`) are left out."""
    first_line, id, size = 0, "", 0
    sections: dict[str, list[str]] = {}
    section: str | None = None
    for number, line in read_lines(path):
        line = line.strip().lstrip("\ufeff")  # Joined files have a byte order mark at each seam.
        mark = _MARK.match(line)
        rest = line[mark.end() if mark else 0 :].split()
        size += len(line) + 1
        if mark and not mark[1]:
            if len(rest) != 1:
                raise InputError(f'{path} line {number}: ".I" takes one id. Write it as ".I 12".')
            if first_line:
                yield first_line, _record(id, sections)
            first_line, id, size = number, smart_id(rest[0]), 0
            sections, section = {}, "text"
            continue
        if size > LONGEST_LINE:
            raise record_too_long(path, first_line)
        section = _SECTIONS.get(mark[1]) if mark else section
        if section and rest:
            sections.setdefault(section, []).append(" ".join(rest))
    if first_line:
        yield first_line, _record(id, sections)


def smart_id(text: str) -> str:
    """SMART's ids are numbers, and its files pad them differently: 001, 01 and 1."""
    return (text.lstrip("0") or "0") if text.isdigit() else text


def _record(id: str, sections: dict[str, list[str]]) -> dict[str, str]:
    return {"_id": id} | {name: " ".join(lines) for name, lines in sections.items()}
