"""The report as Markdown, short enough for a comment on a pull request."""

import re
from typing import Any

from ranktune.report.overview import Result, overview
from ranktune.report.templating import environment

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$]|(?<=www)\.|:(?=\S)|^[-+=](?=[-+=\s])")
_NUMBERED = re.compile(r"^(\d+)([.)] )")


class _Markdown(str):
    """Text that is Markdown already."""


def render_markdown(result: Result) -> str:
    template = environment(escape).get_template("report.md")
    return template.render(overview(result), fenced=_fenced)


def escape(value: Any) -> str:
    if isinstance(value, _Markdown):
        return value
    text = _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
    text = _NUMBERED.sub(r"\1\\\2", text)
    # GitHub finds mentions, addresses and issue numbers after unescaping; a word joiner hides them.
    return re.sub(r"@(?=[^\W\d])|#(?=\d)", "\\g<0>\u2060", text)


def _fenced(text: str) -> _Markdown:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return _Markdown(f"{fence}json\n{text.rstrip()}\n{fence}")
