"""`netlift report`."""

from pathlib import Path
from typing import Annotated

import typer

from netlift.cli import console
from netlift.cli.options import Home, Public
from netlift.workspace import Workspace


def report(
    public: Public = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write.", show_default="reports/latest")
    ] = None,
    home: Home = None,
) -> None:
    """Write the report again from the warehouse, without running the pipeline."""
    from netlift.config import load_config
    from netlift.reporting import export
    from netlift.steps.export import rewrite_latest
    from netlift.warehouse.publish import open_warehouse

    workspace = Workspace.locate(home)
    public = public or load_config(workspace).report.public
    if out:
        # The user's own folder may hold other files, so it is never replaced.
        folder = out.expanduser()
        with open_warehouse(workspace) as database:
            export(database, folder, public=public)
    else:
        folder = rewrite_latest(workspace, public=public)
    console.out.print(f"Report:    {folder / 'index.html'}", soft_wrap=True)
