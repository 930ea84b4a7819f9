"""`netlift query`."""

import sys
from enum import StrEnum
from itertools import chain, islice
from typing import Annotated

import typer

from netlift.cli.console import err, out
from netlift.cli.options import Home
from netlift.errors import NetliftError, UsageError
from netlift.workspace import Workspace

TABLE_ROWS = 1000
# A query may open with a comment, which looks like an option.
PARSING = {"ignore_unknown_options": True}


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def query(
    sql: Annotated[str, typer.Argument(help="A DuckDB query, or - to read one from standard input.")],
    form: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, show_default="table")
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="The same as --format csv.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, help="The most rows to print.", show_default=f"{TABLE_ROWS} in a table, else all"
        ),
    ] = None,
    home: Home = None,
) -> None:
    """Run a query on the warehouse, which is opened read-only."""
    import duckdb

    from netlift.reporting.row_formats import write_csv, write_json, write_table
    from netlift.warehouse.publish import open_warehouse

    asked = {found for found in (form, as_csv and Format.CSV, as_json and Format.JSON) if found}
    if len(asked) > 1:
        raise UsageError("Choose one of table, csv and json.")
    form = next(iter(asked), Format.TABLE)
    limit = limit or (TABLE_ROWS if form == Format.TABLE else None)
    sql = sys.stdin.read() if sql == "-" else sql
    if not sql.strip(" \t\r\n;"):
        raise UsageError('The query is empty. Try: netlift query "show tables"')
    with open_warehouse(Workspace.locate(home)) as database:
        try:
            database.execute("set enable_progress_bar = false")
            result = database.execute(sql)
            if not result.description:
                return
            columns = [column[0] for column in result.description]
            batches = iter(lambda: result.fetchmany(2048), [])
            # The first rows come before any output, so that a query that fails at once prints nothing.
            rows = chain(next(batches, []), chain.from_iterable(batches))
            if form == Format.TABLE:
                width = out.width if out.is_terminal else None
                write_table(columns, list(islice(rows, limit)), sys.stdout, width)
            else:
                (write_csv if form == Format.CSV else write_json)(columns, islice(rows, limit), sys.stdout)
            if next(rows, None) is not None:
                err.print(
                    f"There are more than these {limit:,} rows. Raise --limit, or use --csv without it."
                )
        except duckdb.Error as error:
            raise NetliftError(str(error).partition("\n\nLINE")[0]) from error
