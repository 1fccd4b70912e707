"""A template on an index, as a `Ranking`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any

from ranktune.collection.types import Query
from ranktune.errors import NotReplayableError
from ranktune.index.schema import Schema
from ranktune.index.source import Source
from ranktune.scoring.dsl import writing
from ranktune.scoring.dsl.context import Context, UnanalysedError, Vocabulary
from ranktune.scoring.dsl.dates import pin_now
from ranktune.scoring.dsl.emit import Emitter
from ranktune.scoring.dsl.field_models import FieldModels
from ranktune.scoring.dsl.mustache import Lookup
from ranktune.scoring.dsl.planning import plan_of
from ranktune.scoring.dsl.template import Template
from ranktune.scoring.ranking import Knob
from ranktune.scoring.settings import Case
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Parameter, Setting

_DATED = (
    '"range"',
    '"gauss"',
    '"exp"',
    '"linear"',
    '"distance_feature"',
    '"query_string"',
    "toJson",
)


@dataclass(frozen=True)
class Circumstances:
    """What decides a search besides its template."""

    now: datetime
    exclude_self: bool = False
    pipeline: str | None = None
    """The search pipeline that requests go through."""
    ours: bool = True
    """The index is one that we built, with the similarity parameters of `fixed`."""
    fixed: Mapping[str, Any] = field(default_factory=dict)


class TemplateRanking:
    def __init__(
        self,
        template: Template,
        schema: Schema,
        models: FieldModels,
        fields: Sequence[str],
        circumstances: Circumstances,
    ) -> None:
        self.template, self.fields = template, fields
        self._schema, self._models, self._circumstances = schema, models, circumstances
        self.knobs: dict[str, Knob] = {**models.knobs, **template.knobs}
        """Lowering a query may find that some have to be held."""
        self._dated = any(word in template.envelope.source for word in _DATED)
        self._vocabulary: Vocabulary | None = None

    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]:
        if pipeline := self._circumstances.pipeline:
            raise NotReplayableError(f'searches go through the search pipeline "{pipeline}"')
        if self._vocabulary is None or self._vocabulary.source is not source:
            self._vocabulary = Vocabulary(source)
        context = Context(self._vocabulary, case, self._models, self._circumstances.ours)
        emitter = Emitter(context, partial(self._hold, case))
        bodies = [self._body(query, case.pin, keep_numbers=True) for query in queries]
        plans: dict[int, Plan] = {}
        while len(plans) < len(bodies):
            # A query stops at the first text that is not analysed yet, so that texts go in batches.
            for index, body in enumerate(bodies):
                try:
                    if index not in plans:
                        plans[index] = plan_of(body, context, emitter)
                except UnanalysedError:
                    continue
            self._vocabulary.analyse_wanted()
        return [plans[index] for index in range(len(bodies))]

    def request(self, query: Query, setting: Setting) -> dict[str, Any]:
        body = self._body(query, setting.__getitem__)
        if body.get("sort"):
            body["track_scores"] = True
        return body

    def similarities(self, setting: Setting) -> dict[str, dict[str, Any]]:
        return self._models.similarities(setting)

    def configure(self, body: dict[str, Any], setting: Setting) -> dict[str, Any]:
        return self._models.configure(body, setting)

    def export(self, setting: Setting) -> str:
        return writing.export(self.template, setting)

    def write_back(self, setting: Setting) -> str:
        return writing.write_back(self.template, setting)

    def _body(self, query: Query, knob: Lookup, keep_numbers: bool = False) -> dict[str, Any]:
        body = self.template.body(query, knob, keep_numbers)
        if self._dated:
            pin_now(body, self._circumstances.now, self._schema)
        if self._circumstances.exclude_self:
            # As a post filter it leaves the query, and so its rounding, as the user runs it.
            others: dict[str, Any] = {"must_not": {"ids": {"values": [query.id]}}}
            if "post_filter" in body:
                others["filter"] = body["post_filter"]
            body["post_filter"] = {"bool": others}
        return body

    def _hold(self, case: Case, name: str, clause: str) -> None:
        knob = self.knobs[name]
        if knob.held is None:
            reason = f"the scores of {clause} are read from the engine once, and depend on it"
            self.knobs[name] = replace(knob, held=reason)
        if knob.cost != "query":
            fixed = self._circumstances.fixed if self._circumstances.ours else {}
            deployed = fixed.get(name, knob.baseline)
            if knob.range is None:
                unmoved = case.pin(name) == deployed
            else:
                unmoved = case.equals(Parameter(name), float(deployed))
            if not unmoved:
                raise NotReplayableError(f"{name} cannot vary: {self.knobs[name].held}")
