"""A run, a batch or a backfill skips work only when it would come out the same."""

import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from netlift import steps
from netlift.labeling.feedback.weights import SHIPPED
from netlift.steps import estimate, label, land, publish
from netlift.steps.backfill import backfill
from netlift.steps.runs import alerting, definitions, freshness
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
    "renamed": lambda home: (home.reports / "latest/index.html").rename(home.reports / "latest/index.htm"),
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


RULES = {name: CHANGES[name] for name in ("settings", "suite", "model")} | {
    "classifier": lambda home: shutil.copyfile(SHIPPED, home.root / "classifier.npz")
}


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("change", RULES)
def test_a_batch_takes_up_a_changed_rule(workspace, monkeypatch, change):
    assert steps.intraday(workspace).idle
    RULES[change](workspace)
    monkeypatch.setattr(label, "_label", interrupt)
    with pytest.raises(KeyboardInterrupt):
        steps.intraday(workspace)


def test_settings_that_are_saved_during_a_batch_are_used_by_the_next(workspace, monkeypatch):
    workspace.settings.write_text("window: 80")
    with monkeypatch.context() as patch:
        patch.setattr(land, "require_whole", lambda _: workspace.settings.write_text("window: 70"))
        steps.intraday(workspace)
    assert [steps.intraday(workspace).idle for _ in range(2)] == [False, True]


def test_an_alert_of_a_killed_batch_is_published_by_the_next(workspace, monkeypatch):
    monkeypatch.setattr(alerting, "utc_now", lambda: utc_now() + timedelta(days=5))
    with monkeypatch.context() as patch:
        patch.setattr(publish, "record_run", interrupt)
        with pytest.raises(KeyboardInterrupt):
            steps.intraday(workspace)
    steps.intraday(workspace)
    assert published(workspace, "select kind, status from alerts") == [("quiet_source", "open")]


def test_an_own_model_is_built_again_the_next_day(workspace, monkeypatch):
    write_log(workspace.models / "clock.sql", "select now()::varchar as built_at")
    steps.intraday(workspace)
    before = published(workspace, "from clock")
    for module in (freshness, definitions):
        monkeypatch.setattr(module, "utc_now", lambda: utc_now() + timedelta(1))
    steps.intraday(workspace)
    assert published(workspace, "from clock") != before


def test_a_resumed_backfill_keeps_a_date_only_if_its_inputs_and_report_are_the_same(workspace, monkeypatch):
    [(day,)] = published(workspace, "select session_date from sessions")
    settings = (
        "side_tables: [{path: csat.csv, kind: metrics}]\nmetrics: {csat: {better: higher, range: [1, 5]}}"
    )
    monkeypatch.setattr(publish, "_replace_warehouse", interrupt)

    def is_computed():
        begun = []
        with pytest.raises(KeyboardInterrupt):
            backfill(workspace, day, day, progress=lambda step, *_: begun.append(step))
        return "estimate" in begun

    workspace.settings.write_text(settings)
    write_log(workspace.root / "csat.csv", "session_id,csat", "first,1")
    assert [is_computed(), is_computed()] == [True, False]
    write_log(workspace.root / "csat.csv", "session_id,csat", "first,5")
    assert is_computed()
    workspace.settings.write_text(settings + "\nreport: {public: true}")
    assert is_computed()
    (workspace.reports / str(day) / "index.html").unlink()
    assert is_computed()
