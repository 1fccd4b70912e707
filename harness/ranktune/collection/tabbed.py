"""Lines of an id, a tab and a text, with no header: MS MARCO's passages and TREC's topics."""

import re
from collections.abc import Iterator
from functools import partial

from ranktune.collection.detection import name_of
from ranktune.collection.records import Record, Records
from ranktune.collection.text import FilePath, read_lines, read_start
from ranktune.errors import InputError


def tabbed_records(path: FilePath) -> Records | None:
    """None unless the first line is data: a header has no digit in its first cell."""
    first = next(filter(_is_data, read_start(path).split("\n")), "")
    if not re.fullmatch(r" *(?=\S*\d)\S+ *\t[^\t]+\t*", first[:2000]):
        return None
    return Records(name_of(path), "line", partial(_read, path))


def _is_data(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("# ")


def _read(path: FilePath) -> Iterator[Record]:
    for number, line in read_lines(path):
        if _is_data(line):
            id, tab, text = line.partition("\t")
            if not tab:
                raise InputError(f"{path} line {number} has no tab. Write an id, a tab and a text.")
            id, text = id.strip(), text.strip()
            # Quotation marks around a text alone are a phrase query; a spreadsheet doubles them.
            if id.startswith('"') or '""' in text:
                id, text = _unquoted(id), _unquoted(text)
            yield number, {"_id": id, "text": text}


def _unquoted(cell: str) -> str:
    inner = cell[1:-1]
    whole = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if whole else cell
