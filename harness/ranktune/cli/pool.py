"""`ranktune qrels pool`."""

from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_json, shared_options


@click.command("pool")
@click.argument("sides", metavar="[A [B]]", nargs=-1)
@click.option("--run", "runs", metavar="FILE", multiple=True, help="A run file, as A or B.")
@click.option("--limit", type=int, metavar="N", help="At most this many pairs. Default: all.")
@click.option("--out", metavar="FILE", help="Write the sheet here, not to standard output.")
@shared_options(*SEARCHING, "measure")
def command(
    options: dict[str, Any],
    as_json: bool,
    sides: tuple[str, ...],
    runs: tuple[str, ...],
    **own: Any,
) -> None:
    """List the unjudged hits that matter most, as a sheet to rate.

    A and B are as in compare: with both, the hits that bear on their difference; with one, its
    hits; with none, those of the present configuration.
    """
    from ranktune.api.measure.pooling import advice_on, pool_qrels

    pool = pool_qrels(*sides, *runs, **own, **options)
    if as_json:
        print_json(pool.to_dict())
    elif pool.path:
        click.echo(f"Pairs to rate: {len(pool.rows):,}. {advice_on(pool.path)}")
    else:
        click.echo(pool.sheet.encode(), nl=False)
