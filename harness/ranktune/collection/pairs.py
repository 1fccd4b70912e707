"""Files of one or two columns, which need no header: word lists, stems and links."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ranktune.collection.cells import cell_text, find_column, quoted
from ranktune.collection.detection import is_path, name_of
from ranktune.collection.grids import HEADER_WITHIN
from ranktune.collection.tables import read_grid
from ranktune.errors import InputError


def read_rows(data: Any) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells. Lines that start with `# ` are comments."""
    if isinstance(data, Mapping):
        data = data.items()
    elif hasattr(data, "itertuples"):
        data = [list(data.columns), *data.itertuples(index=False)]
    rows = read_grid(data) if is_path(data) else enumerate(data, 1)
    for number, row in rows:
        cells = [cell_text(cell).strip() for cell in ([row] if isinstance(row, str) else row)]
        if any(cells) and cells[0].partition(" ")[0] != "#":
            yield f"{name_of(data)} line {number}", cells


def read_pairs(data: Any, firsts: Sequence[str], seconds: Sequence[str]) -> list[tuple[str, ...]]:
    """(place, first, second) for each row. A header is known by the names given for its columns."""
    rows = list(read_rows(data))
    columns = None
    for at, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        found = [find_column(cells, names) for names in (firsts, seconds)]
        if all(found):
            columns, rows = [cells.index(str(name)) for name in found], rows[at + 1 :]
            break
    pairs = []
    for place, cells in rows:
        pair = [cells[at] for at in columns if at < len(cells)] if columns else cells
        pair = list(filter(None, pair))
        if len(pair) == 1 and not columns:
            pair = pair[0].replace("=>", " ").split()
        if len(pair) != 2:
            shown = quoted(",".join(cells))
            raise InputError(f"{place}: {shown} is not a pair. Write {firsts[0]},{seconds[0]}.")
        pairs.append((place, *pair))
    if not pairs:
        raise InputError(f"{name_of(data)} is empty. Write lines of {firsts[0]},{seconds[0]}.")
    return pairs
