"""A session for each structure that `--auto` tries, on as few indices as will do."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from ranktune import progress
from ranktune.api.session.blueprint import Blueprint, baseline_of
from ranktune.api.session.rankings import build_ranking
from ranktune.api.session.session import Session
from ranktune.collection.profile import Profile, profile
from ranktune.engine.definition import index_body
from ranktune.errors import NotReplayableError
from ranktune.index.schema import Schema
from ranktune.options import Options
from ranktune.scoring.dsl.default import SHAPING_OPTIONS, default_template
from ranktune.scoring.dsl.opaque import has_columns
from ranktune.scoring.ranking import Knob
from ranktune.scoring.values import Scalar
from ranktune.tuning.auto.joined import joined_body, joined_template
from ranktune.tuning.auto.languages import FUNCTION_WORDS
from ranktune.tuning.auto.procedure import Changes
from ranktune.tuning.auto.structures import (
    JOINED,
    PER_FIELD,
    SIGNALS,
    Survey,
    per_field_knobs,
    structure_of,
)

Structure = dict[str, Scalar]

_IN_THE_BODY = dict.fromkeys(["analyzer", "stopwords", "vocabulary", "stems", "synonyms"])
_AS_SET = ("basic_model", "after_effect", "minimum_should_match")
_SHAPE_FREE = ("phrase.", "popularity.", "recency.", "pagerank.")


class Workshop:
    def __init__(self, session: Session, survey: Survey, stack: ExitStack) -> None:
        self._session, self._survey, self._stack = session, survey, stack
        self._schema = Schema.from_body(session.index_body)
        self._hosts: dict[tuple[Scalar | None, ...], Session] = {}

    def rebuilds(self, changes: Changes) -> bool:
        """Whether it needs an index with other contents."""
        found = dict(changes)
        unmapped = any(
            not ((field := self._schema.field(name)) and field.is_text)
            for name in self._survey.more_fields
        )
        return (
            bool(found.keys() & _IN_THE_BODY)
            or found.get("query_type") == JOINED
            or (unmapped and "fields" in found)
        )

    def draft(self, structure: Changes, clauses: Collection[str] | None = None) -> Session:
        """For replaying: it has every optional clause, or these, each with a weight of 0."""
        host = self._host(structure)
        options, schema = self._options(host, dict(structure), clauses)
        ranking = build_ranking(options, schema, options.fields, host.engine)
        baseline = baseline_of(ranking.knobs, options.set)
        blueprint = Blueprint(host.index_body, options.fields, ranking, baseline, schema)
        draft = replace(host, options=options, blueprint=blueprint)
        added = options.phrase_boost is not None and self._session.options.phrase_boost is None
        if clauses is None and added and not _is_taken_apart(draft):
            # Synonyms can make the phrase opaque, and it would then hold the similarity.
            return self.draft(structure, set(SIGNALS) - {"phrase.boost"})
        return draft

    def finished(self, candidate: Changes) -> Session:
        """For deploying: its index and its query hold nothing that the candidate does not use."""
        structure, used = structure_of(candidate, self._survey), dict(candidate).keys()
        host = self._host(structure)
        options, _ = self._options(host, dict(structure), used)
        if host is not self._session:
            views = [view for knob, view in self._survey.views.items() if knob in used]
            joined = ("query_type", JOINED) in structure
            return self._opened(host, options, self._body(dict(structure), joined, views))
        return self._stack.enter_context(host.variant(**vars(options)))

    def _host(self, structure: Changes) -> Session:
        if not self.rebuilds(structure):
            return self._session
        found = dict(structure)
        if (pipeline := (found.get("analyzer"), found.get("stopwords"))) not in self._hosts:
            body = self._body(found, self._survey.joined is not None, self._survey.views.values())
            self._hosts[pipeline] = self._opened(self._session, self._session.options, body)
        return self._hosts[pipeline]

    def _body(self, structure: Structure, joined: bool, views: Collection[str]) -> dict[str, Any]:
        session, survey = self._session, self._survey
        options, corpus = session.options, session.collection.corpus
        changes: dict[str, Any] = {"fields": survey.fields}
        if "analyzer" in structure or "stopwords" in structure:
            changes["analyzer"] = structure.get("analyzer", survey.today["analyzer"])
        if "stopwords" in structure:
            changes["stopwords"] = list(FUNCTION_WORDS)
        if options.index is not None:
            changes["mapping"] = session.index_body
        known = profile(corpus) if corpus and options.index is None else Profile({}, {})
        body, _ = index_body(replace(options, **changes), known)
        if joined and survey.joined:
            return joined_body(body, survey.joined, survey.fields, views, survey.language)
        return body

    def _opened(self, parent: Session, options: Options, body: dict[str, Any]) -> Session:
        changes = vars(options) | _IN_THE_BODY | {"mapping": body}
        with progress.stage("load"):
            return self._stack.enter_context(parent.variant(**changes))

    def _options(
        self, host: Session, structure: Structure, clauses: Collection[str] | None
    ) -> tuple[Options, Schema]:
        survey, schema = self._survey, Schema.from_body(host.index_body)
        fixed = self._still_set(structure)
        fixed |= {name: structure[name] for name in _AS_SET if name in structure}
        own = per_field_knobs(str(structure[PER_FIELD])) if PER_FIELD in structure else ()
        asked = self._session.options.sweep.keys() & self._still_known(structure)
        options = replace(
            host.options,
            model=str(structure["model"]) if "model" in structure else host.options.model,
            fields=self._fields(structure),
            sweep=dict.fromkeys([*own, *sorted(asked)]),
            set=fixed,
        )
        if not survey.today["query_type"]:
            return options, schema

        wanted = SIGNALS if clauses is None else clauses
        kind = str(structure.get("query_type", survey.today["query_type"]))
        phrase = 0.0 if survey.short_queries and kind != JOINED else None
        offered = {
            "phrase_boost": phrase,
            "popularity": survey.popularity,
            "recency": survey.recency,
        }
        added: dict[str, Any] = {}
        for knob, (option, value) in zip(SIGNALS, offered.items(), strict=True):
            if knob in wanted and value is not None and getattr(options, option) is None:
                added[option], fixed[knob] = value, 0.0
        options = replace(options, query_type=None if kind == JOINED else kind, **added)
        if kind != JOINED:
            return options, schema
        rescoring = {k: f for k, f in survey.rescoring.items() if clauses is None or k in clauses}
        first = default_template(options, schema, options.fields)
        changes: dict[str, Any] = dict.fromkeys(SHAPING_OPTIONS) | {
            "template": joined_template(first, rescoring),
            "set": {**first.defaults, **fixed, **dict.fromkeys(rescoring, 0.0)},
        }
        return replace(options, **changes), schema

    def _fields(self, structure: Structure) -> tuple[str, ...]:
        if structure.get("query_type") == JOINED:
            return (str(self._survey.joined),)
        more = self._survey.more_fields if "fields" in structure else ()
        return (*self._session.blueprint.fields, *more)

    def _still_set(self, structure: Structure) -> dict[str, Any]:
        known = self._still_known(structure)
        return {name: value for name, value in self._session.options.set.items() if name in known}

    def _still_known(self, structure: Structure) -> set[str]:
        """The baseline's knobs that keep their meaning in this structure."""

        def survives(knob: Knob) -> bool:
            if knob.cost == "query":
                return "query_type" not in structure or knob.name.startswith(_SHAPE_FREE)
            of_one_field = "." in knob.name and structure.get("query_type") == JOINED
            return "model" not in structure and not of_one_field

        return {name for name, knob in self._session.ranking.knobs.items() if survives(knob)}


def _is_taken_apart(draft: Session) -> bool:
    try:
        with progress.listening(None):
            return not any(map(has_columns, draft.replayer.plans(draft.baseline)))
    except NotReplayableError:
        return False
