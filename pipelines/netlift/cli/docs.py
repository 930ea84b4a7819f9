"""`netlift docs`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from netlift.cli import console
from netlift.cli.options import Home
from netlift.workspace import Workspace


def docs(
    dictionary: Annotated[
        bool, typer.Option("--dictionary", help="Give the data dictionary, in Markdown, instead.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Where to write.",
            show_default="reports/docs.html; the dictionary is printed",
        ),
    ] = None,
    home: Home = None,
) -> None:
    """Build dbt's docs of every table, with their lineage, as one offline page."""
    from netlift.reporting.data_dictionary import data_dictionary
    from netlift.reporting.lineage import lineage_page

    workspace = Workspace.locate(home)
    if dictionary and out is None:
        sys.stdout.write(data_dictionary(workspace))
        return
    file = out.expanduser() if out else workspace.reports / "docs.html"
    if file.is_dir():
        file /= "tables.md" if dictionary else "docs.html"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(data_dictionary(workspace) if dictionary else lineage_page(workspace), encoding="utf-8")
    console.out.print(f"Docs:      {file}", soft_wrap=True)
