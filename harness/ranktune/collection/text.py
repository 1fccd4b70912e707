"""The one place where users' files become bytes, text or JSON. Any of them may be gzipped."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import IO, Any, cast

import orjson

from ranktune.errors import InputError

FilePath = str | os.PathLike[str]

MEGABYTE = 1 << 20
LONGEST_LINE = 32 * MEGABYTE
LARGEST_WHOLE_FILE = 512 * MEGABYTE
SMALL_FILE = 16 * MEGABYTE
_GZIP_MARK = b"\x1f\x8b"


@contextmanager
def open_bytes(path: FilePath) -> Iterator[IO[bytes]]:
    """The file from its start, unpacked, however often it is opened."""
    file = Path(path)
    try:
        with file.open("rb") if file.is_file() else io.BytesIO(_drained(file)) as stream:
            packed = stream.read(2) == _GZIP_MARK
            stream.seek(0)
            yield _unpacking(file, stream) if packed else stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error


def read_bytes(path: FilePath) -> bytes:
    with open_bytes(path) as stream:
        return _whole(stream, path)


def read_text(path: FilePath) -> str:
    """The whole file, with `\\n` for every kind of line end."""
    try:
        return _decoded(io.BytesIO(read_bytes(path))).read()
    except UnicodeDecodeError as error:
        raise not_utf8(path, error, 1) from error


def read_start(path: FilePath, size: int = 65536) -> str:
    """Enough of the file to tell its format. Faults are left for the reader to name."""
    with open_bytes(path) as stream:
        return _decoded(io.BytesIO(stream.read(size)), errors="replace").read()


def read_lines(path: FilePath, newline: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line with its number and its line end, one at a time. `newline` is as for `open`."""
    number = 0
    with open_bytes(path) as stream:
        next_line = partial(_decoded(stream, newline=newline).readline, LONGEST_LINE + 1)
        try:
            for number, line in enumerate(iter(next_line, ""), 1):
                if len(line) > LONGEST_LINE:
                    raise line_too_long(path, number)
                yield number, line
        except UnicodeDecodeError as error:
            raise not_utf8(path, error, number + 1) from error


def read_json(path: FilePath) -> Any:
    return parse_json(read_text(path), path)


def parse_json(text: str, path: FilePath, first_line: int = 1) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        line = first_line + min(error.lineno - 1, text.rstrip().count("\n"))
        near = text[max(error.pos - 20, 0) : error.pos + 20].strip()
        fix = "Write null for NaN." if text.startswith("NaN", error.pos) else "Mend the line."
        raise InputError(
            f"{path} line {line}: this is not valid JSON ({error.msg}, near {near!r}). {fix}"
        ) from error


def line_too_long(path: FilePath, number: int) -> InputError:
    return InputError(
        f"{path} line {number} is longer than the limit of {LONGEST_LINE // MEGABYTE} MB."
        " Put each record on a line of its own."
    )


def record_too_long(path: FilePath, first_line: int) -> InputError:
    return InputError(
        f"{path} line {first_line}: this record is longer than the limit of"
        f" {LONGEST_LINE // MEGABYTE} MB. Check the mark that should end it."
    )


def not_utf8(path: FilePath, error: UnicodeDecodeError, first_line: int) -> InputError:
    line = first_line + error.object.count(b"\n", 0, error.start)
    return InputError(
        f"{path} line {line}: this is not UTF-8 text. Save the file as UTF-8"
        ' (in a spreadsheet, as "CSV UTF-8" or xlsx).'
    )


def _unpacking(file: Path, stream: IO[bytes]) -> IO[bytes]:
    """A file is opened for its format, hash and records, so a small one is kept unpacked."""
    status = file.stat()
    if file.is_file() and status.st_size <= SMALL_FILE:
        content = _unpacked_start(file, (status.st_ino, status.st_size, status.st_ctime_ns))
        if len(content) <= SMALL_FILE:
            return io.BytesIO(content)
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream))


@lru_cache(maxsize=2)
def _unpacked_start(file: Path, version: tuple[int, ...]) -> bytes:
    with gzip.open(file) as stream:
        return stream.read(SMALL_FILE + 1)


def _decoded(stream: IO[bytes], **settings: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, encoding="utf-8-sig", **settings)


@cache
def _drained(pipe: Path) -> bytes:
    """A pipe gives its content once, but telling the format and reading are separate passes."""
    with pipe.open("rb") as stream:
        return _whole(stream, pipe)


def _whole(stream: IO[bytes], path: FilePath) -> bytes:
    content = io.BytesIO()
    while block := stream.read(MEGABYTE):
        if content.tell() + len(block) > LARGEST_WHOLE_FILE:
            raise InputError(
                f"{path} is larger than {LARGEST_WHOLE_FILE // MEGABYTE} MB, the limit for a file"
                " that is read whole. Save it as JSON Lines, which may be of any size."
            )
        content.write(block)
    return content.getvalue()
