"""`trials.csv`: a row for each setting that was tried."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ranktune.collection.sheets import sheet_text


def trials_sheet(columns: Mapping[str, NDArray[Any]]) -> bytes:
    if any(column.dtype == object or not np.isfinite(column).all() for column in columns.values()):
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        # NaN, which alone differs from itself, stands for a parameter that a structure lacks.
        filled = ([cell if cell == cell else "" for cell in row] for row in rows)
        return sheet_text(list(columns), filled).encode()
    # orjson prints numbers twenty times as fast as the csv module, and a row of them is alike.
    numbers = orjson.dumps(
        np.column_stack(list(columns.values())), option=orjson.OPT_SERIALIZE_NUMPY
    )
    header = sheet_text(list(columns), [])
    ending = header[len(header.rstrip("\r\n")) :].encode()
    return header.encode() + numbers[2:-2].replace(b"],[", ending) + ending
