"""`netlift dbt`."""

from typing import Annotated

import typer

from netlift.cli.console import err
from netlift.cli.options import Home
from netlift.workspace import Workspace

PARSING = {"ignore_unknown_options": True}


def dbt(
    arguments: Annotated[list[str], typer.Argument(help="dbt's own, such as: build, test, docs generate.")],
    home: Home = None,
) -> None:
    """Run any dbt command on a private copy of the project and its data. Nothing published changes."""
    from netlift.steps.dbt_copy import prepare
    from netlift.warehouse.dbt import run_command

    project = prepare(Workspace.locate(home))
    err.print(f"dbt runs in {project}", soft_wrap=True)
    raise typer.Exit(run_command(project, arguments).returncode)
