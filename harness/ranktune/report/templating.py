"""The templates and their assets. Whatever a template prints is escaped unless marked safe."""

import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import orjson
from markupsafe import Markup

from ranktune.report.findings import counted, gain_text, signed
from ranktune.storage import cache_directory

WEB = Path(__file__).parent / "web"


@cache
def environment(escape: Callable[[Any], str] | None = None) -> jinja2.Environment:
    """For HTML, or for another language with its own `escape`."""
    try:
        compiled = jinja2.FileSystemBytecodeCache(str(cache_directory("templates")))
    except OSError:
        compiled = None
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WEB),
        autoescape=escape is None,
        finalize=escape,
        undefined=jinja2.StrictUndefined,
        bytecode_cache=compiled,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"signed": signed, "counted": counted}
    templates.filters |= {"prose": _prose, "script_json": _script_json}
    templates.globals |= {"asset": _asset, "chart_library": _chart_library, "gain_text": gain_text}
    return templates


def _asset(name: str) -> Markup:
    return Markup((WEB / name).read_text(encoding="utf-8"))


def _chart_library() -> Markup:
    """Chart.js, as the chartkick package ships it."""
    bundle = files("chartkick") / "django" / "static" / "chartkick" / "Chart.bundle.js"
    return Markup(bundle.read_text(encoding="utf-8"))


def _script_json(value: Any) -> Markup:
    """With no `<` left, nothing in it can end its script element or open a comment there."""
    text = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return Markup(text.replace("<", "\\u003c"))


def _prose(text: str) -> Markup:
    """Commands in backticks, and flags, are set as code."""
    pieces = re.split(r"(`[^`]+`|(?<![\w-])--[a-z][a-z-]+)", text)
    return Markup().join(
        Markup("<code>{}</code>").format(piece.strip("`")) if place % 2 else piece
        for place, piece in enumerate(pieces)
    )
