"""The whole pipeline, from raw simulated logs to the leaderboard, against the known truth."""

import json
import re
from dataclasses import replace

import duckdb
import pytest
from typer import Typer
from typer.testing import CliRunner

from netlift import simulation, steps
from netlift.cli.demo import demo
from netlift.errors import UsageError
from netlift.simulation import DEMO, sessions, truth, write_logs
from netlift.workspace import Workspace

DERIVED = replace(DEMO, sessions=6_000, users=1_500, days=7, calls_per_turn=0.3, output_lines=0)
WORLDS = {"derived": DERIVED, "declared": replace(DERIVED, declares_complexity=True)}
# About 20 estimates are compared with the truth, and a right one strays this far once in 2,000 times.
ERRORS = 3.5


def run_demo(*arguments, world=DERIVED):
    app = Typer()
    app.command()(demo)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simulation, "DEMO", world)
        return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


def query(workspace, sql, *parameters):
    with duckdb.connect(workspace.warehouse, read_only=True) as database:
        return database.sql(sql, params=parameters).pl()


def board(workspace, metric):
    sql = "from leaderboard where scope = 'all' and metric = ? and component = 'model' order by rank"
    return query(workspace, sql, metric)


@pytest.fixture(scope="module")
def demonstrated(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("derived"))
    return workspace, run_demo("--home", workspace.root)


@pytest.fixture(scope="module", params=["derived", pytest.param("declared", marks=pytest.mark.long)])
def finished(request, tmp_path_factory):
    world = WORLDS[request.param]
    if world is DERIVED:
        return world, request.getfixturevalue("demonstrated")[0]
    workspace = Workspace(tmp_path_factory.mktemp("declared"))
    write_logs(world, workspace.inbox, seed=1)
    steps.run(workspace)
    return world, workspace


@pytest.mark.parametrize("metric", ["task_success", "shell_reliability"])
def test_estimates_find_the_truth_when_assignment_follows_difficulty(finished, metric):
    world, workspace = finished
    rows, true = board(workspace, metric), truth(world, metric)
    assert set(rows["level"]) == set(true)
    for row in rows.iter_rows(named=True):
        assert (row["status"], row["design"]) == ("ok", "observational")
        assert row["se"] < 0.02
        assert row["net_improvement"] == pytest.approx(true[row["level"]], abs=ERRORS * row["se"])


def test_raw_rates_put_the_best_model_below_the_worst_and_overall_does_not(finished):
    _, workspace = finished
    raw = dict(board(workspace, "task_success").select("level", "rate").iter_rows())
    assert raw["borealis-max"] < raw["comet-mini"]
    # drift-lite is 3 points from the worst, which takes the whole demo to resolve.
    order = [level for level in board(workspace, "overall")["level"] if level != "drift-lite"]
    assert (order[0], order[-1]) == ("borealis-max", "comet-mini")


@pytest.mark.long
def test_the_model_that_skips_its_checks_looks_cleanest_and_ranks_where_the_truth_does(workspace):
    printed = run_demo("--home", workspace.root, world=DEMO)
    assert "Its place is 1 on shell reliability, 4 on overall, and 4 in truth." in printed


def test_bad_sessions_run_longer_and_that_does_not_shrink_the_effect(finished):
    world, workspace = finished
    sql = """
        select avg(human_turns) from sessions join session_metrics using (session_id)
        where metric = 'task_success' group by value order by value
    """
    bad, good = query(workspace, sql).to_series()
    assert bad > good + 0.5
    rows, true = board(workspace, "task_success"), truth(world)
    gap = rows["net_improvement"][0] - rows["net_improvement"][-1]
    assert gap == pytest.approx(
        max(true.values()) - min(true.values()), abs=ERRORS * rows["se"].max() * 2**0.5
    )


def test_derived_complexity_is_the_one_that_the_simulator_kept_to_itself(demonstrated):
    meant = {record["session_id"]: record["complexity"] for record in sessions(WORLDS["declared"])}
    assert dict(query(demonstrated[0], "select session_id, complexity from sessions").iter_rows()) == meant


def test_the_demo_prints_the_warehouses_figures_beside_the_truth(demonstrated):
    workspace, printed = demonstrated
    for row in board(workspace, "task_success").iter_rows(named=True):
        line = next(line for line in printed.splitlines() if line.startswith(row["level"] + "  "))
        expected = [row[key] for key in ("rate", "net_improvement", "ci_low", "ci_high")]
        shown = [float(number) / 100 for number in re.findall(r"[-+]?\d+\.\d", line)]
        assert shown == pytest.approx([*expected, truth(DERIVED)[row["level"]]], abs=0.00051)
    report = workspace.reports / "latest" / "index.html"
    assert "6,000 simulated sessions" in printed
    assert str(report) in printed
    assert "simulated" in report.read_text()


def test_the_demo_gives_the_same_answer_again_in_the_workspace_named_by_the_environment(
    demonstrated, monkeypatch
):
    workspace, printed = demonstrated
    monkeypatch.setenv("NETLIFT_HOME", str(workspace.root))
    assert run_demo() == printed


@pytest.mark.parametrize("place", ["lake", "inbox", "sources"])
def test_the_demo_refuses_a_workspace_for_real_logs_and_leaves_it_alone(tmp_path, place):
    workspace = Workspace(tmp_path / "home")
    workspace.create()
    log = (workspace.inbox if place == "inbox" else tmp_path) / "real.json"
    log.write_text(json.dumps({"session_id": "sim-card", "turns": [{"user_input": "Hello"}]}))
    if place == "lake":
        steps.perform("land", workspace, steps.begin(workspace, [log]))
    elif place == "sources":
        workspace.settings.write_text(json.dumps({"sources": [{"path": str(log)}]}))
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(UsageError, match="real logs"):
        run_demo("--home", workspace.root)
    assert sorted(tmp_path.rglob("*")) == before
