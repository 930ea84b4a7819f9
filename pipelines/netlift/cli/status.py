"""`netlift status`."""

import re
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from netlift.cli.console import out, printable
from netlift.cli.options import Home
from netlift.errors import DamageError, NetliftError, UsageError
from netlift.workspace import Workspace

if TYPE_CHECKING:
    from netlift.steps.runs.health import Health

_SHOWN = 5
_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(s|sec|second|m|min|minute|h|hr|hour|d|day|w|week)s?")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def status(
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if the last good run is too old, or a file is damaged.")
    ] = False,
    max_age: Annotated[str, typer.Option(metavar="AGE", help="Such as 90m, 26h or 2d.")] = "26h",
    home: Home = None,
) -> None:
    """Show freshness, damaged files, the last runs, rejects and open alerts."""
    limit = _parse_age(max_age)

    from netlift.lake import open_lake
    from netlift.steps.runs.health import find_faults, read_health
    from netlift.steps.runs.job import utc_now

    workspace = Workspace.locate(home)
    faults = find_faults(workspace, open_lake(workspace))
    _print(*faults)
    health = read_health(workspace, open_lake(workspace))
    age = utc_now() - health.published_at if health.published_at else None
    if age is None:
        _print(f"No run has published in {workspace.root} yet.")
    else:
        _print(f"The leaderboard is as of {health.as_of}, and was published {_spell(age)} ago.")
    _print_details(health)
    if not check:
        return
    if faults:
        raise DamageError(faults[0])
    if age is None or not workspace.warehouse.exists():
        raise NetliftError("There is no published warehouse. Run `netlift run`.")
    if age.total_seconds() > limit:
        raise NetliftError(
            f"The last good run is {_spell(age)} old, more than {max_age}. Check the scheduler."
        )


def _print_details(health: "Health") -> None:
    _print("", "Last runs (UTC)" if health.runs.height else "No runs.")
    for run in health.runs.tail(_SHOWN).reverse().iter_rows(named=True):
        fault = f" at {run['failed_step']}: {run['error']}" if run["error"] else ""
        _print(f"  {run['started_at']:%Y-%m-%d %H:%M}  as of {run['as_of'] or '-'}  {run['status']}{fault}")
    rejected = health.rejects["records"].sum()
    _print("", f"Rejected records: {rejected:,}" if rejected else "No rejected records.")
    for file, reason, records in health.rejects.head(_SHOWN).iter_rows():
        _print(f"  {records:,} in {file}: {reason}")
    _print(
        "", f"Open alerts: {health.open_alerts.height}" if health.open_alerts.height else "No open alerts."
    )
    for alert in health.open_alerts.iter_rows(named=True):
        _print(f"  {alert['opened_at']:%Y-%m-%d %H:%M}  {alert['message']}")


def _print(*lines: str) -> None:
    for line in lines:
        out.print(printable(line), soft_wrap=True)


def _parse_age(text: str) -> float:
    if not (found := _AGE.fullmatch(text.strip().lower())):
        raise UsageError(f"--max-age {text!r} is not a number with a unit, such as 90m, 26h or 2d.")
    return float(found[1]) * _SECONDS[found[2][0]]


def _spell(age: timedelta) -> str:
    for unit, name in (("d", "days"), ("h", "hours"), ("m", "minutes")):
        if age.total_seconds() >= 2 * _SECONDS[unit]:
            return f"{age.total_seconds() // _SECONDS[unit]:.0f} {name}"
    return f"{age.total_seconds():.0f} seconds"
