"""CSV that a spreadsheet leaves as text, and that reads back unchanged."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_AT_RISK = re.compile(
    rf"""[=+\-@\s＝＋－＠].* | .*\s                  # a formula, or spaces that would be trimmed
    | (?![1-9]\d{{0,10}}\Z|0\Z) [$€£(.]?\d[\d.,:/ -]* (?:e[-+]?\d+|[%)]|[ap]m)?  # 007, 1e5, 3-4
    | true | false | {_MONTH}[ -]?\d+ | \d+[ -]?{_MONTH}""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def sheet_text(
    header: Sequence[str], rows: Iterable[Sequence[Any]], for_quepid: bool = False
) -> str:
    """Numbers stay numbers. Text that would be run or rewritten gets a leading apostrophe.

    Quepid would take an apostrophe for text, so there a formula gets its guard, a space.
    """
    guarded = _spaced if for_quepid else _guarded
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(map(guarded, header))
    writer.writerows(map(guarded, row) for row in rows)
    text = sheet.getvalue()
    # Without the byte order mark, Excel reads UTF-8 as the system's own code page.
    return text if text.isascii() or for_quepid else "\ufeff" + text


def unguarded(cell: str) -> str:
    """The text that a cell stands for, without stray spaces or the apostrophe that guards it."""
    return cell[1:] if cell[:1] == "'" and _at_risk(cell) else cell.strip()


def _guarded(cell: Any) -> Any:
    return "'" + cell if isinstance(cell, str) and _at_risk(cell) else cell


def _spaced(cell: Any) -> Any:
    return " " + cell if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


def _at_risk(text: str) -> bool:
    return _AT_RISK.fullmatch(text.lstrip("'")) is not None
