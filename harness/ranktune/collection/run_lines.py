"""TREC run files, split into columns by NumPy, a block of lines at a time."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ranktune.collection.cells import LONGEST_ID, number, quoted
from ranktune.collection.ranked import LongIds, Run, ordered_run
from ranktune.collection.text import (
    LONGEST_LINE,
    MEGABYTE,
    FilePath,
    line_too_long,
    not_utf8,
    open_bytes,
)
from ranktune.collection.trec_ids import unescaped_query
from ranktune.errors import InputError

_BLOCK = MEGABYTE // 2
_LONGEST_CELL = 8 * LONGEST_ID
"""A query's id may be its text."""
_QUERY, _DOCUMENT, _SCORE = 0, 2, 4


class _Block(NamedTuple):
    lines: NDArray[np.int32]
    owners: NDArray[np.int32]
    docs: NDArray[np.bytes_]
    scores: NDArray[np.float64]


def read_run_lines(path: FilePath) -> Run:
    """As in trec_eval, the rank and whatever follows the score are not used."""
    positions: dict[bytes, int] = {}
    blocks, first_line, long_ids = [], 1, LongIds()
    for text in _blocks(path):
        if text is None:
            raise line_too_long(path, first_line)
        block, line_count = _split(text, path, first_line, positions)
        blocks.append(block._replace(docs=long_ids.shortened(block.docs)))
        first_line += line_count
    if not positions:
        raise InputError(
            f'{path} holds no hits. A line of a run is "query Q0 document rank score tag".'
        )
    lines, owners, docs, scores = map(np.concatenate, zip(*blocks, strict=True))
    blocks.clear()
    queries = [unescaped_query(id.decode()) for id in positions]
    return ordered_run(
        queries, owners, docs, scores, long_ids, lambda hit: f"{path} line {lines[hit]}"
    )


def _blocks(path: FilePath) -> Iterator[bytes | None]:
    """Whole lines that end in `\\n`; None for a line past the limit."""
    with open_bytes(path) as stream:
        while text := stream.read(_BLOCK):
            rest = stream.readline(LONGEST_LINE + 1)
            text = (text + rest).removeprefix(codecs.BOM_UTF8)
            if b"\r" in text:
                text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if len(rest) > LONGEST_LINE:
                yield text[: text.rfind(b"\n") + 1] or None
                yield None
            yield text if text.endswith(b"\n") else text + b"\n"


def _split(
    text: bytes, path: FilePath, first_line: int, positions: dict[bytes, int]
) -> tuple[_Block, int]:
    """The block's hits and its number of lines. New queries are added to `positions`."""
    try:
        text.decode()
    except UnicodeDecodeError as error:
        raise not_utf8(path, error, first_line) from error
    # The margins give every word two edges, and every cell room for the widest window.
    chars = np.frombuffer(b" " + text + bytes(_LONGEST_CELL), np.uint8)
    blank = chars <= ord(" ")
    edges = np.flatnonzero(blank[1:] != blank[:-1])
    chars, starts, ends = chars[1:], edges[::2], edges[1::2]
    line_ends = np.flatnonzero(chars == ord("\n"))
    words_before = np.searchsorted(edges, line_ends, "right") // 2
    counts = np.diff(words_before, prepend=0)
    filled = np.flatnonzero(counts)
    filled = filled[chars[starts[(words_before - counts)[filled]]] != ord("#")]
    first_words, lines = (words_before - counts)[filled], (filled + first_line).astype(np.int32)
    if len(short := np.flatnonzero(counts[filled] <= _SCORE)):
        line = text[starts[first_words[short[0]]] : line_ends[filled[short[0]]]].decode()
        raise InputError(
            f"{path} line {lines[short[0]]}: {quoted(line)} has too few columns for a run."
            ' Write it as "query Q0 document rank score tag".'
        )

    def column(index: int, limit: int) -> NDArray[np.bytes_]:
        begins = starts[first_words + index]
        lengths = ends[first_words + index] - begins
        width = int(lengths.max(initial=1))
        if width > limit:
            raise InputError(
                f"{path} line {lines[lengths.argmax()]}: column {index + 1} is longer than the"
                f" limit of {limit} bytes. Check that the file is a run."
            )
        cells: NDArray[np.uint8] = sliding_window_view(chars, width)[begins]
        cells *= np.arange(width, dtype=np.int16) < lengths.astype(np.int16)[:, None]
        return cells.view(f"S{width}").ravel()

    queries = column(_QUERY, _LONGEST_CELL)
    changes = np.flatnonzero(np.concatenate(([len(queries) > 0], queries[1:] != queries[:-1])))
    owners = [positions.setdefault(id, len(positions)) for id in queries[changes].tolist()]
    block = _Block(
        lines,
        np.repeat(np.array(owners, np.int32), np.diff(changes, append=len(queries))),
        column(_DOCUMENT, LONGEST_ID),
        _scores(column(_SCORE, LONGEST_ID), path, lines),
    )
    return block, len(line_ends)


def _scores(
    cells: NDArray[np.bytes_], path: FilePath, lines: NDArray[np.int32]
) -> NDArray[np.float64]:
    try:
        scores = np.fromiter(map(float, cells.tolist()), np.float64, len(cells))
        if not np.isnan(scores).any():
            return scores
    except ValueError:
        pass
    texts = zip(cells.tolist(), lines, strict=True)
    return np.array([number(cell.decode(), f"{path} line {at}", "score") for cell, at in texts])
