"""`netlift run`."""

from typing import Annotated, Literal

import typer

from netlift.cli.console import err, out, progress_bars
from netlift.cli.options import Home, Paths, Public, WindowOption, parse_date, parse_window
from netlift.warehouse import dbt_process
from netlift.workspace import Workspace


def run(
    paths: Paths = None,
    date: Annotated[
        str | None,
        typer.Option(
            metavar="YYYY-MM-DD", help="The last day to count.", show_default="the newest session's"
        ),
    ] = None,
    window: WindowOption = None,
    public: Public = False,
    full_refresh: Annotated[
        bool, typer.Option("--full-refresh", help="Label and derive every session again from the lake.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what `retention` would delete, and do nothing.")
    ] = False,
    confirm_expiry: Annotated[
        bool, typer.Option("--confirm-expiry", help="Let `retention` delete an unusual share of history.")
    ] = False,
    home: Home = None,
) -> None:
    """Run the whole pipeline: land, label, transform, gate, estimate, publish and export."""
    as_of, days = parse_date(date, "--date") if date is not None else None, parse_window(window)
    workspace = Workspace.locate(home)
    if dry_run:
        _print_expiry(workspace, days)
        return
    if not workspace.build_database.exists():
        # It is sure to be needed, and can load while the imports below do.
        dbt_process.start()

    from netlift import steps
    from netlift.config import load_config
    from netlift.landing.account import describe_account
    from netlift.reporting.terminal import print_leaderboard
    from netlift.steps.export import open_date
    from netlift.steps.runs.job import Job

    with progress_bars() as progress:
        finished = steps.run(
            workspace,
            paths or (),
            as_of,
            days,
            progress,
            public=public,
            full_refresh=full_refresh,
            confirm_expiry=confirm_expiry,
        )
    err.print(describe_account(finished.counts))
    with open_date(Job(workspace, load_config(workspace), finished)) as database:
        print_leaderboard(database, out)
    out.print(f"Report:    {workspace.reports / str(finished.as_of) / 'index.html'}", soft_wrap=True)
    out.print(f"Warehouse: {workspace.warehouse}", soft_wrap=True)


def _print_expiry(workspace: Workspace, window: int | Literal["all"] | None) -> None:
    from netlift.steps.runs import expiry

    if (plan := expiry.preview(workspace, window)) is None:
        out.print("`retention` is not set, so a run deletes nothing.")
        return
    out.print(f"Of what has landed, `retention` would delete {plan}. Nothing was changed.", soft_wrap=True)
    if plan.is_unusual:
        out.print("That is an unusual share, so a run stops unless it has --confirm-expiry.", soft_wrap=True)
