"""Any table, in a file or in memory, as a stream of numbered records."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import msgspec
import orjson

from ranktune.collection.cells import plain_name, quoted, to_number
from ranktune.collection.detection import is_path, layout_of, name_of
from ranktune.collection.frames import frame_records, is_frame, parquet_records, plain_record
from ranktune.collection.grids import Grid, delimited_grids, workbook_grids
from ranktune.collection.text import FilePath, parse_json, read_lines, read_text
from ranktune.errors import InputError

Record = tuple[int, dict[str, Any]]
IsHeader = Callable[[list[str]], bool]

_REMARKS = ("# ", "Total", "TOTAL", "Grand Total")


@dataclass(frozen=True)
class Records:
    name: str
    unit: str
    """What a record's number counts: lines, rows or records."""
    read: Callable[[], Iterator[Record]]
    grid: Grid | None = None
    """Set for a sheet, whose values are all text."""
    header: Sequence[str] = ()

    def place(self, number: int) -> str:
        return f"{self.name} {self.unit} {number}"


def open_records(data: Any, is_header: IsHeader) -> Records | None:
    """None for a sheet in which no row passes for the header, and for what is no table."""
    name = name_of(data)
    if is_frame(data):
        return Records(name, "row", lambda: enumerate(frame_records(data), 1))
    if not is_path(data):
        if not isinstance(data, Iterable) or isinstance(data, Mapping | bytes):
            raise InputError(f"Cannot read {name}. Give a path, a DataFrame or a list of dicts.")
        given = (item._asdict() if hasattr(item, "_asdict") else item for item in data)
        items = [plain_record(item) if isinstance(item, Mapping) else item for item in given]
        return Records(name, "item", partial(_objects, items, name))
    match layout_of(data):
        case "json_lines":
            return Records(name, "line", partial(_json_lines, data))
        case "json":
            return _json_list(data)
        case "parquet":
            return Records(name, "row", lambda: enumerate(parquet_records(data), 1))
        case "workbook":
            return _sheet(name, "row", workbook_grids(data), is_header)
        case "lines":
            return _sheet(name, "line", delimited_grids(data), is_header)
    return None


def _json_lines(path: FilePath) -> Iterator[Record]:
    for number, line in read_lines(path):
        if not line.isspace():
            record = parse_json(line, path, number)
            if type(record) is not dict:
                raise _no_object(f"{path} line {number}", record)
            yield number, record


def _json_list(path: FilePath) -> Records:
    """Records are parsed as they are asked for, which takes a fraction of the memory."""
    text, name = read_text(path), name_of(path)
    try:
        parts = msgspec.json.decode(text, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        return Records(name, "item", partial(_objects, _list_within(parse_json(text, path)), name))

    def parsed() -> Iterator[Any]:
        for part in parts:
            try:
                yield orjson.loads(memoryview(part))
            except orjson.JSONDecodeError:
                parse_json(text, path)  # Fails in the same place, and knows the line.
                raise

    return Records(name, "item", lambda: _objects(parsed(), name))


def _list_within(body: Any) -> list[Any]:
    """The records of `{"products": [...]}` or of a search response; else the object itself."""
    if isinstance(body, dict) and isinstance(body.get("hits"), dict):
        body = body["hits"]
    if isinstance(body, dict) and not {"id", "_id"} & body.keys():
        lists = [v for v in body.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) == 1:
            return lists[0]
    return [body]


def _objects(items: Iterable[Any], name: str) -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise _no_object(f"{name} item {number}", item)
        yield number, dict(item)


def _no_object(place: str, value: Any) -> InputError:
    return InputError(f'{place}: {quoted(value)} is not an object such as {{"id": "1", ...}}.')


def _sheet(name: str, unit: str, grids: Iterable[Grid], is_header: IsHeader) -> Records | None:
    """The widest header wins, since a title above it may hold a column's name too."""
    found = [
        (sum(map(bool, cells)) if grid.delimiter else 0, grid, at)
        for grid in grids
        for at, cells in enumerate(grid.top)
        if is_header(cells) and not _amid_data(grid.top[:at], cells)
    ]
    if not found:
        return None
    _, grid, at = max(found, key=lambda candidate: candidate[0])
    read = partial(_under_header, grid, at, f"{name} {unit}")
    return Records(name, unit, read, grid, grid.top[at])


def _amid_data(above: list[list[str]], cells: list[str]) -> bool:
    """Titles are narrower than a header. Under full rows, `id` or `query` is just a value."""
    width = sum(map(bool, cells))
    return bool(above) and all(sum(map(bool, row)) >= width for row in above)


def _is_remark(first: str, rest: list[str]) -> bool:
    """A comment, or a sheet's row of totals: sums under some columns and nothing under others."""
    if first.startswith("#"):
        return not any(rest)
    sums = all(to_number(cell) is not None for cell in rest if cell)
    return first.rstrip(":") in _REMARKS and sums and any(rest) and not all(rest)


def _under_header(grid: Grid, at: int, place: str) -> Iterator[Record]:
    rows = islice(grid.rows(), at, None)
    number, header = next(rows)
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise InputError(f"{place} {number}: two columns are named {quoted(name)}. Rename one.")
    width = max(index for index, name in enumerate(header) if name) + 1
    names = list(map(plain_name, header))
    for number, cells in rows:
        if len(cells) > len(header) and any(cells[width:]):
            raise InputError(
                f"{place} {number} has {len(cells)} cells, but the header has {width}."
                f" Put quotation marks around a cell that holds {quoted(grid.delimiter)}."
            )
        if cells[0].lstrip("\ufeff") == header[0] and list(map(plain_name, cells)) == names:
            continue  # Files that were joined repeat their header.
        if cells[0].startswith(_REMARKS) and _is_remark(cells[0], cells[1:width]):
            continue
        if len(cells) == 1 < width:
            raise InputError(
                f"{place} {number}: {quoted(cells[0])} is one cell, but the header has {width}."
                f" Put {quoted(grid.delimiter)} between its cells, or remove the line."
            )
        record = dict(zip(header, cells, strict=False))
        record.pop("", None)
        yield number, record
