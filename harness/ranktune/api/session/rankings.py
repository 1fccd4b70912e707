"""From the options to a ranking: the user's template or the default one, on a model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ranktune.api.session.classic import WHOLE_TEXT_MODELS, classic_ranking, with_rewriting
from ranktune.collection.text import read_text
from ranktune.errors import EngineError, InputError, suggest
from ranktune.index.dates import parse_time
from ranktune.index.schema import Schema
from ranktune.options import Options
from ranktune.progress import say
from ranktune.scoring.dsl.dates import iso
from ranktune.scoring.dsl.default import SHAPING_OPTIONS, default_template
from ranktune.scoring.dsl.envelope import Envelope, open_envelope
from ranktune.scoring.dsl.field_models import FieldModels
from ranktune.scoring.dsl.opaque import fields_named, scored_names
from ranktune.scoring.dsl.ranking import Circumstances, TemplateRanking
from ranktune.scoring.dsl.template import Template
from ranktune.scoring.models import similarity_named
from ranktune.scoring.ranking import Ranking

if TYPE_CHECKING:
    from ranktune.engine.client import Engine


class NeedsEngineError(InputError):
    """The template is stored in the engine, so the ranking has to wait for one."""


def build_ranking(
    options: Options, schema: Schema, fields: Sequence[str], engine: "Engine | None" = None
) -> Ranking:
    """`fields` are those of the default query; a template names its own."""
    ranking = classic_ranking(options, schema, fields)
    return with_rewriting(ranking or _template_ranking(options, schema, fields, engine), options)


def pinned_now(options: Options) -> str:
    """The time that `now` stands for: `--now`, or else the start of this second."""
    try:
        return iso(
            parse_time(options.now) if options.now else datetime.now(UTC).replace(microsecond=0)
        )
    except (ValueError, OverflowError):
        example = "2026-03-01 or 2026-03-01T12:00:00Z"
        raise InputError(f'--now "{options.now}" is not a time. Write it as {example}.') from None


def _template_ranking(
    options: Options, schema: Schema, fields: Sequence[str], engine: "Engine | None"
) -> TemplateRanking:
    # Feedback wraps this ranking later, and its own knobs are checked then.
    named = {name for name in (*options.set, *options.sweep) if not name.startswith("rocchio.")}
    own = options.template is not None or options.template_id is not None
    envelope = _own_template(options, engine) if own else default_template(options, schema, fields)
    template = Template(envelope, options.set, named)
    if not own:
        # Signals that were asked for by option are there to be tuned, unlike a team's own rules.
        for name, knob in template.knobs.items():
            template.knobs[name] = replace(knob, business_rule=False)

    names = scored_names([[body.get("query"), body.get("rescore")] for body in template.surveyed])
    scored = fields_named(names, schema)
    if '"combined_fields"' in envelope.source and scored:
        scored.append(replace(scored[0], name="", similarity="default"))
    if own:
        _note_unmapped(names, template, schema)
    chosen = similarity_named(options.model, WHOLE_TEXT_MODELS) if options.model else None
    models = FieldModels(schema, scored, chosen, named, options.set)
    if clash := models.knobs.keys() & template.knobs.keys():
        raise InputError(
            f'{envelope.place}: "{clash.pop()}" also names a parameter of the similarity. '
            "Give the placeholder another name."
        )
    known = [*models.knobs, *template.knobs, *models.latent, *template.latent]
    for name in sorted(named.difference(known)):
        raise InputError(f'There is no parameter "{name}". {suggest(name, dict.fromkeys(known))}')

    pipeline = options.url_param.get(
        "search_pipeline", schema.settings.get("search.default_pipeline")
    )
    circumstances = Circumstances(
        now=parse_time(pinned_now(options)),
        exclude_self=options.exclude_self,
        pipeline=None if pipeline == "_none" else pipeline,
        ours=options.index is None,
        fixed=options.set,
    )
    searched = [field.name for field in scored if field.is_text and field.name]
    return TemplateRanking(template, schema, models, searched, circumstances)


def _note_unmapped(names: Sequence[str], template: Template, schema: Schema) -> None:
    """The engine skips a misspelt field without a word."""
    for name in dict.fromkeys(names):
        if name.startswith("_") or schema.matching(name) or schema.field(name.rpartition(".")[0]):
            continue
        close = get_close_matches(name, schema.fields, n=1)
        hint = f' Did you mean "{close[0]}"?' if close else ""
        say(f'{template.envelope.place} searches "{name}", which the index lacks.{hint}')
        knob = template.knobs.get(f"{name}.boost")
        if knob and knob.range:
            template.knobs[knob.name] = replace(knob, range=replace(knob.range, sweep=""))


def _own_template(options: Options, engine: "Engine | None") -> Envelope:
    for name in SHAPING_OPTIONS:
        if getattr(options, name) is not None:
            flag = "--" + name.replace("_", "-")
            raise InputError(
                f"{flag} shapes the default query. Write it into the template instead."
            )
    if options.template is None:
        return _stored(str(options.template_id), {}, engine)
    if isinstance(options.template, Mapping | list):
        place, text = "the template", _dumped(options.template)
    else:
        place, text = str(options.template), read_text(Path(options.template))
    envelope = open_envelope(text, place, options.template_id)
    return (
        _stored(envelope.stored_id, envelope.defaults, engine) if envelope.stored_id else envelope
    )


def _dumped(template: Any) -> str:
    try:
        return json.dumps(template, indent=2, ensure_ascii=False) + "\n"
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The template is not JSON: {error}.") from None


def _stored(template_id: str, defaults: dict[str, Any], engine: "Engine | None") -> Envelope:
    place = f'the stored template "{template_id}"'
    if engine is None:
        raise NeedsEngineError(
            f"Reading {place} needs the engine that stores it. Add --engine URL."
        )
    try:
        source = engine.request("GET", f"/_scripts/{quote(template_id, safe='')}")["script"][
            "source"
        ]
    except EngineError as error:
        if getattr(error, "status", None) != 404:
            raise
        raise InputError(f'The engine stores no template "{template_id}".') from error
    return replace(open_envelope(source, place), defaults=defaults)
