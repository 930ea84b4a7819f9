"""`netlift forget`."""

from typing import Annotated

import typer

from netlift.cli.console import out, printable
from netlift.cli.options import Home
from netlift.workspace import Workspace


def forget(
    users: Annotated[
        list[str] | None,
        typer.Option("--user", metavar="ID", help="The id in the logs. Repeat it for several."),
    ] = None,
    sessions: Annotated[
        list[str] | None,
        typer.Option("--session", metavar="ID", help="A session's whole id. Repeat it for several."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")
    ] = False,
    home: Home = None,
) -> None:
    """Erase users or sessions from the lake, the working files and the warehouse, for good."""
    from netlift.steps import forget

    users, sessions = users or [], sessions or []
    erasure = forget.forget(Workspace.locate(home), users, sessions, dry_run=dry_run)
    lines = []
    if set(erasure.unmatched) != {*users, *sessions}:
        counts = f"Sessions: {erasure.sessions:,}. Rows of side tables: {erasure.side_rows:,}."
        lines.append(f"{'Would erase' if dry_run else 'Erased'}. {counts}")
    for name in erasure.unmatched:
        why = (
            "It was forgotten before."
            if name in erasure.repeated
            else "Case counts in an id that a log declares."
        )
        lines.append(f"The lake holds nothing of {name!r}. {why}")
    if dry_run:
        lines.append("This was a dry run, and nothing was changed.")
    else:
        lines.append("Whatever the logs say of these ids will be left out from now on.")
    if erasure.files:
        lines.append("netlift changes no source file. These still held the records when they were last read:")
        lines += [f"  {file}" for file in erasure.files]
    if erasure.dates and not dry_run:
        lines.append("Published leaderboards and reports keep their totals. To recompute them:")
        lines.append("  netlift backfill --from {} --to {}".format(*erasure.dates))
    for line in lines:
        out.print(printable(line), soft_wrap=True)
