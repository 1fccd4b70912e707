"""`ranktune report`."""

from pathlib import Path

import click

from ranktune.cli.shared import json_flag, print_json


@click.command("report")
@click.argument("result")
@click.option("--html", metavar="FILE", help="Write the page here. Default: beside the result.")
@click.option("--markdown", metavar="FILE", help="Write Markdown here, or print it with -.")
@json_flag
def command(result: str, html: str | None, markdown: str | None, as_json: bool) -> None:
    """Render a saved result as a page or as Markdown.

    RESULT is the result.json of tune, compare or gate, or its folder.
    """
    from ranktune.api.reporting import render_report

    if not (html or markdown):
        html = str((Path(result) if Path(result).is_dir() else Path(result).parent) / "report.html")
    printed = markdown == "-"
    written = {"html": html, "markdown": None if printed else markdown}
    report = render_report(result, **written)
    if as_json:
        print_json(written | ({"text": report.markdown} if printed else {}))
        return
    if printed:
        click.echo(report.markdown, nl=False)
    for path in filter(None, written.values()):
        click.echo(f"Wrote {path}", err=printed)
