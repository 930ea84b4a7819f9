"""`netlift verify`."""

from typing import Annotated

import typer

from netlift.cli.console import out, printable
from netlift.cli.options import Home
from netlift.errors import DamageError
from netlift.workspace import Workspace


def verify(
    repair: Annotated[
        bool, typer.Option("--repair", help="Delete damaged parts, so that the next run lands them again.")
    ] = False,
    home: Home = None,
) -> None:
    """Check every file of the lake against its checksum, and read the whole warehouse."""
    from netlift.lake.store import REMEDY
    from netlift.steps import verify

    found = verify.verify(Workspace.locate(home), repair=repair)
    lines = [f"{found.lake}/{each.path} {each.fault}." for each in found.damage]
    if not found.damage:
        lines.append(f"The lake is whole: all {found.parts:,} parts match their checksums.")
    elif repair:
        lines += ["Removed what was damaged.", *found.consequences, "Now run `netlift run`."]
    for line in lines:
        out.print(printable(line), soft_wrap=True)
    if found.damage and not repair:
        raise DamageError(f"The lake is damaged. {REMEDY}")
    if found.warehouse_fault:
        raise DamageError(found.warehouse_fault)
