"""The report as Markdown, short enough for a comment on a pull request."""

import re
from typing import Any

from ranktune.report.overview import Result, overview
from ranktune.report.templating import environment

_MARKUP = re.compile(r"[\\`*_\[\]<&|~#$]|(?<=www)\.|:(?=[^\s\d])|^>|^[-+=](?=[-+=\s]|$)")
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")


class _Markdown(str):
    """Text that is Markdown already."""


def render_markdown(result: Result) -> str:
    template = environment(escape).get_template("report.md")
    return template.render(overview(result), fenced=_fenced, advised=_advised)


def escape(value: Any) -> str:
    return value if isinstance(value, _Markdown) else _escaped(" ".join(str(value).split()))


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", text)
    text = _NUMBERED.sub(r"\1\\\2", text)
    # GitHub finds mentions, addresses and issue numbers after unescaping; a word joiner hides them.
    return re.sub(r"@(?=[^\W\d])|#(?=\d)", "\\g<0>\u2060", text)


def _advised(text: str) -> _Markdown:
    """Commands in backticks stay code, in which nothing is markup."""
    pieces = re.split(r"(`[^`]+`)", " ".join(text.split()))
    return _Markdown("".join(p if place % 2 else _escaped(p) for place, p in enumerate(pieces)))


def _fenced(text: str) -> _Markdown:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return _Markdown(f"{fence}json\n{text.rstrip()}\n{fence}")
