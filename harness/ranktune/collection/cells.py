"""What one cell of a table means: a name, an identifier or a number."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ranktune.errors import InputError

LONGEST_ID = 512
"""Of a document, in bytes: the engines' own limit."""

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_GROUPED = {
    point: re.compile(
        rf"(-?(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{other} '\xa0\u202f]\d{{3}}){{1,4}}))"
        rf"(?:[{point}](\d{{1,30}}))?([eE][-+]\d\d)?",
        re.ASCII,
    )
    for point, other in ((".", ","), (",", "."))
}
_LARGEST_EXACT_INTEGER = 2**53


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`Doc ID`, `doc_id` and `docId` are one name. A leading underscore counts, as in `_id`."""
    return re.sub(r"(?<=.)_|[\W]", "", name.strip().casefold())


def find_column(header: Iterable[str], names: Sequence[str]) -> str | None:
    """The column that goes by the earliest of these names, in any spelling."""
    columns = {plain_name(column): column for column in reversed(list(header))}
    return next((columns[name] for name in map(plain_name, names) if name in columns), None)


def cell_text(value: Any) -> str:
    """A value as text. Spreadsheets and DataFrames hold the identifier 7 as 7.0."""
    if type(value) is str:
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_EXACT_INTEGER:
        return str(int(value))
    return "" if value is None else str(value)


def to_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, or None."""
    text = unicodedata.normalize("NFKC", text[:100]).strip().replace("\N{MINUS SIGN}", "-")
    if len(text) > 64 or not _NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return value if math.isfinite(value) else None


def grouped_number(point: str, text: str) -> float | None:
    """A number with this decimal mark, and perhaps marks between thousands. `007` is none."""
    if not (parts := _GROUPED[point].fullmatch(text)):
        return None
    whole, fraction, exponent = parts.groups("")
    digits = whole if whole.isdigit() else re.sub(r"[^-\d]", "", whole)
    return float(f"{digits}.{fraction}{exponent}") if fraction or exponent else int(digits)


def number(text: str, place: str, meaning: str) -> float:
    value = to_number(text)
    if value is None:
        raise InputError(f"{place}: the {meaning} {quoted(text)} is not a number.")
    return value


def quoted(text: object) -> str:
    """A user's value, short enough for a message and with no control characters."""
    shown = str(text)
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown[:60]) + (
        "..." if len(shown) > 60 else ""
    )
    return f'"{shown}"'


def listed(values: Iterable[object], most: int = 3) -> str:
    names = list(values)
    return ", ".join(map(quoted, names[:most])) + (", ..." if len(names) > most else "")
