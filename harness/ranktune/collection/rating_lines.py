"""Judgments with no header: TREC and SMART qrels, RankLib files, and bare sheets."""

import re
from collections import Counter

from ranktune.collection.cells import quoted, to_number
from ranktune.collection.detection import name_of
from ranktune.collection.queries import checked_text, traffic_weight
from ranktune.collection.ratings import Rating, RatingFile
from ranktune.collection.smart import smart_id
from ranktune.collection.tables import read_grid
from ranktune.collection.text import FilePath, read_lines, read_start
from ranktune.collection.trec_ids import unescaped_query
from ranktune.collection.types import Query
from ranktune.errors import InputError

_RANKLIB_ROW = re.compile(
    r"\s*(\S+)\s+qid:(\S+)[^#]*(?:#\s*(?:docid\s*=\s*)?(\S+)(.*))?", re.DOTALL
)
_RANKLIB_QUERY = re.compile(r"\s*#\s*qid:([^\s:]+):(.*)", re.DOTALL)
_SHAPES = {2: "query document", 3: "query document grade", 4: "query 0 document grade"}


def read_rating_lines(path: FilePath) -> RatingFile:
    lines = [line for line in read_start(path).split("\n") if _is_data(line)][:50]
    if lines and _RANKLIB_ROW.fullmatch(lines[0]):
        return _ranklib(path)
    if 2 * sum(map(_is_sheet_row, lines)) > len(lines):
        return read_bare_sheet(path)
    rows = [
        (at, re.findall(r"\S+", line, re.ASCII)) for at, line in read_lines(path) if _is_data(line)
    ]
    return _by_position(name_of(path), rows, spaced=not any("\t" in line for line in lines))


def read_bare_sheet(path: FilePath) -> RatingFile:
    rows = [(at, cells) for at, cells in read_grid(path) if not cells[0].startswith("# ")]
    while rows and not any(cells[-1] for _, cells in rows):
        rows = [(at, cells[:-1] or cells) for at, cells in rows]
    file = _by_position(name_of(path), rows, spaced=False)
    ids = {rating.query: rating.place for rating in file.ratings}
    if file.format != "TREC" and not all(re.fullmatch(r"\S*\d\S*", id) for id in ids):
        file.has_ids, file.from_rating_tool = False, True
        file.queries = {id: Query(id, checked_text(id, place)) for id, place in ids.items()}
    return file


def _is_data(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _is_sheet_row(line: str) -> bool:
    """Whether its cells are divided by something other than spaces, and so may hold them."""
    cells = line.strip().split("\t")
    if len(cells) == 1:
        return any(
            re.search(rf'{mark}[^{mark}]+{mark}[ "]*[-\d.,]*[ "{mark}]*$', line[-600:])
            for mark in (",", ";")
        )
    return (
        len(cells) == 3 and not any(map(str.isdigit, cells[0])) and any(map(str.isalpha, cells[0]))
    )


def _by_position(name: str, rows: list[tuple[int, list[str]]], spaced: bool) -> RatingFile:
    if not rows:
        return RatingFile(name, "TREC")
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    _check_shape(name, rows, width)
    if width == 4 and not all(cells[2] == "0" and to_number(cells[3]) == 0 for _, cells in rows):
        ratings = [
            Rating(unescaped_query(query), doc, code, f"{name} line {at}")
            for at, (query, _, doc, code) in rows
        ]
        return RatingFile(name, "TREC", ratings)
    # In SMART's four columns the last two are always 0, and every row is relevant.
    codes = [cells[2] if width == 3 else "1" for _, cells in rows]
    used = set(map(to_number, set(codes)))
    ambiguous = used <= {-1, 1, 2, 3, 4, 5} and len(used - {-1}) > 1 and (spaced or -1 in used)
    smart = ambiguous or width == 4
    as_id = smart_id if smart else str
    ratings = [
        Rating(as_id(cells[0]), as_id(cells[1]), code, f"{name} line {at}")
        for (at, cells), code in zip(rows, codes, strict=True)
    ]
    return RatingFile(name, "SMART" if smart else "table", ratings, ambiguous_codes=ambiguous)


def _check_shape(name: str, rows: list[tuple[int, list[str]]], width: int) -> None:
    at, first = rows[0]
    if width == 6 and first[1:2] in (["Q0"], ["0"]):
        raise InputError(f"{name} looks like a run, not judgments. Pass a run with --run.")
    if width not in _SHAPES or not any(map(str.isdigit, first[-1])):
        raise InputError(
            f"{name} line {at}: {quoted(' '.join(first))} is neither a judgment nor a known header."
            ' Use the header "query,docid,rating", or TREC lines of "query 0 document grade".'
        )
    for at, cells in rows:
        if len(cells) != width or not all(cells[:2]):
            raise InputError(
                f"{name} line {at}: {quoted(' '.join(cells))} does not have the {width} columns"
                f' of the other lines. Write it as "{_SHAPES[width]}".'
            )


def _ranklib(path: FilePath) -> RatingFile:
    """Texts come from the header's `# qid:1: text*weight`, or else from after the document id."""
    file = RatingFile(name_of(path), "RankLib", from_rating_tool=True)
    for at, line in read_lines(path):
        place = f"{path} line {at}"
        if heading := _RANKLIB_QUERY.fullmatch(line):
            id, text = heading[1], heading[2].strip()
            words, star, weight = text.rpartition("*")
            query = Query(id, text)
            if star and to_number(weight) is not None:
                query = Query(id, words.strip(), weight=traffic_weight(weight.strip(), place, ""))
            checked_text(query.text, place)
            file.queries[id] = query
        elif _is_data(line):
            row = _RANKLIB_ROW.fullmatch(line)
            if not row or not row[3]:
                raise InputError(f'{place} is not a RankLib line such as "3 qid:1 # document".')
            file.ratings.append(Rating(row[2], row[3], row[1], place))
            if (
                row[2] not in file.queries
                and (text := row[4].strip().strip('"'))
                and "=" not in text
            ):
                file.queries[row[2]] = Query(row[2], checked_text(text, place))
    return file
