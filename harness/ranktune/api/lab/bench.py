"""What the lab's page asks for: rankings, measures, ratings and exports, all from the scorer."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from ranktune.api.details.breakdown import break_down
from ranktune.api.lab.curves import term_curves
from ranktune.api.lab.model import LabModel
from ranktune.api.lab.ratings import Ratings
from ranktune.api.lab.sliders import landmarks
from ranktune.api.session.classic import WHOLE_TEXT_MODELS, needs_embedded
from ranktune.api.session.proof import prove
from ranktune.api.session.session import Session
from ranktune.collection.types import Judgments, Query
from ranktune.errors import InputError, suggest
from ranktune.evaluation.formulas import Floats
from ranktune.evaluation.scores import mean_of, top_grade
from ranktune.index.schema import flatten
from ranktune.report.lab_requests import Rating, View
from ranktune.report.moved import HITS_SHOWN, shortened
from ranktune.scoring.models import model_names
from ranktune.scoring.ordering import name_hits, rank
from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Setting

_LONGEST_EXCERPT = 600


class Bench:
    """One thread at a time may use it."""

    def __init__(self, session: Session, ratings: Ratings, stack: ExitStack) -> None:
        self._session, self._ratings, self._stack = session, ratings, stack
        self._given = {query.id: query for query in session.collection.queries}
        self._default = session.options.model or ("as indexed" if _brought(session) else "bm25")
        self._rated: object = None
        self._take_in_ratings()
        self._models = {self._default: LabModel(replace(session, collection=self._judged))}
        self._first = self._models[self._default]
        self._proven = session.index is None
        self._latest: tuple[Query, dict[str, int]] | None = None
        self._baseline_values: Floats | None = None

    def prepare(self) -> None:
        if self._judged.queries:
            self._prove(self._judged.queries)
            self._first.warm()
            self.rank(View(text=self._judged.queries[0].text))

    def describe(self) -> dict[str, Any]:
        self._take_in_ratings()
        names = [self._default, *model_names(), *WHOLE_TEXT_MODELS]
        if (options := self._session.options).index is not None:
            names = [name for name in names if not needs_embedded(replace(options, model=name))]
        return {
            "metric": self._session.measures[0].name,
            "models": list(dict.fromkeys(names)),
            "queries": [[query.id, query.text] for query in self._queries.values()],
            "top_grade": min(max(int(top_grade(self._session.collection.judgments)), 0), 9) or 3,
            "ratings": str(self._ratings.path),
        }

    def sliders(self, view: View) -> list[dict[str, Any]]:
        return [slider._asdict() for slider in self._model(view.model).sliders]

    def rank(self, view: View) -> dict[str, Any]:
        self._take_in_ratings()
        model = self._model(view.model)
        setting, query = model.setting(view.setting), self._query(view.query, view.text)
        page = self._page(model.session, query, setting, view.doc) if query.text else {"hits": []}
        return page | {"measure": self._measure(model, setting, query)}

    def rate(self, rating: Rating) -> None:
        query = self._query(rating.query, rating.text)
        if not (query.text and self._session.documents([rating.doc])):
            raise InputError("A rating needs a query and one of the index's documents.")
        self._ratings.rate(query, rating.doc, rating.grade)

    def export(self, view: View) -> dict[str, str]:
        model = self._model(view.model)
        session, setting = model.session, model.setting(view.setting)
        if (query := session.ranking.export(setting)) is None:
            raise InputError(f"No search body can hold {view.model}, so it cannot be exported.")
        body = session.ranking.configure(session.index_body, setting)
        style = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        return {"index.json": orjson.dumps(body, option=style).decode(), "query.json": query}

    def _page(self, session: Session, query: Query, setting: Setting, doc: str) -> dict[str, Any]:
        self._prove([query])
        (plan,) = session.plans([query], setting)
        ranked = rank(plan, session.evidence, setting, HITS_SHOWN)
        hits = name_hits([query], [ranked], session.evidence)[query.id]
        ranks = self._baseline_ranks(query)
        ids = [hit.id for hit in hits]
        titles, ordinals = self._session.titles(ids), session.source.ordinals(ids)
        parts = break_down(plan, session.evidence, setting, hits, ordinals)
        grades = self._judged.judgments.grades.get(query.id, {})
        page: dict[str, Any] = {
            "hits": [
                {"id": id, "title": titles.get(id, ""), "score": score, "parts": own}
                | {"grade": grades.get(id), "before": ranks.get(id, -1)}
                for (id, score), own in zip(hits, parts, strict=True)
            ]
        }
        if hits:
            doc = doc if doc in ids else ids[0]
            curves = term_curves(plan, session.evidence, setting, session.baseline, ordinals[doc])
            page["chosen"] = {"id": doc, "excerpt": self._excerpt(doc), "curves": curves}
        return page

    def _baseline_ranks(self, query: Query) -> dict[str, int]:
        if self._latest is None or self._latest[0] != query:
            hits = self._session.replay([query], self._session.baseline, HITS_SHOWN)[query.id]
            self._latest = query, {hit.id: place for place, hit in enumerate(hits)}
        return self._latest[1]

    def _excerpt(self, doc: str) -> str:
        fields = dict(flatten(self._session.documents([doc]).get(doc, {})))
        texts = (str(fields.get(name) or "") for name in self._session.ranking.fields)
        return shortened(max(texts, key=len, default=""), _LONGEST_EXCERPT)

    def _measure(self, model: LabModel, setting: Setting, query: Query) -> dict[str, Any] | None:
        if not (queries := self._judged.queries):
            return None
        if self._baseline_values is None:
            self._baseline_values = self._first.values(self._session.baseline, self._judged)
        old, new = self._baseline_values, model.values(setting, self._judged)
        row = next((row for row, each in enumerate(queries) if each.id == query.id), None)
        return {
            "queries": len(queries),
            "all": [mean_of(old, queries), mean_of(new, queries)],
            "own": None if row is None else [float(old[row]), float(new[row])],
            "won": int(np.sum(new - old > 1e-6)),
            "lost": int(np.sum(old - new > 1e-6)),
        }

    def _query(self, id: str, text: str) -> Query:
        """A known query by its id or its text, or else a new one whose id is its text."""
        known, text = self._queries.get(id), text.strip()
        if known and known.text.strip() == text:
            return known
        if same := next((q for q in self._queries.values() if q.text.strip() == text), None):
            return same
        id = text
        while id in self._queries:
            id = f"typed:{id}"
        return Query(id, text)

    def _model(self, name: str) -> LabModel:
        name = name or self._default
        if name not in self._models:
            if name not in (known := self.describe()["models"]):
                raise InputError(f'There is no model "{name}". {suggest(name, known)}')
            session = self._session
            knobs = session.ranking.knobs
            kept = {n: v for n, v in session.options.set.items() if knobs[n].cost == "query"}
            changes = {"model": name, "set": {} if name in WHOLE_TEXT_MODELS else kept}
            variant = self._stack.enter_context(session.variant(**changes))
            self._models[name] = LabModel(replace(variant, collection=self._judged))
        return self._models[name]

    def _prove(self, queries: list[Query]) -> None:
        """Once, on an engine: every ranking in the lab is a replay, so it has to be a true one."""
        if not self._proven:
            # On a copy of the session, or its kernel would go on to serve each single query.
            session = replace(self._session, collection=replace(self._judged, queries=queries))
            prove(session, Settings.of(landmarks(self._first.sliders, session.baseline)))
            self._proven = True

    def _take_in_ratings(self) -> None:
        ratings, given = self._ratings, self._session.collection
        ratings.refresh()
        if self._rated is ratings.grades:
            return
        self._rated, self._baseline_values = ratings.grades, None
        typed = {id: Query(id, text) for id, text in ratings.texts.items() if id not in self._given}
        self._queries = self._given | typed
        grades = dict(given.judgments.grades)
        grades |= {id: grades.get(id, {}) | docs for id, docs in ratings.grades.items()}
        queries = [query for id, query in self._queries.items() if grades.get(id) and query.text]
        judgments = Judgments({q.id: grades[q.id] for q in queries}, given.judgments.rated)
        self._judged = replace(given, queries=queries, judgments=judgments)


def _brought(session: Session) -> bool:
    """Whether the index's similarity is the user's own, which need not be BM25."""
    return session.options.index is not None or session.options.mapping is not None
