"""A backfilled date is what it would have been on the night."""

import json
import random
from datetime import date

import pytest
from polars.testing import assert_frame_equal

from netlift import steps
from netlift.lake.results import read_results
from netlift.steps import estimate
from netlift.steps.backfill import backfill
from netlift.steps.runs.history import read_runs
from netlift.workspace import Workspace
from tests.landing.lakes import configure, lake_of
from tests.logs import published, session, write_log
from tests.processes import netlift

pytestmark = pytest.mark.long

FIRST, SECOND, THIRD = (date(2026, 6, day) for day in (1, 2, 3))
SETTINGS = {
    "estimation": {
        "permutations": 50,
        "method_comparison_sessions": 0,
        "weights": {"learn_from": "task_success"},
    },
    "side_tables": [{"path": "arms.csv"}],
    "experiments": [{"baseline": "atlas", "candidate": "boreas"}],
}
REPLIES = ("Perfect, that works, thanks", "No, that's wrong. Use UTC", "Now add a test")


def day_of(day, size):
    chance = random.Random(day.day)
    records = []
    for n in range(size):
        said = "Fix the date test. " * chance.randint(1, 9 * day.day), chance.choice(REPLIES)
        model = ("atlas", "boreas")[n % 2]
        record = session(f"{day}-{n}", *said, model=model, user_id=f"u{n}", success=chance.random() < 0.6)
        record["started_at"] = start = f"{day}T{23 if n % 10 == 0 else 9:02}:30:00Z"
        for turn in record["turns"]:
            turn["ts"] = start
        records.append(record)
    return records


def arms(workspace, *more):
    rows = [f"u{n},{('atlas', 'boreas')[n % 2]},june,2026-06-01T00:00:00Z" for n in range(130)]
    write_log(workspace.root / "arms.csv", "user_id,arm,experiment,assigned_at", *rows, *more)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A workspace that never had anything later than the first date."""
    configure(workspace := Workspace(tmp_path_factory.mktemp("night")), **SETTINGS)
    records = day_of(FIRST, 120)
    for unfinished in records[:9]:
        del unfinished["success"]
    write_log(workspace.inbox / "a.jsonl", *records)
    arms(workspace)
    steps.run(workspace)
    return workspace


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """Backfilled from all the data, and interrupted at the second date."""
    configure(workspace := Workspace(tmp_path_factory.mktemp("later")), **SETTINGS)
    records = day_of(FIRST, 120)
    for grown in records[:9]:
        grown["turns"].append({"ts": f"{SECOND}T00:00:00Z", "user_input": "Useless! You broke it again"})
    revised = session(f"{FIRST}-11", "Hi", "Wrong", "Wrong", updated_at=f"{THIRD}T08:00:00Z", model="comet")
    write_log(workspace.inbox / "a.jsonl", *records, revised, *day_of(SECOND, 140))
    arms(workspace, "u135,boreas,june,2026-06-02T00:00:00Z", "u900,comet,june,2026-06-03T00:00:00Z")
    rewind = estimate.rewind

    def interrupted(database, job):
        if job.as_of == SECOND:
            raise KeyboardInterrupt
        rewind(database, job)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(estimate, "rewind", interrupted)
        with pytest.raises(KeyboardInterrupt):
            backfill(workspace, FIRST, SECOND)
    return workspace


def test_a_date_uses_no_later_session_turn_outcome_or_assignment(night, later):
    expected, found = (read_results(lake_of(workspace), FIRST) for workspace in (night, later))
    assert expected["leaderboard"].filter(status="ok").height > 10
    assert expected["verdicts"].height == 1
    for name in expected.keys() - {"gate_checks"}:
        assert_frame_equal(found[name], expected[name], check_exact=True)


def test_a_dry_run_changes_nothing_and_the_backfill_then_resumes(later):
    def files():
        return {path: path.stat().st_mtime_ns for path in later.root.rglob("*")}

    before = files()
    shown = netlift("backfill", "--from", "2026-05-31", "--to", SECOND, "--dry-run", "--home", later.root)
    assert [line.split()[1] for line in shown.stdout.splitlines()] == ["skip:", "keep,", "compute"]
    assert files() == before

    done = []
    runs = backfill(later, FIRST, SECOND, progress=lambda *told: done.append(told))
    assert [run.as_of for run in runs] == [SECOND]
    assert [done.count((step, 0, None)) for step in ("land", "transform", "gate_tables")] == [1, 1, 1]
    assert [count for step, count, _ in done if step == "dates"] == [0, 1, 2]
    assert published(later, "select distinct as_of from leaderboard_history order by 1") == [
        (FIRST,),
        (SECOND,),
    ]
    assert list(later.build.glob("runs/*")) == []


def test_runs_say_why_a_past_figure_changed(night):
    write_log(night.inbox / "late.jsonl", session("late", success=True))
    configure(night, **SETTINGS | {"estimation": SETTINGS["estimation"] | {"permutations": 0}})
    steps.run(night)
    first, second = read_runs(lake_of(night)).rows(named=True)
    assert first["change"] is None
    assert second["change"].endswith(
        "the sessions up to the date went from 120 to 121; the settings changed."
    )
    assert json.loads(second["inputs"])["sessions"] == 121
