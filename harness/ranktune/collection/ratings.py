"""A judgments file as it was written, before its ratings are joined into grades."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ranktune.collection.types import Query


class Rating(NamedTuple):
    query: str
    doc: str
    code: str
    """The grade as written; "" where the pair is not rated yet."""
    place: str
    rater: str = ""


@dataclass
class RatingFile:
    name: str
    format: str
    ratings: list[Rating] = field(default_factory=list)
    queries: dict[str, Query] = field(default_factory=dict)
    """The queries whose text the file holds."""
    opinions: list[Rating] = field(default_factory=list)
    """Single raters' grades that a final rating has settled. They count only for agreement."""
    has_ids: bool = True
    """False where a query is known only by its text."""
    from_rating_tool: bool = False
    """Whether it is in a form in which teams keep their ratings of hits."""
    ambiguous_codes: bool = False
    """Whether 1 may as well be the best grade as the worst."""


def text_id(text: str, values: dict[str, object]) -> str:
    """The id of a query that has none: its text, and the values that set it apart."""
    named = ", ".join(f"{name}={value}" for name, value in values.items())
    return f"{text} [{named}]" if named else text
