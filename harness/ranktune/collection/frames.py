"""DataFrames and Parquet files as records of plain JSON values."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from ranktune.collection.text import FilePath, open_bytes
from ranktune.errors import InputError


def is_frame(data: Any) -> bool:
    """Asked by shape, so that pandas is imported only by those who use it."""
    return hasattr(data, "columns") and hasattr(data, "itertuples")


def frame_records(frame: Any) -> Iterator[dict[str, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    for row in frame.itertuples(index=False, name=None):
        yield plain_record(dict(zip(frame.columns, row, strict=True)))


def parquet_records(path: FilePath) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException, parquet  # type: ignore[import-untyped,unused-ignore]

    with open_bytes(path) as stream:
        try:
            for batch in parquet.ParquetFile(stream).iter_batches(batch_size=4096):
                for record in batch.to_pylist():
                    record.pop("__index_level_0__", None)
                    yield plain_record(record)
        except ArrowException as error:
            raise InputError(f"{path} is not a Parquet file that can be read: {error}") from error


def plain_record(record: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name): _plain(value) for name, value in record.items()}


def _plain(value: Any) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return plain_record(value)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
