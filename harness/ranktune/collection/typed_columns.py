"""The numbers, dates and truth values of a corpus saved as a sheet, where every cell is text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, datetime
from functools import cache, lru_cache, partial
from typing import Any

from ranktune.collection.cells import grouped_number, quoted
from ranktune.collection.records import Record, Records
from ranktune.progress import say

_Reading = Callable[[str], Any]
"""A cell's value, or None if the cell is not in this form."""

_MISSING = re.compile(r"n/?a|nan|nat|null|none|-+|#[A-Z/0]+[!?]?", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?")
_DAY_FORMS = ("%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y")
_NAMED_FORMS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y", "%d-%b-%y")


def with_typed_columns(sheet: Records, id_column: str) -> Records:
    """A column is converted only if all of it can be, and in one way alone.

    So `007` keeps its column as text, and so does `01/02/2024` unless another date settles it.
    """
    readings = cache(partial(_readings, sheet, id_column))

    def read() -> Iterator[Record]:
        chosen = readings()
        for number, record in sheet.read():
            values = ((name, chosen.get(name, str)(cell)) for name, cell in record.items() if cell)
            yield number, {name: value for name, value in values if value is not None}

    return replace(sheet, read=read)


def _readings(sheet: Records, id_column: str) -> dict[str, _Reading]:
    possible = {name: list(_ALL) for name in sheet.header if name and name != id_column}
    used = set()
    disputed: dict[str, str] = {}
    for _, record in sheet.read():
        for name, ways in list(possible.items()):
            if (cell := record.get(name)) and not _MISSING.fullmatch(cell):
                values = {way: value for way in ways if (value := way(cell)) is not None}
                possible[name] = list(values)
                used.add(name)
                if len(values) > 1 and len(set(values.values())) > 1:
                    disputed.setdefault(name, cell)
                if not values:
                    del possible[name]
        if not possible:
            break
    # Only sheets with semicolons are as likely to have decimal commas as decimal points.
    by_point = _ALL[0] if sheet.grid and sheet.grid.delimiter != ";" else None
    chosen = {}
    for name, ways in possible.items():
        if len(ways) > 1 and name in disputed and ways[0] is not by_point:
            say(
                f"{sheet.name}: {quoted(name)} stays text, since {quoted(disputed[name])} can be"
                " read in two ways. Write dates as 2024-12-31, and numbers with no thousands mark."
            )
        elif name in used:
            chosen[name] = ways[0]
    return chosen


def _truth(cell: str) -> bool | None:
    return {"true": True, "false": False}.get(cell.lower())


def _iso_date(cell: str) -> str | None:
    try:
        parse = datetime.fromisoformat if len(cell) > 10 else date.fromisoformat
        return parse(cell).isoformat() if _ISO_DATE.fullmatch(cell) else None
    except ValueError:
        return None


@lru_cache(maxsize=1 << 16)
def _written_date(form: str, cell: str) -> str | None:
    try:
        moment = datetime.strptime(cell, form + ("", " %H:%M", " %H:%M:%S")[cell.count(":")])
    except (ValueError, IndexError):
        return None
    return (moment if ":" in cell else moment.date()).isoformat()


_ALL: tuple[_Reading, ...] = (
    partial(grouped_number, "."),
    partial(grouped_number, ","),
    _truth,
    _iso_date,
    *(partial(_written_date, form) for form in _DAY_FORMS + _NAMED_FORMS),
)
