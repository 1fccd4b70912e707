"""Rows of cells from delimited text and from spreadsheets."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ranktune.collection.cells import cell_text
from ranktune.collection.sheets import unguarded
from ranktune.collection.text import LONGEST_LINE, FilePath, read_bytes, read_lines, read_start
from ranktune.errors import InputError

Cells = tuple[int, list[str]]
"""A row's number and its cells, trimmed."""

HEADER_WITHIN = 30
"""How many rows of titles and notes may stand above a header."""
_DELIMITERS = "\t,;|"


@dataclass(frozen=True)
class Grid:
    """One way to read a file: with one delimiter, or one sheet of a workbook."""

    top: list[list[str]]
    """The first rows, to choose a reading by."""
    rows: Callable[[], Iterator[Cells]]
    """Every row that is not blank."""
    delimiter: str = ""


def delimited_grids(path: FilePath) -> Iterator[Grid]:
    lines = read_start(path).replace("\0", "").split("\n")
    for delimiter in _DELIMITERS:
        dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": True}
        if delimiter == "\t" and _has_bare_quotes(lines):
            dialect["quoting"] = csv.QUOTE_NONE
        top = [cells for _, cells in _filled(enumerate(csv.reader(lines[:200], **dialect)))]
        yield Grid(top[:HEADER_WITHIN], partial(_delimited_rows, path, dialect), delimiter)


def workbook_grids(path: FilePath) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    content = read_bytes(path)
    merges = b"opendocument" not in content[:200]  # The library knows no merged cells in ODS.
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
            values: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            # A query is often written once, in a cell that is merged down beside its hits.
            for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
                for row in values[top + 1 : bottom + 1]:
                    row[column : column + 1] = values[top][column : column + 1]
            rows = list(_filled(enumerate((map(_shown, row) for row in values), 1)))
            yield Grid([cells for _, cells in rows[:HEADER_WITHIN]], rows.__iter__)
    except CalamineError as error:
        raise InputError(
            f"{path} is not a spreadsheet that can be read ({error})."
            " Unpack it if it is an archive, or save it again as xlsx or CSV."
        ) from error


def _shown(value: Any) -> str:
    if type(value).__name__ == "CellError":
        return str(value.value)
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if hasattr(value, "isoformat") else cell_text(value)


def _has_bare_quotes(lines: list[str]) -> bool:
    """Programs that write TSV seldom quote cells, so there a quotation mark is just text."""
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def _delimited_rows(path: FilePath, dialect: dict[str, Any]) -> Iterator[Cells]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    reader = csv.reader((line for _, line in read_lines(path, "")), strict=True, **dialect)
    first_line = 1
    try:
        for row in reader:
            if any(cells := list(map(unguarded, row))):
                yield first_line, cells
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path} line {first_line}: a quotation mark is not closed, or text follows it"
            f' ({error}). Put the whole cell in quotation marks, and write one inside it as "".'
        ) from error


def _filled(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Cells]:
    for number, row in rows:
        if any(cells := list(map(unguarded, row))):
            yield number, cells
