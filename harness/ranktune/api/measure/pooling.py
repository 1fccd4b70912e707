"""The unjudged hits that most affect a decision, as a sheet to rate and read back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ranktune.api.keywords import checked_keywords
from ranktune.api.measure.operands import Change, Saved, read_operand
from ranktune.api.measure.sides import Sides, open_sides
from ranktune.collection.sheets import sheet_text
from ranktune.collection.tables import read_table
from ranktune.collection.types import Query
from ranktune.config import build_options
from ranktune.errors import InputError
from ranktune.evaluation.unjudged import Pair, unjudged_pairs
from ranktune.options import Data
from ranktune.progress import say
from ranktune.storage import write_file

if TYPE_CHECKING:
    import pandas as pd

    from ranktune.api.session.session import Session

SHEET_NAME = "to-rate.csv"
COLUMNS = ("query_id", "query", "doc_id", "title", "rating")


@dataclass(frozen=True)
class Pool:
    rows: list[dict[str, Any]]
    sheet: str
    path: Path | None

    @property
    def pairs(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=[*COLUMNS[:-1], "influence"])

    def to_dict(self) -> dict[str, Any]:
        return {"pairs": self.rows, "sheet": self.path and str(self.path)}


@checked_keywords
def pool_qrels(
    *sides: Data, limit: int | None = None, out: str | Path | None = None, **options: Any
) -> Pool:
    """The unjudged hits of one ranking, or those that bear on the difference between two.

    `sides` are as in `compare`. With none it is the present configuration; a result of `tune`
    stands for its baseline and its choice. `out` names the sheet to write.
    """
    if len(sides) > 2:
        raise InputError(f"Give one ranking to pool, or two to tell apart, not {len(sides)}.")
    if limit is not None and limit < 1:
        raise InputError("--limit must be 1 or more.")
    chosen = build_options(options)
    operands = [read_operand(side, "the run", chosen) for side in sides] or [Change("", {})]
    match operands:
        case [Saved(result={"runs": {"baseline": old, "best": new}}) as saved] if old != new:
            operands = [saved._replace(which="baseline"), saved]
    with open_sides(operands, options) as opened:
        for side in opened.sides:
            if side.hits is None:
                raise InputError(f"{side.label} holds no hits. Save it with `eval --out DIR`.")
        before, after = [{}, *(side.hits or {} for side in opened.sides)][-2:]
        queries, judgments = opened.collection.queries, opened.collection.judgments
        pairs = unjudged_pairs(before, after, queries, judgments, opened.measures[0])[:limit]
        titles = opened.titles(pair.doc for pair in pairs)
    sheet = rating_sheet(pairs, queries, titles)
    return Pool(_rows(pairs, queries, titles), sheet, _save(Path(out), sheet) if out else None)


def rating_sheet(pairs: Sequence[Pair], queries: Sequence[Query], titles: Mapping[str, str]) -> str:
    rows = _rows(pairs, queries, titles)
    return sheet_text(COLUMNS, [[row.get(name, "") for name in COLUMNS] for row in rows])


def write_sheet(path: Path, pairs: Sequence[Pair], source: "Session | Sides") -> Path:
    """Returns where it went: under a numbered name, if `path` holds somebody's work."""
    titles = source.titles([pair.doc for pair in pairs])
    return _save(path, rating_sheet(pairs, source.collection.queries, titles))


def write_rating_sheet(folder: Path, pairs: Sequence[Pair], session: "Session") -> str:
    """Returns the sentence that says what to do with it."""
    return advice_on(write_sheet(folder / SHEET_NAME, pairs, session))


def advice_on(sheet: Path) -> str:
    return f"Rate the hits in {sheet}, then give your judgments and that file, each after --qrels."


def _rows(
    pairs: Sequence[Pair], queries: Sequence[Query], titles: Mapping[str, str]
) -> list[dict[str, Any]]:
    texts = {query.id: query.text for query in queries}
    return [
        {
            "query_id": query,
            "query": texts[query],
            "doc_id": doc,
            "title": titles.get(doc, ""),
            "influence": influence,
        }
        for query, doc, influence in pairs
    ]


def _save(path: Path, sheet: str) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    free = path if _replaceable(path) else next(filter(_replaceable, numbered))
    if free != path:
        say(f"{path} is not a blank sheet, so it stays, and the new one is {free}.")
    write_file(free, sheet)
    return free


def _replaceable(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return True
    try:
        table = read_table(path, columns={name: (name,) for name in COLUMNS}, required=COLUMNS)
    except InputError:
        return False
    return table is not None and not any(
        row.cells.get("rating") or any(row.extra.values()) for row in table.rows
    )
