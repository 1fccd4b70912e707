"""Render a saved result again."""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import UndefinedError

from ranktune.collection.text import read_start
from ranktune.errors import InputError
from ranktune.report.markdown import render_markdown
from ranktune.report.page import render_html
from ranktune.report.saved import read_result
from ranktune.storage import write_file

_KINDS = ("tune", "compare", "gate")
_OPENINGS = ("<!doctype html>", "## ranktune")


@dataclass(frozen=True, repr=False)
class Report:
    """In a notebook it shows as the whole page."""

    result: Mapping[str, Any]
    name: str

    @property
    def html(self) -> str:
        return self._rendered(render_html)

    @property
    def markdown(self) -> str:
        return self._rendered(render_markdown)

    def _rendered(self, render: Callable[[Mapping[str, Any]], str]) -> str:
        try:
            return render(self.result)
        except (LookupError, TypeError, ValueError, AttributeError, UndefinedError) as error:
            raise InputError(
                f"{self.name} is not a whole result ({type(error).__name__}: {error}). "
                f"Run `ranktune {self.result['kind']}` again."
            ) from error

    def __repr__(self) -> str:
        return self.markdown

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" title="ranktune report" '
            'sandbox="allow-scripts" allow="clipboard-write" '
            'style="width:100%;height:720px;border:0"></iframe>'
        )


def render_report(
    result: Any, *, html: str | Path | None = None, markdown: str | Path | None = None
) -> Report:
    """From a `result.json`, its folder, or what `tune`, `compare` or `gate` returned.

    `html` and `markdown` name files to write.
    """
    if isinstance(result, str | Path):
        report = Report(read_result(result), str(result))
    else:
        report = Report(getattr(result, "saved", getattr(result, "result", result)), "The result")
    kind = report.result.get("kind") if isinstance(report.result, Mapping) else None
    if kind not in _KINDS:
        raise InputError(
            f"{report.name} is not from tune, compare or gate. A report sets two rankings side by "
            "side: make one with `ranktune compare A B --out DIR`."
        )
    for path in map(Path, filter(None, (html, markdown))):
        if path.is_file() and path.stat().st_size and not read_start(path).startswith(_OPENINGS):
            raise InputError(f"{path} is not an earlier report, so it stays. Name another file.")
    if html:
        write_file(Path(html), report.html)
    if markdown:
        write_file(Path(markdown), report.markdown)
    return report
