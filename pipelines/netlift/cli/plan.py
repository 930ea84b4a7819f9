"""`netlift plan`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from netlift.cli.console import out, printable
from netlift.cli.options import Home, WindowOption, parse_window
from netlift.errors import UsageError
from netlift.workspace import Workspace

if TYPE_CHECKING:
    from netlift.studies.planning import Plan


def plan(
    gap: Annotated[str, typer.Option(help="The gap to detect; 0.05 or 5% is five points.")] = "0.05",
    metric: Annotated[str, typer.Option(help="The primary metric.")] = "overall",
    power: Annotated[str, typer.Option(help="The chance of detecting that gap.")] = "0.8",
    arms: Annotated[int, typer.Option(min=2, max=100, help="How many models share the sessions.")] = 2,
    window: WindowOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    home: Home = None,
) -> None:
    """Say how many sessions and days an experiment needs, from this workspace's variance and traffic."""
    import msgspec

    from netlift.config import load_config
    from netlift.inference import OVERALL
    from netlift.monitoring.names import resolve_name
    from netlift.studies.planning import plan_experiment
    from netlift.warehouse.analysis import read_window
    from netlift.warehouse.experiments import last_published_date
    from netlift.warehouse.publish import open_warehouse

    workspace = Workspace.locate(home)
    size, chance = _number(gap, "--gap", 1e-6, 1e12), _number(power, "--power", 0.5, 0.999)
    config = load_config(workspace)
    days = parse_window(window) or config.window
    with open_warehouse(workspace) as database:
        as_of = last_published_date(database) or datetime.now(UTC).date()
        recent = read_window(database, as_of, None if days == "all" else days, config.idle_minutes)
    name = resolve_name(metric, {OVERALL, *(each.name for each in recent.metrics)}, "metric")
    planned = plan_experiment(recent, config.estimation.weights, name, size, chance, arms)
    if as_json:
        typer.echo(msgspec.json.encode(planned).decode())
    else:
        for line in _describe(planned):
            out.print(printable(line), soft_wrap=not out.is_terminal)


def _number(text: str, option: str, least: float, most: float) -> float:
    from netlift.parsing.fields import FieldError
    from netlift.parsing.numbers import parse_number

    try:
        number = parse_number(text)
    except FieldError as error:
        raise UsageError(f"{option} {text!r}: {error}.") from None
    if not least <= number <= most:
        raise UsageError(f"{option} must be from {least:g} to {most:g}.")
    return number


def _describe(planned: "Plan") -> list[str]:
    def duration(days: int | None) -> str:
        return f", about {days:,} day{'s' * (days > 1)}" if days else ""

    daily = planned.sessions_per_day
    traffic = (
        f"{daily:,.1f} sessions a day, all in the experiment" if daily else "no recent dates to count days by"
    )
    return [
        f"To detect a gap of {planned.gap:g} in {planned.metric}, {planned.power:.0%} of the time:",
        f"  {planned.sessions:,} sessions ({planned.sessions_per_arm:,} for each of {planned.arms} models)"
        f"{duration(planned.days)}, if you read the leaderboard once, at the end",
        f"  {planned.verdict_sessions:,} sessions{duration(planned.verdict_days)}, "
        "if you ask netlift compare every day",
        f"From a standard deviation of {planned.variance**0.5:.3g} in {planned.sessions_measured:,} "
        f"sessions, and {traffic}.",
        "To draw each session's model: netlift launch --arms A,B -- claude",
    ]
