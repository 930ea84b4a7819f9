"""`netlift backfill`."""

from datetime import date
from typing import Annotated, Literal

import typer

from netlift.cli.console import err, out, progress_bars
from netlift.cli.options import Home, Paths, WindowOption, parse_date, parse_window
from netlift.workspace import Workspace


def backfill(
    first: Annotated[str, typer.Option("--from", metavar="YYYY-MM-DD", help="The first date.")],
    last: Annotated[
        str, typer.Option("--to", metavar="YYYY-MM-DD", help="The last date, which is included.")
    ],
    paths: Paths = None,
    window: WindowOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be done to each date, and change nothing.")
    ] = False,
    home: Home = None,
) -> None:
    """Recompute the leaderboard for each date in a range. An interrupted backfill resumes."""
    dates, days = (parse_date(first, "--from"), parse_date(last, "--to")), parse_window(window)

    from netlift.steps import backfill as step

    workspace = Workspace.locate(home)
    if dry_run:
        _show_plan(workspace, *dates, days)
        return
    with progress_bars() as progress:
        runs = step.backfill(workspace, *dates, paths or (), days, progress)
    for finished in runs:
        out.print(f"{finished.as_of}  {workspace.reports / str(finished.as_of)}", soft_wrap=True)
        if finished.change:
            out.print(f"  {finished.change}", soft_wrap=True)


def _show_plan(workspace: Workspace, first: date, last: date, window: int | Literal["all"] | None) -> None:
    from netlift.steps.backfill import plan

    for planned in plan(workspace, first, last, window):
        if not planned.has_sessions:
            action = "skip: no landed session in its window"
        elif planned.is_done:
            action = "keep, unless its inputs have changed: an interrupted backfill did it"
        else:
            action = "compute, and replace its results" if planned.is_published else "compute"
        out.print(f"{planned.day}  {action}", soft_wrap=True)
    err.print("Nothing was changed. A real backfill first lands new logs, which this list does not count.")
