"""`ranktune apply`: deploy a result."""

from typing import Any

import click

from ranktune.cli.shared import print_json, shared_options


@click.command("apply")
@click.argument("result")
@click.option("--yes", is_flag=True, help="Carry the plan out, after saving the undo.")
@click.option("--force", is_flag=True, help="Even if the verdict is not adopt.")
@shared_options("--engine", "--index", "--ca_cert", "--client_cert", "--client_key")
def command(result: str, yes: bool, force: bool, options: dict[str, Any], as_json: bool) -> None:
    """Deploy a result to an index, or print the plan.

    RESULT is the folder of a tune, its result.json, or an undo file. This is the one command that
    changes the index named by --index, and only with --yes.
    """
    from ranktune.api.applying import apply
    from ranktune.report.deployment import deployment_text

    plan = apply(result, yes=yes, force=force, **options).to_dict()
    if as_json:
        print_json(plan)
    else:
        click.echo(deployment_text(plan))
