"""Lakes of earlier releases keep working, and those of later ones are refused."""

import tarfile

import pytest
from typer.testing import CliRunner

from netlift import steps
from netlift.cli import app
from netlift.errors import NetliftError
from netlift.privacy.pseudonyms import KEY_VARIABLE
from netlift.workspace import FORMAT_VERSION
from tests.lake.store_format import ARCHIVES, GONE, KEY, SETTINGS
from tests.landing.lakes import configure
from tests.logs import published, write_log

REQUIRED = {
    "backfill": ["--from", "2026-06-01", "--to", "2026-06-01"],
    "compare": ["--baseline", "a", "--candidate", "b"],
    "dbt": ["build"],
    "explain": ["s1"],
    "forget": ["--user", "ada"],
    "inspect": [__file__],
    "label": [__file__],
    "launch": ["--arms", "a,b", "no-such-agent"],
    "query": ["select 1"],
    "watch": ["--once"],
    "why": ["--baseline", "a", "--candidate", "b"],
}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_lake_gives_its_sessions_and_history_and_keeps_its_erasures(workspace, version, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    configure(workspace, **SETTINGS)
    with tarfile.open(ARCHIVES / f"{version}.tar.xz") as archive:
        archive.extractall(workspace.root, filter="data")
    write_log(workspace.inbox / "again.jsonl", *GONE)
    steps.run(workspace, window="all")
    measured = """
        select session_id, list(value order by metric) from session_metrics
        where metric in ('shell_reliability', 'task_success') group by 1 order by 1
    """
    assert published(workspace, measured) == [("textless", [0, 1]), ("worded", [0, 0])]
    complained = "select session_id from signals where signal_type = 'complaint' order by 1"
    assert published(workspace, complained) == [("textless",), ("worded",)]
    history = (
        "select window_days, n, rate from leaderboard_history where metric = 'task_success' and scope = 'all'"
    )
    assert set(published(workspace, history)) == {(90, 2, 0.5), (None, 2, 0.5)}
    versions = "select distinct overall_version from leaderboard_history where window_days = 90"
    assert published(workspace, versions) == [(min(version, 2),)]
    assert published(workspace, "select status from runs") == [("published",)] * 2


@pytest.mark.parametrize("command", [each.callback.__name__ for each in app.registered_commands])
def test_every_command_refuses_a_newer_format_and_writes_nothing(workspace, command):
    stamp = write_log(workspace.lake / "format.json", {"version": FORMAT_VERSION + 1})
    result = CliRunner().invoke(app, [command, "--home", str(workspace.root), *REQUIRED.get(command, ())])
    assert isinstance(result.exception, NetliftError), result.output
    assert f"format version {FORMAT_VERSION + 1}" in str(result.exception)
    assert set(workspace.root.rglob("*")) == {workspace.lake, stamp}
