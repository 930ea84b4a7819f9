"""`netlift compare`."""

import math
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from netlift.cli.console import err, out, printable
from netlift.cli.options import Home, parse_date
from netlift.errors import UsageError
from netlift.workspace import Workspace

if TYPE_CHECKING:
    from netlift.monitoring.verdicts.decision import Verdict

_NOT_SHIP = 4
_STYLES = {"ship": "bold green", "hold": "bold yellow", "stop": "bold red", "invalid": "bold red"}


def compare(
    baseline: Annotated[str, typer.Option(help="The level in use.")],
    candidate: Annotated[str, typer.Option(help="The level on trial.")],
    metric: Annotated[str | None, typer.Option(help="The primary metric.", show_default="overall")] = None,
    experiment: Annotated[
        str | None, typer.Option(help="The experiment's name.", show_default="the newest with both arms")
    ] = None,
    component: Annotated[
        str | None, typer.Option(help="What the levels are of.", show_default="the one that has both")
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(help="What the lower bound must exceed; 0.01 is a point.", show_default="0"),
    ] = None,
    guardrail: Annotated[
        list[str] | None,
        typer.Option(metavar="METRIC[=MARGIN]", help="Replaces the guardrails. Repeat it for several."),
    ] = None,
    follow_up_hours: Annotated[
        float | None,
        typer.Option(help="How long each unit is followed.", show_default="1 for sessions, 72 for users"),
    ] = None,
    date: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="The last day to count.", show_default="the last run's"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Exit with 4 unless the verdict is ship.")] = False,
    home: Home = None,
) -> None:
    """Say whether to ship, hold or stop a candidate. It is safe to ask every day."""
    import msgspec

    from netlift.config import load_config
    from netlift.config.monitoring import Experiment
    from netlift.monitoring.verdicts.evaluation import declared_plan, evaluate_experiment, with_window
    from netlift.warehouse.experiments import last_published_date
    from netlift.warehouse.publish import open_warehouse

    workspace = Workspace.locate(home)
    as_of = parse_date(date, "--date") if date is not None else None
    if margin is not None and not math.isfinite(margin):
        raise UsageError("--margin must be a number, such as 0.01 for one point.")
    config = load_config(workspace)
    with open_warehouse(workspace) as database:
        asked = Experiment(baseline=baseline, candidate=candidate, name=experiment, component=component)
        declared = declared_plan(database, asked, config.experiments)
        named = [text.partition("=") for text in guardrail or ()]
        given = {
            "name": experiment,
            "metric": metric,
            "margin": margin,
            "follow_up_hours": follow_up_hours,
            "guardrails": {name: size or declared.guardrail_margin for name, _, size in named} or None,
        }
        fields = msgspec.structs.asdict(declared) | {k: v for k, v in given.items() if v is not None}
        try:
            plan = msgspec.convert(fields, Experiment, strict=False)
        except msgspec.ValidationError as error:
            raise UsageError(f"An option is out of range: {error}.") from error
        newest = last_published_date(database) or datetime.now(UTC).date()
        last_day = min(as_of, datetime.now(UTC).date()) if as_of else newest
        for (days,) in database.execute("select window_days from leaderboard limit 1").fetchall():
            config = with_window(config, days)
        verdict = evaluate_experiment(database, plan, last_day, config)
        if not as_of and database.execute("from freshness where provisional").fetchall():
            err.print("Provisional: an intraday batch published last, so some sessions may still be running.")
    if as_json:
        typer.echo(msgspec.json.encode(verdict).decode())
    else:
        _show(verdict)
    if check and verdict.verdict != "ship":
        raise typer.Exit(_NOT_SHIP)


def _show(verdict: "Verdict") -> None:
    out.print(verdict.verdict, style=_STYLES[verdict.verdict])
    out.print(printable(verdict.reason), soft_wrap=not out.is_terminal)
    about = (
        f"As of {verdict.as_of}, {verdict.design}: {verdict.n_baseline:,} {verdict.unit}s on "
        f"{verdict.baseline} and {verdict.n_candidate:,} on {verdict.candidate}. Positive is good."
    )
    out.print(printable(about), style="dim", soft_wrap=not out.is_terminal)
    for guardrail in verdict.guardrails:
        kind = "guardrail" if guardrail.required else "tripwire"
        out.print(f"  {kind:<10} {guardrail.metric:<22} {guardrail.status}", style="dim")
