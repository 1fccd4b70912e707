"""SMART files: records that start with `.I`, in sections such as `.T` and `.W`."""

import re
from collections.abc import Iterator

from ranktune.collection.records import Record
from ranktune.collection.text import FilePath, read_lines
from ranktune.errors import InputError

_SECTIONS = {"T": "title", "W": "text", "A": "author", "B": "bib", "K": "keywords", "C": "category"}
_MARK = re.compile(r"\.(?:I(?:\s+(\S+))?|([A-Z]))")


def smart_records(path: FilePath) -> Iterator[Record]:
    """Citations (`.X`) and entry notes (`.N`) are left out."""
    first_line, id = 0, ""
    sections: dict[str, list[str]] = {}
    words: list[str] = []
    for number, line in read_lines(path):
        mark = _MARK.fullmatch(line.strip())
        if not mark:
            words += line.split()
        elif mark[2]:
            words = sections.setdefault(_SECTIONS[mark[2]], []) if mark[2] in _SECTIONS else []
        elif not mark[1]:
            raise InputError(f'{path} line {number}: ".I" has no id. Write it as ".I 12".')
        else:
            if first_line:
                yield first_line, _record(id, sections)
            first_line, id, sections, words = number, smart_id(mark[1]), {}, []
    if first_line:
        yield first_line, _record(id, sections)


def smart_id(text: str) -> str:
    """SMART's ids are numbers, and its files pad them differently: 001, 01 and 1."""
    return (text.lstrip("0") or "0") if text.isdigit() else text


def _record(id: str, sections: dict[str, list[str]]) -> dict[str, str]:
    return {"_id": id} | {name: " ".join(words) for name, words in sections.items()}
