"""`netlift forget`."""

from typing import Annotated

import typer

from netlift.cli.console import out, printable
from netlift.cli.options import Home
from netlift.workspace import Workspace


def forget(
    users: Annotated[
        list[str], typer.Option("--user", metavar="ID", help="The id in the logs. Repeat it for several.")
    ],
    home: Home = None,
) -> None:
    """Erase a user from the lake, the working files and the warehouse, for good."""
    from netlift.steps import forget

    erasure = forget.forget(Workspace.locate(home), users)
    if erasure.sessions or erasure.side_rows:
        lines = [f"Erased. Sessions: {erasure.sessions:,}. Rows of side tables: {erasure.side_rows:,}."]
    else:
        lines = ["The lake holds nothing of this user. Ids are matched exactly, case included."]
    lines.append("Whatever the logs say of this user will be left out from now on.")
    if erasure.files:
        lines.append("netlift changes no source file. These still held the user when they were last read:")
        lines += [f"  {file}" for file in erasure.files]
    if erasure.dates:
        lines.append("Published leaderboards and reports keep their totals. To recompute them:")
        lines.append("  netlift backfill --from {} --to {}".format(*erasure.dates))
    for line in lines:
        out.print(printable(line), soft_wrap=True)
