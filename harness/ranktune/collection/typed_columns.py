"""The numbers and truth values of a corpus saved as a sheet, in which every cell is text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from ranktune.collection.records import Record, Records

_WHOLE = r"-?(?:0|[1-9]\d{0,14})"
_Reading = tuple[re.Pattern[str], Callable[[str], Any]]
_READINGS: tuple[_Reading, ...] = (
    (re.compile(_WHOLE, re.ASCII), int),
    (re.compile(rf"{_WHOLE}(\.\d+)?([eE][-+]\d\d)?", re.ASCII), float),
    # A comma before exactly three digits may mark thousands, so such a column stays text.
    (re.compile(rf"{_WHOLE}(,(?!\d{{3}}$)\d+)?", re.ASCII), lambda x: float(x.replace(",", "."))),
    (re.compile("true|false", re.IGNORECASE), lambda cell: cell.lower() == "true"),
)


def with_typed_columns(sheet: Records, id_column: str) -> Records:
    """A column is converted only if all of it can be, so `007` keeps its column as text."""

    @cache
    def converters() -> dict[str, Callable[[str], Any]]:
        possible = {name: _READINGS for name in sheet.header if name and name != id_column}
        for _, record in sheet.read():
            for name, readings in list(possible.items()):
                if cell := record.get(name):
                    possible[name] = tuple(way for way in readings if way[0].fullmatch(cell))
                    if not possible[name]:
                        del possible[name]
            if not possible:
                break
        return {name: readings[0][1] for name, readings in possible.items()}

    def read() -> Iterator[Record]:
        convert = converters()
        for number, record in sheet.read():
            cells = ((name, cell) for name, cell in record.items() if cell)
            yield number, {name: convert.get(name, str)(cell) for name, cell in cells}

    return replace(sheet, read=read)
