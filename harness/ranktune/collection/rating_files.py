"""Reading a judgments file in whichever format it has."""

from collections.abc import Mapping
from typing import Any

from ranktune.collection.detection import CONSOLE_LINE, is_path, layout_of, name_of
from ranktune.collection.rating_lines import read_bare_sheet, read_rating_lines
from ranktune.collection.rating_sheets import read_rating_sheet
from ranktune.collection.rating_tools import read_tool_json
from ranktune.collection.ratings import RatingFile
from ranktune.collection.text import parse_json, read_text
from ranktune.errors import InputError


def read_rating_file(data: Any, placeholders: frozenset[str] = frozenset()) -> RatingFile:
    """From a path, a DataFrame, a list of dicts, ranx's Qrels or `{query: {document: grade}}`."""
    name = name_of(data)
    layout = layout_of(data) if is_path(data) else None
    body = data.to_dict() if type(data).__name__ == "Qrels" else data
    if layout == "json":
        text = read_text(data)
        console = CONSOLE_LINE.match(text)
        body = parse_json(text.replace(console[0].strip(), "", 1) if console else text, data)
    file = read_tool_json(body, name)
    if file is None and not isinstance(data, Mapping):
        file = read_rating_sheet(data, placeholders)
    if file is None and layout in ("lines", "workbook"):
        file = read_rating_lines(data) if layout == "lines" else read_bare_sheet(data)
    if file is None:
        raise InputError(
            f'{name} holds no judgments in a known format. Give each a "query", a "docid" and a'
            ' "rating", or use a TREC, Quepid, RRE, Workbench, _rank_eval or RankLib file.'
        )
    return file
