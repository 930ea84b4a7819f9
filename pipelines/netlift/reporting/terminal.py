"""Prints the leaderboard. Every cell is a `Text`, in which Rich reads no markup."""

import duckdb
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from netlift.reporting import formatting
from netlift.reporting.escaping import printable
from netlift.reporting.leaderboard import Board, Estimate, read_report


def print_leaderboard(database: duckdb.DuckDBPyConnection, console: Console) -> None:
    """One table for each population and component, over all kinds of work."""
    report = read_report(database)
    console.print(Text(formatting.period(report)))
    if not report.boards:
        console.print(Text(formatting.empty(report)))
    previous_notes: list[str] = []
    for board in report.main_boards:
        console.print()
        console.print(Text(printable(formatting.title(board)), style="bold"))
        console.print(_table(board))
        console.print(Text(printable(formatting.headline(board))))
        # Notes that repeat those just above would only push the first table off the screen.
        if (notes := formatting.notes(board)) != previous_notes:
            console.print(Text("\n".join(map(printable, notes)), style="dim"))
        previous_notes = notes


def _table(board: Board) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    name, raw = (
        printable(formatting.label(board.component)),
        formatting.label(board.raw_metric).replace(" ", "\n"),
    )
    interval = f"{board.confidence} interval" if board.ranked else "Not ranked"
    # Without a ranking, the columns for ranks and scores would be empty.
    shown = (0, 1, 2, 3, 4, 5) if board.ranked else (1, 2, 4, 5)
    headings = "Rank", name, "Sessions", "Overall", interval, f"{raw}\n(raw)"
    for place in shown:
        if place == 1:
            table.add_column(Text(name), overflow="fold")
        else:
            table.add_column(headings[place], justify="right", no_wrap=True)
    for level in board.levels:
        overall = level.overall
        cells = (
            Text(formatting.rank(overall)),
            Text(printable(level.name)),
            Text(f"{level.sessions:,}"),
            Text(formatting.effect(overall), style=_style(overall)),
            Text(formatting.interval(overall)),
            Text(formatting.percent(level.rate(board.raw_metric))),
        )
        table.add_row(*(cells[place] for place in shown))
    return table


def _style(estimate: Estimate | None) -> str:
    if estimate is None or not estimate.significant:
        return ""
    return "green" if (estimate.net_improvement or 0) > 0 else "red"
