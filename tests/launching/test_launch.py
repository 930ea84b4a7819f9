"""`netlift launch`, with a stand-in for the agents."""

import csv
import json
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from netlift import steps
from netlift.cli import app
from netlift.errors import UsageError
from netlift.launching.commands import with_model
from netlift.steps.forget import forget
from tests.landing.agent_logs import assembled
from tests.landing.lakes import configure
from tests.logs import perform, published


@pytest.fixture
def launch(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "logs"))
    for name in ("claude", "codex"):
        (tmp_path / name).write_text(
            f"#!{sys.executable} -S\n{Path(__file__).with_name('stand_in.py').read_text()}"
        )
        (tmp_path / name).chmod(0o755)

    def run(agent, *arguments, arms="atlas,boreas"):
        options = ["--arms", arms, "--home", str(workspace.root)]
        return CliRunner().invoke(app, ["launch", *options, "--", str(tmp_path / agent), *arguments])

    return run


def draws(workspace):
    with workspace.launches.open() as file:
        return list(csv.DictReader(file))


def test_a_forgotten_session_leaves_the_table_of_launches(workspace, launch, tmp_path):
    assert {launch("claude", "Fix the test").exit_code for _ in range(2)} == {0}
    perform(workspace, ["land"], tmp_path / "logs")
    left = draws(workspace)
    while left:
        forget(workspace, [], [left.pop()["session_id"]])
        perform(workspace, ["land"], tmp_path / "logs")
        assert draws(workspace) == left


@pytest.mark.long
def test_the_next_run_joins_each_draw_to_its_session_and_says_randomized(workspace, launch, tmp_path):
    assert {launch(agent, "Fix the test").exit_code for agent in ("claude", "codex") * 50} == {0}
    steps.run(workspace, [tmp_path / "logs"])
    joined = "select session_id, first_model, propensity from sessions join assignments using (session_id)"
    assert set(published(workspace, joined)) == {
        (row["session_id"], row["arm"], 0.5) for row in draws(workspace)
    }
    designs = "select distinct design from leaderboard where component = 'model'"
    assert published(workspace, designs) == [("randomized",)]
    planned = CliRunner().invoke(app, ["plan", "--metric", "praise", "--home", str(workspace.root)])
    assert "never varied" in str(planned.exception)


def test_only_the_launched_session_gets_the_draw_and_keeps_it(workspace, launch, tmp_path):
    configure(workspace, sources=[{"path": str(tmp_path / "logs"), "namespace": "team"}])
    launch("codex", "crowded", arms="atlas=3, boreas=1")
    launch("claude", "Fix the test", arms="atlas=3, boreas=1")
    expected = {f"team/{row['session_id']}": row["arm"] for row in draws(workspace)}
    assert not {"team/elsewhere", "team/by-hand", "team/helper"} & expected.keys()
    for _ in range(2):
        perform(workspace, ["land"])
        found = {
            name: json.loads(text)[0] for name, text in assembled(workspace, "assignments").items() if text
        }
        assert {name: each["arm"] for name, each in found.items()} == expected
        assert [each["split"] for each in found.values()] == [{"atlas": 0.75, "boreas": 0.25}] * 2
        workspace.launches.unlink(missing_ok=True)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_draw_counts_though_no_session_began_and_the_exit_code_is_the_agent_s(workspace, launch, agent):
    assert launch(agent, "quit").exit_code == 7
    assert len(draws(workspace)) == 1


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("claude -p hi", "claude --model m --session-id s -p hi"),
        ("npx -y @anthropic-ai/claude-code", "npx -y @anthropic-ai/claude-code --model m --session-id s"),
        ("codex exec --json hi", "codex exec --model m --json hi"),
        ("agent --use={model} --id {session_id}", "agent --use=m --id s"),
    ],
)
def test_the_flags_go_where_the_agent_takes_them(command, expected):
    assert with_model(command.split(), "m", "s").arguments == expected.split()


@pytest.mark.parametrize(
    ("command", "arms"),
    [
        ("claude --model=opus", "a,b"),
        ("claude --continue", "a,b"),
        ("codex -c model=x", "a,b"),
        ("codex exec resume", "a,b"),
        ("vim", "a,b"),
        ("missing/claude", "a,b"),
        *(("claude hi", arms) for arms in ("a", "a,a", "a=1,b=0", "a=x,b=1", "a=90,b", "")),
    ],
)
def test_a_launch_that_would_be_no_fair_draw_is_refused_and_not_recorded(workspace, launch, command, arms):
    assert isinstance(launch(*command.split(), arms=arms).exception, UsageError)
    assert not workspace.launches.exists()
