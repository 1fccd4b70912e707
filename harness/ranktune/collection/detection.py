"""Telling a file's format from its first bytes, whatever its name."""

import os
import re
from typing import Any, Literal

from ranktune.collection.text import FilePath, read_start

Layout = Literal["parquet", "workbook", "json", "json_lines", "markup", "smart", "lines"]

CONSOLE_LINE = re.compile(r"\s*(?:GET|POST|PUT) +\S+[ \t]*(?=\n\s*[{\[])")
"""What a request copied from Kibana's console has above its body."""

_OPENINGS: tuple[tuple[Layout, str], ...] = (
    ("parquet", r"PAR1[\x00-\x1f]"),
    ("workbook", "PK\x03\x04|\ufffd+\x11\u0871"),
    ("json_lines", r"\s*\{[^\n]*\n\s*\{"),
    ("json", r'\s*(\{\s*["}\']|\{\s*\n|\[\s*[\[{\]"])'),
    ("markup", r"\s*<[?!A-Za-z]"),
    ("smart", r"\s*\.I[ \t]+\S"),
)


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def name_of(data: Any) -> str:
    """How a message refers to a file, or to data given in Python."""
    return os.fspath(data) if is_path(data) else f"the {type(data).__name__}"


def layout_of(path: FilePath) -> Layout:
    start = read_start(path)
    if console := CONSOLE_LINE.match(start):
        start = start[console.end() :]
    matching = (name for name, opening in _OPENINGS if re.match(opening, start))
    layout: Layout = next(matching, "lines")
    first_line, _, rest = start.lstrip().partition("\n")
    if layout == "json_lines" and first_line.rstrip().endswith(("[", ",", ":")):
        return "json"  # An object whose list begins on its first line.
    if layout == "json" and first_line.startswith("{") and not rest.strip():
        # One line, or a first line that is longer than the start.
        named = re.search(r"\.(jsonl|ndjson|bulk)(\.gz)?$", os.fspath(path), re.IGNORECASE)
        return "json_lines" if named else "json"
    return layout
