"""`search` and `explain`: one query's hits, and one hit's score taken apart."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ranktune.api.keywords import checked_keywords
from ranktune.api.session.opening import open_session
from ranktune.api.session.session import Session
from ranktune.collection.types import Query
from ranktune.config import build_options
from ranktune.errors import InputError, NotReplayableError
from ranktune.options import Data
from ranktune.progress import say
from ranktune.scoring import explanation as explanations
from ranktune.scoring.explanation import Explanation, short
from ranktune.scoring.ordering import rank

if TYPE_CHECKING:
    import pandas as pd

MAX_TOP = 10_000
"""The most hits that an engine gives by default."""


_RESCORED_PAGE = 1000


class TitledHit(NamedTuple):
    rank: int
    id: str
    score: float
    title: str


@dataclass(frozen=True)
class Searched:
    text: str
    rows: tuple[TitledHit, ...]

    @property
    def hits(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=TitledHit._fields)

    def to_dict(self) -> dict[str, Any]:
        return {"query": self.text, "hits": [row._asdict() for row in self.rows]}


@dataclass(frozen=True)
class Explained:
    query: str
    id: str
    title: str
    score: float | None
    """None if the document does not match."""
    rank: int | None
    engine_score: float | None
    """The engine's own score, where there is an engine that can give it."""
    explanation: Explanation

    @property
    def terms(self) -> "pd.DataFrame":
        """A row for each term or column that scores, with what went into it."""
        import pandas as pd

        parts = self.explanation.scoring_leaves()
        return pd.DataFrame({"term": p.description, "score": p.score, **p.details} for p in parts)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "explanation": self.explanation.to_dict()}


@checked_keywords
def search(text: str, collection: Data = None, *, top: int = 10, **options: Any) -> Searched:
    """The best hits for a text. No judgments are needed."""
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"--top {top} is out of range. Use 1 to {MAX_TOP:,}.")
    with open_session(build_options({"collection": collection, **options}), False) as session:
        query = _query(session, text)
        hits = session.search([query], session.baseline, top)[query.id]
        titles = session.titles([hit.id for hit in hits])
    rows = (
        TitledHit(place, hit.id, short(hit.score), titles.get(hit.id, ""))
        for place, hit in enumerate(hits, 1)
    )
    return Searched(text, tuple(rows))


def explain(text: str, doc: str, collection: Data = None, **options: Any) -> Explained:
    """How one document gets its score for a text."""
    doc = str(doc)
    with open_session(build_options({"collection": collection, **options}), False) as session:
        query, titles = _query(session, text), session.titles([doc])
        if doc not in titles:
            raise InputError(f'There is no document "{doc}". `ranktune search` shows the ids.')
        found = _engine_hit(session, query, doc)
        engine_score = short(found["_score"]) if found else None
        try:
            explanation, place = _replayed(session, query, doc)
        except NotReplayableError as error:
            if session.index is None or not session.holds(session.baseline):
                raise
            say(f"This is the engine's own explanation, since {str(error).rstrip('.')}.")
            place, explanation = None, _from_engine(found.get("_explanation") if found else None)
    score = None if explanation.score is None else short(explanation.score)
    return Explained(text, doc, titles[doc], score, place, engine_score, explanation)


def _query(session: Session, text: str) -> Query:
    """A text that the collection knows brings its id and its named values."""
    known = (query for query in session.collection.queries if query.text == text)
    return next(known, Query(text, text))


def _replayed(session: Session, query: Query, doc: str) -> tuple[Explanation, int | None]:
    (plan,) = session.plans([query], session.baseline)
    ordinal, evidence = session.source.ordinals([doc])[doc], session.evidence
    ranked = rank(plan, evidence, session.baseline, int(session.source.shard_starts[-1])).docs
    places = (ranked == ordinal).nonzero()[0]
    place = int(places[0]) + 1 if len(places) else None
    return explanations.explain(plan, evidence, session.baseline, ordinal), place


def _engine_hit(session: Session, query: Query, doc: str) -> dict[str, Any] | None:
    """The hit among the engine's own, if it can search this setting and the document matches."""
    if session.index is None or not session.holds(session.baseline):
        return None
    session.search([query], session.baseline, 1)  # Names a query that the engine refuses.
    body = session.ranking.request(query, session.baseline)
    if "rescore" in body:
        # Alone on its page, any document would be inside the window.
        page = session.search([query], session.baseline, _RESCORED_PAGE)[query.id]
        return next(({"_score": hit.score} for hit in page if hit.id == doc), None)
    filters = [{"ids": {"values": [doc]}}, body.get("post_filter", {"match_all": {}})]
    body |= {"post_filter": {"bool": {"filter": filters}}, "explain": True, "_source": False}
    hits = session.index.responses([body])[0]["hits"]["hits"]
    return hits[0] if hits else None


def _from_engine(told: dict[str, Any] | None) -> Explanation:
    if told is None:
        return Explanation("the query", None)
    children = tuple(map(_from_engine, told.get("details", ())))
    return Explanation(told["description"], float(told["value"]), children=children)
