"""Options that several commands share."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from netlift.errors import UsageError

Home = Annotated[
    Path | None,
    typer.Option("--home", help="The workspace.", show_default="NETLIFT_HOME, else ./netlift-home"),
]
Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Log files, folders or entire:REPOSITORY.", show_default="the configured sources, else the inbox"
    ),
]
Public = Annotated[
    bool, typer.Option("--public", help="Withhold from the report the figures that rest on few users.")
]
WindowOption = Annotated[
    str | None,
    typer.Option(
        "--window", metavar="DAYS|all", help="How many days the estimates cover.", show_default="90"
    ),
]


def parse_date(text: str, option: str) -> date:
    for layout in ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"):
        try:
            return datetime.strptime(text.strip(), layout).date()  # noqa: DTZ007
        except ValueError:
            continue
    raise UsageError(f"{option} {text!r} is not a date. Write it as YYYY-MM-DD, such as 2026-06-01.")


def parse_window(text: str | None) -> int | Literal["all"] | None:
    if text is None:
        return None
    days = text.strip().lower()
    if days == "all":
        return "all"
    days = days.removesuffix("d")
    if not days.isdecimal() or not 1 <= int(days) <= 36_500:
        raise UsageError(f"--window {text!r} is neither a number of days, from 1 to 36500, nor 'all'.")
    return int(days)
