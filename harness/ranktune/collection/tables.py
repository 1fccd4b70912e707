"""Small tables whose columns are known by their names, however they are spelt and saved."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ranktune.collection.cells import cell_text, find_column, quoted
from ranktune.collection.detection import layout_of
from ranktune.collection.grids import Cells, delimited_grids, workbook_grids
from ranktune.collection.records import open_records
from ranktune.collection.text import FilePath
from ranktune.errors import InputError

Columns = Mapping[str, Sequence[str]]
"""Each role, with the names that its column may have, best first."""


class Row(NamedTuple):
    place: str
    cells: dict[str, str]
    """By role, for the roles that the table has. A blank cell is ""."""
    extra: dict[str, Any]
    """The other columns' values that are not blank, by heading."""


@dataclass(frozen=True)
class Table:
    columns: dict[str, str]
    """The heading of each role that was found."""
    others: list[str]
    rows: list[Row]
    delimiter: str
    """Empty unless the table is delimited text."""


def read_table(
    data: Any, columns: Columns, required: Iterable[str | tuple[str, ...]] = ()
) -> Table | None:
    """None where the required roles have no columns. Of a tuple of roles, one is enough."""
    needs = [(need,) if isinstance(need, str) else need for need in required]

    def is_header(header: list[str]) -> bool:
        found = _roles(header, columns)
        return bool(found) and all(found.keys() & need for need in needs)

    source = open_records(data, is_header)
    if source is None:
        return None
    records = list(source.read())
    header = list(dict.fromkeys(name for _, record in records for name in record))
    if source.grid:
        header = list(filter(None, source.header))
    if not is_header(header):
        return None
    roles = _roles(header, columns)
    others = [name for name in header if name not in roles.values()]
    rows = []
    for number, record in records:
        place = source.place(number)
        if source.grid and (absent := [name for name in roles.values() if name not in record]):
            raise InputError(
                f"{place} ends before the column {quoted(absent[0])}."
                f" Give every line all of its cells, with {quoted(source.grid.delimiter)} between."
            )
        cells = {role: cell_text(record.get(name)) for role, name in roles.items()}
        extra = {name: record[name] for name in others if record.get(name) not in (None, "")}
        rows.append(Row(place, cells, extra))
    return Table(roles, others, rows, source.grid.delimiter if source.grid else "")


def read_grid(path: FilePath) -> list[Cells]:
    """The numbered rows of a sheet that may have no header, split by its likeliest delimiter."""
    grids = workbook_grids(path) if layout_of(path) == "workbook" else delimited_grids(path)
    grid = max(grids, key=lambda grid: sum(len(cells) > 1 for cells in grid.top))
    return list(grid.rows())


def _roles(header: list[str], columns: Columns) -> dict[str, str]:
    found: dict[str, str] = {}
    for role, names in columns.items():
        free = (name for name in header if name not in found.values())
        if (column := find_column(free, names)) is not None:
            found[role] = column
    return found
