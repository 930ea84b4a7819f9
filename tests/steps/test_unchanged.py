"""A run skips the gates, the estimates and the report only when they would come out the same."""

import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from netlift import steps
from netlift.steps import estimate
from netlift.steps.runs import alerting, freshness
from netlift.steps.runs.job import utc_now
from netlift.workspace import Workspace
from tests.logs import published, session, write_log

SUITE = """
query: select count(*) as n from sessions
expectations:
  - {description: a session, type: expect_column_values_to_be_between, kwargs: {column: n, min_value: 1}}
"""


class EstimatedError(Exception):
    pass


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("unchanged") / "home")
    earlier = f"{datetime.now(UTC) - timedelta(hours=2):%Y-%m-%dT%H:%M:%SZ}"
    write_log(workspace.inbox / "a.jsonl", session("first", "Fix it", "Wrong", started_at=earlier))
    steps.run(workspace)
    return workspace


@pytest.fixture
def workspace(original, tmp_path):
    """Each test gets it as the first run left it, in the same place."""
    kept = shutil.copytree(original.root, tmp_path / "kept")
    yield original
    shutil.rmtree(original.root)
    shutil.copytree(kept, original.root)


def report(workspace):
    return [(path, path.stat().st_mtime_ns) for path in sorted(workspace.reports.rglob("*"))]


def test_with_nothing_new_a_run_is_only_recorded(workspace):
    before = report(workspace), published(workspace, "from leaderboard order by all")
    assert [steps.run(workspace).idle for _ in range(2)] == [True, True]
    assert (report(workspace), published(workspace, "from leaderboard order by all")) == before
    assert published(workspace, "select status, inputs is not null from runs") == [("published", True)] * 3


def damage(path):
    """One byte, with the file's size and time kept."""
    status, content = path.stat(), bytearray(path.read_bytes())
    content[-1] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "settings": lambda home: home.settings.write_text("estimation: {alpha: 0.1}"),
    "suite": lambda home: write_log(home.root / "expectations/tables/own.yml", SUITE),
    "seed": lambda home: write_log(home.seeds / "model_aliases.csv", "alias,model", "atlas,boreas"),
    "model": lambda home: write_log(home.models / "own.sql", "select 1 as one"),
    "rejects": lambda home: write_log(home.inbox / "b.jsonl", "not a log"),
    "report": lambda home: (home.reports / "latest/index.html").unlink(),
    "warehouse": lambda home: damage(home.warehouse),
}


@pytest.fixture
def estimating_raises(monkeypatch):
    def stop(*_):
        raise EstimatedError

    monkeypatch.setattr(estimate, "compute_results", stop)


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_input_or_output_is_not_skipped(workspace, estimating_raises, change):
    assert steps.run(workspace).idle
    CHANGES[change](workspace)
    with pytest.raises(EstimatedError):
        steps.run(workspace)


@pytest.mark.parametrize("asked", [{"public": True}, {"window": 7}])
def test_another_request_is_not_skipped(workspace, estimating_raises, asked):
    with pytest.raises(EstimatedError):
        steps.run(workspace, **asked)


@pytest.mark.parametrize(
    ("name", "value"),
    [("version", lambda _: "99"), ("utc_now", lambda: utc_now() + timedelta(1))],
)
def test_another_library_or_day_is_not_skipped(workspace, estimating_raises, monkeypatch, name, value):
    monkeypatch.setattr(freshness, name, value)
    with pytest.raises(EstimatedError):
        steps.run(workspace)


def test_a_source_that_goes_quiet_is_published_though_nothing_is_new(workspace, monkeypatch):
    monkeypatch.setattr(alerting, "utc_now", lambda: utc_now() + timedelta(days=5))
    assert not steps.run(workspace).idle
    assert published(workspace, "select kind, status from alerts") == [("quiet_source", "open")]
