"""`report.html`: one file that needs no network."""

from typing import Any

from ranktune.report.moved import QUERIES_OPENED, opened_pages
from ranktune.report.overview import Result, overview
from ranktune.report.templating import environment

LARGEST_PAGE = 4_900_000
_MOST_ROWS = 20_000


def render_html(result: Result) -> str:
    """A page that would pass 5 MB leaves out the queries that moved least, and says so."""
    context = overview(result)
    template = environment().get_template("report.html")
    rows, opened = context["rows"][:_MOST_ROWS], QUERIES_OPENED
    while True:
        page = template.render(context, data=_data(context, rows, opened), scale=_scale(result))
        if len(page.encode()) <= LARGEST_PAGE or not opened:
            return page
        if len(rows) > QUERIES_OPENED:
            rows = rows[: max(len(rows) * 2 // 3, QUERIES_OPENED)]
        else:
            opened //= 2


def render_notebook(result: Result) -> str:
    """The first screen without scripts, which notebooks and their viewers may strip."""
    return environment().get_template("notebook.html").render(overview(result))


def _data(context: dict[str, Any], rows: list[Any], opened: int) -> dict[str, Any]:
    result = context["result"]
    return {
        "metric": result["metric"],
        "sides": context["sides"],
        "landscape": result.get("landscape"),
        "rows": [(query, text, round(old, 6), round(new, 6)) for query, text, old, new in rows],
        "pages": opened_pages(result, [row[0] for row in rows[:opened]]),
    }


def _scale(result: Result) -> dict[str, float]:
    """Where zero, the gain and the ends of its interval lie on a line, in percent."""
    test = result["held_out"]
    points = {"zero": 0.0, "gain": test["gain"], "low": test["ci"][0], "high": test["ci"][1]}
    start, stop = min(points.values()), max(points.values())
    return {
        name: round(6 + 88 * (value - start) / (stop - start), 1) if stop > start else 50
        for name, value in points.items()
    }
