"""`netlift demo`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from netlift.cli.console import out, progress_bars
from netlift.config import load_config
from netlift.errors import UsageError
from netlift.workspace import Workspace

if TYPE_CHECKING:
    from netlift.reporting.leaderboard import Board, Estimate

METRIC = "task_success"
OLD, NEW = "atlas-1", "atlas-2"


def demo(
    home: Annotated[
        Path | None, typer.Option(help="The workspace.", show_default="NETLIFT_HOME, else ./netlift-demo")
    ] = None,
) -> None:
    """Simulate traffic, run the pipeline on it, and show the estimates beside the known truth."""
    from netlift import simulation, steps
    from netlift.reporting.leaderboard import read_report
    from netlift.warehouse.publish import open_warehouse

    workspace = Workspace.locate(home or os.environ.get("NETLIFT_HOME") or "netlift-demo")
    _refuse_real_workspace(workspace)
    workspace.create()
    world, logs = simulation.DEMO, workspace.root / "simulated"
    with progress_bars() as progress:
        progress("simulate", 0, None)
        simulation.write_logs(world, logs)
        progress("simulate", 1, 1)
        steps.run(workspace, paths=[logs], progress=progress)
    with open_warehouse(workspace) as database:
        board = read_report(database).boards[0]

    estimates = {level.name: level.metrics[METRIC] for level in board.levels}
    truth = simulation.truth(world, METRIC)
    out.print(
        f"Task success in {sum(row.n for row in estimates.values()):,} simulated sessions", style="bold"
    )
    out.print("The best model was given the hardest tasks, and the worst model the easiest.\n")
    out.print(_table(estimates, truth))
    out.print("\nNet improvement is in points, against the average model on the same tasks.")
    out.print("\n".join(_findings(estimates, truth)))
    for model in world.models:
        if model.skips_checks:
            shell, overall = (
                _place(board, metric, model.name) for metric in ("shell_reliability", "overall")
            )
            true = 1 + sum(effect > truth[model.name] for effect in truth.values())
            out.print(
                f"{model.name} skips its checks. Its place is {shell} on shell reliability, "
                f"{overall} on overall, and {true} in truth.",
                soft_wrap=True,
            )
    out.print(f"\nReport:    {workspace.reports / 'latest' / 'index.html'}", soft_wrap=True)
    out.print(f"Warehouse: {workspace.warehouse}", soft_wrap=True)


def _refuse_real_workspace(workspace: Workspace) -> None:
    """The lake keeps whatever lands in it, so simulated sessions could not be taken out again."""
    import polars as pl

    from netlift.lake import open_lake
    from netlift.simulation import SESSION_ID

    config, lake = load_config(workspace), open_lake(workspace)
    landed = lake.read(lake.parts("fragments"), pl.Schema({"session_id": pl.String}))["session_id"]
    instead = "Give the demo a new folder with --home."
    if config.sources or any(workspace.inbox.glob("*")) or not landed.str.contains(SESSION_ID).all():
        raise UsageError(f"{workspace.root} is a workspace for real logs. {instead}")
    if config.estimation.baseline != "uniform":
        raise UsageError(f"{workspace.settings} sets a baseline that the truth does not use. {instead}")


def _place(board: "Board", metric: str, name: str) -> int:
    effects = {level.name: level.metrics[metric].net_improvement or 0 for level in board.levels}
    return 1 + sum(effect > effects[name] for effect in effects.values())


def _table(estimates: Mapping[str, "Estimate"], truth: Mapping[str, float]) -> Table:
    from netlift.reporting import formatting

    table = Table("Model", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("Sessions", "Raw rate", "Net improvement", "Interval", "Truth"):
        table.add_column(heading, justify="right")
    for level in sorted(truth, key=lambda level: -truth[level]):
        row = estimates[level]
        cells = formatting.percent(row.rate), formatting.effect(row), formatting.interval(row)
        table.add_row(level, f"{row.n:,}", *cells, formatting.points(truth[level]))
    return table


def _findings(estimates: Mapping[str, "Estimate"], truth: Mapping[str, float]) -> list[str]:
    from netlift.reporting.formatting import points

    raw = {level: row.rate for level, row in estimates.items() if row.rate is not None}
    found = {
        level: row.net_improvement for level, row in estimates.items() if row.net_improvement is not None
    }
    lines = [
        f"{name + ':':<15}{' > '.join(sorted(scores, key=scores.__getitem__, reverse=True))}"
        for name, scores in (("Raw order", raw), ("netlift's", found), ("True order", truth))
    ]
    if {OLD, NEW} <= found.keys():
        gap, true_gap = found[NEW] - found[OLD], truth[NEW] - truth[OLD]
        lines.append(f"{NEW} against {OLD}: {points(gap)} points estimated, {points(true_gap)} in truth.")
    return lines
