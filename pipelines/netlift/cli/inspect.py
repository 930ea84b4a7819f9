"""`netlift inspect`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer
from rich.table import Table

from netlift.cli.console import err, out, printable
from netlift.cli.options import Home
from netlift.errors import UsageError
from netlift.workspace import Workspace


def inspect(
    paths: Annotated[list[Path], typer.Argument(help="Log files, folders, globs or entire:REPOSITORY.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each session.")] = False,
    home: Home = None,
) -> None:
    """Show what netlift reads in some logs, with the workspace's settings. The workspace is not changed."""
    from netlift.assembly.preview import preview
    from netlift.config import load_config
    from netlift.landing.account import describe_account
    from netlift.landing.discovery import absolute, exists
    from netlift.landing.scope import find_scope
    from netlift.privacy.pseudonyms import peek_pseudonyms
    from netlift.privacy.redaction import Redactor

    workspace = Workspace.locate(home)
    config = load_config(workspace)
    redactor = Redactor(peek_pseudonyms(workspace), config.privacy.patterns)
    scope = find_scope(workspace, config, [absolute(path) for path in paths])
    for path, shown in zip(scope.empty, redactor.lines(scope.empty), strict=True):
        raise UsageError(f"There are no files in {shown}." if exists(path) else f"{shown} does not exist.")
    # An excluded file is read too: this is how one finds out what is wrong with it.
    files = scope.files + scope.excluded
    found = preview(files, redactor, require_consent=config.privacy.require_consent)

    table = Table("session", "format", "model", "turns", "calls", "shell", "non-zero", box=None)
    for session in found.sessions:
        if as_json:
            print(msgspec.json.encode(session).decode())
        else:
            names = session.session_id, session.source_format, session.model
            counts = session.human_turns, session.tool_calls, session.shell_calls, session.shell_nonzero
            table.add_row(*(printable(str("" if cell is None else cell)) for cell in names + counts))
    if not as_json:
        out.print(table)
    for note in found.notes:
        err.print(printable(note))
    account = describe_account({**found.counts, "files": len(files), "hidden": scope.hidden})
    err.print(account.replace(" 0 unchanged,", "").replace(" landed", " readable"))
