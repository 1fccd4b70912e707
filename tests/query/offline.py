"""Rankings on a made-up mapping, for tests that need no index."""

from ranktune.api.session.rankings import build_ranking
from ranktune.index.schema import Schema
from ranktune.options import Options

PROPERTIES = {
    **{name: {"type": "text"} for name in ("title", "body", "url", "name")},
    "sku": {"type": "keyword"},
    "sales": {"type": "long"},
    "date": {"type": "date"},
}
BODY = {"mappings": {"properties": PROPERTIES}}


def ranking_of(template=None, body=BODY, fields=("title", "body"), **options):
    options = Options(template=template, **{"now": "2026-03-01", **options})
    return build_ranking(options, Schema.from_body(body), fields)


def ranking_from(text, folder, **options):
    path = folder / "search.json"
    path.write_text(text, encoding="utf-8")
    return ranking_of(path, **options)


def swept(ranking):
    """The knobs that a tune with no --sweep would move."""
    knobs = ranking.knobs.values()
    return [
        knob.name for knob in knobs if knob.range and knob.range.sweep and not knob.business_rule
    ]
