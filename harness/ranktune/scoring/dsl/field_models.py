"""Which similarity scores each field, and the knobs that its parameters follow."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from ranktune.errors import InputError
from ranktune.index.schema import Field, Schema
from ranktune.scoring.dfr import AFTER_EFFECTS, BASIC_MODELS, DFR
from ranktune.scoring.dsl.mustache import Lookup
from ranktune.scoring.models import Model, model_defined
from ranktune.scoring.ranking import Cost, Knob
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.values import Parameter, Setting, Value

_FIXED_NAMES = ("BM25", "boolean", "LegacyBM25")
"""The engine's own names for similarities, which an index cannot define anew."""
_DFR_CHOICES = {"basic_model": BASIC_MODELS, "after_effect": AFTER_EFFECTS}


@dataclass(frozen=True)
class Definition:
    """One entry of `index.similarity`, with a knob for each parameter."""

    similarity: Similarity
    knobs: tuple[str, ...]
    today: str
    """The name that its fields are mapped to today."""


class FieldModels:
    def __init__(
        self,
        schema: Schema,
        fields: Sequence[Field],
        chosen: Similarity | None,
        named: Collection[str],
        fixed: Collection[str],
    ) -> None:
        """`chosen` is from `--model`. `named` are set or swept, and `fixed` are set."""
        self._schema, self._chosen, self._named, self._fixed = schema, chosen, named, fixed
        self.knobs: dict[str, Knob] = {}
        self.latent: list[str] = []
        self._definitions: dict[str, Definition] = {}
        self._moved: dict[str, str] = {}
        """The fields that need another similarity's name, which takes a new index."""
        groups: dict[str, list[Field]] = {}
        for field in sorted(fields, key=lambda field: not field.is_text):
            groups.setdefault(field.similarity, []).append(field)
        models = {name: model for name in groups if (model := self._model(name))}
        texts = [name for name in models if groups[name][0].is_text] or list(models)
        main = "default" if "default" in texts else next(iter(texts), "")
        self._main = main, models.get(main)
        for name in sorted(models, key=lambda name: name != main):
            earlier = set(self.knobs)
            self._add_group(name, groups[name], models[name], several=len(texts) > 1)
            for knob in (self.knobs[each] for each in self.knobs.keys() - earlier):
                if (
                    knob.range and name not in texts
                ):  # Keywords have no frequency or length to tune.
                    self.knobs[knob.name] = replace(knob, range=replace(knob.range, sweep=""))
        declared = {field.similarity for field in schema.fields.values()} | {"default"}
        self.unknown = frozenset(name for name in declared - models.keys() if not self._today(name))
        """The similarities that we have no formula for."""

    def scorer(self, field: Field, knob: Lookup) -> tuple[Similarity, tuple[Value, ...]] | None:
        if definition := self._definition(field):
            return self._variant(definition.similarity, knob), tuple(
                map(Parameter, definition.knobs)
            )
        model = self._today(field.similarity)
        return (model.similarity, model.values) if model else None

    def knobs_of(self, field: Field) -> tuple[str, ...]:
        definition = self._definition(field)
        return (*definition.knobs, *self._choices(definition.similarity)) if definition else ()

    def is_replaced(self, field: Field) -> bool:
        """Whether `--model` gives this field another kind of similarity than it has today."""
        definition, today = self._definition(field), self._today(field.similarity)
        return definition is not None and (
            today is None or today.similarity != definition.similarity
        )

    def similarities(self, setting: Setting) -> dict[str, dict[str, Any]]:
        forms = {}
        for name, definition in self._definitions.items():
            values = tuple(float(setting[knob]) for knob in definition.knobs)
            if form := self._variant(definition.similarity, setting.get).engine_form(values):
                today = self._schema.similarity(definition.today)
                kept = {key: today[key] for key in today.keys() & {"discount_overlaps"}}
                forms[name] = {**form, **kept}
        return forms

    def configure(self, body: Mapping[str, Any], setting: Setting) -> dict[str, Any]:
        body, forms = deepcopy(dict(body)), self.similarities(setting)
        settings = body.setdefault("settings", {})
        _remove(settings, "", tuple(f"similarity.{name}." for name in forms))
        if forms:
            holder = settings if "similarity" in settings else settings.setdefault("index", {})
            holder.setdefault("similarity", {}).update(forms)
        for field in map(Schema.from_body(body).field, self._moved):
            if field and self._moved[field.name] in forms:
                mapping: Any = field.mapping
                mapping["similarity"] = self._moved[field.name]
        return body

    def _choices(self, similarity: Similarity) -> list[str]:
        named = [name for name in _DFR_CHOICES if name in self._named]
        return named if isinstance(similarity, DFR) else []

    def _variant(self, similarity: Similarity, knob: Lookup) -> Similarity:
        chosen = {name: knob(name) for name in self._choices(similarity)}
        for name, word in chosen.items():
            if word not in _DFR_CHOICES[name]:
                raise InputError(f'{name} cannot be "{word}". Use {", ".join(_DFR_CHOICES[name])}.')
        return replace(similarity, **chosen) if chosen else similarity

    def _definition(self, field: Field) -> Definition | None:
        return self._definitions.get(self._moved.get(field.name, field.similarity))

    def _today(self, name: str) -> Model | None:
        return model_defined(self._schema.similarity(name))

    def _model(self, name: str) -> Model | None:
        today = self._today(name)
        if self._chosen is None or (today and _same_family(today.similarity, self._chosen)):
            return today
        return Model.at_defaults(self._chosen)

    def _add_group(self, name: str, fields: list[Field], model: Model, several: bool) -> None:
        parameters = [each.name for each in model.similarity.parameters]
        if name in _FIXED_NAMES and not parameters:
            return
        shared = tuple(
            self._shared_name(name, fields[0], parameter, today, several)
            for parameter, today in zip(parameters, model.values, strict=True)
        )
        own = {
            field.name: tuple(
                own if (own := f"{field.name}.{parameter}") in self._named else knob
                for parameter, knob in zip(parameters, shared, strict=True)
            )
            for field in fields
            if field.name
        }
        self.latent += [f"{field}.{parameter}" for field in own for parameter in parameters]
        unnamed = len(own) < len(fields)
        staying = shared if unnamed or shared in own.values() else own[fields[0].name]
        if name not in _FIXED_NAMES:
            self._define(name, Definition(model.similarity, staying, name), model, "reopen")
        for field, knobs in own.items():
            if knobs != staying or name in _FIXED_NAMES:
                self._moved[field] = moved = f"{field.replace('.', '_')}_similarity"
                self._define(moved, Definition(model.similarity, knobs, name), model, "reindex")

    def _shared_name(self, group: str, first: Field, name: str, today: float, several: bool) -> str:
        """Plain `k1` is the main similarity's, and also others' where the user says `k1`."""
        main, model = self._main
        if group == main and (main == "default" or not several or name in self._named):
            return name
        names = [each.name for each in model.similarity.parameters] if model else []
        alike = model is not None and (name, today) in zip(names, model.values, strict=True)
        follows = name in self._fixed or (name in self._named and alike)
        return name if follows else f"{first.name or group}.{name}"

    def _define(self, name: str, definition: Definition, model: Model, cost: Cost) -> None:
        self._definitions[name] = definition
        parameters = model.similarity.parameters
        for knob, allowed, today in zip(definition.knobs, parameters, model.values, strict=True):
            allowed.check(today, knob)
            if knob not in self.knobs:
                self.knobs[knob] = Knob(knob, today, cost, replace(allowed, name=knob))
        for knob in self._choices(model.similarity):
            self.knobs.setdefault(knob, Knob(knob, getattr(model.similarity, knob), cost))


def _same_family(today: Similarity, chosen: Similarity) -> bool:
    """`--model bm25` or `dfr` keeps the variant and the values that the index already has."""
    forms = (each.engine_form(Model.at_defaults(each).values) or {} for each in (today, chosen))
    types = {str(form.get("type")).removeprefix("Legacy") for form in forms}
    return today == chosen or types in ({"BM25"}, {"DFR"})


def _remove(table: dict[str, Any], prefix: str, unwanted: tuple[str, ...]) -> None:
    """Take out the settings under these names, however the body nests or dots them."""
    for key, value in list(table.items()):
        if f"{prefix}{key}.".removeprefix("index.").startswith(unwanted):
            del table[key]
        elif isinstance(value, dict):
            _remove(value, f"{prefix}{key}.", unwanted)
