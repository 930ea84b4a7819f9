"""What is derived again after a change, and what is not."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netlift import steps
from netlift.labeling import category, feedback
from netlift.steps.runs.job import load_run
from netlift.warehouse import build, dbt
from netlift.workspace import Workspace
from tests.landing.lakes import configure
from tests.logs import built, perform, session, write_log


class Counting:
    def __init__(self):
        self.real = feedback.load(None)
        self.version, self.seen = self.real.version, 0

    def classify(self, exchanges):
        self.seen += len(exchanges)
        return self.real.classify(exchanges)


def test_each_change_rebuilds_what_it_affects_and_no_more(workspace, monkeypatch):
    classifier = Counting()
    monkeypatch.setattr(feedback, "load", lambda workspace: classifier)
    # dbt gets whatever `landed` holds; tests/warehouse/test_dbt.py follows it from there.
    monkeypatch.setattr(dbt, "transform", lambda *_: None)
    monkeypatch.setattr(build, "_is_complete", lambda database: True)

    def work(**options):
        """Files read, sessions rebuilt, messages classified."""
        classifier.seen, run_id = 0, steps.begin(workspace, **options)
        for name in ("land", "label", "transform"):
            steps.perform(name, workspace, run_id)
        counts = load_run(workspace, run_id).counts
        return counts["files"] - counts["files_unchanged"], counts.get("sessions_rebuilt", 0), classifier.seen

    write_log(workspace.inbox / "a.jsonl", *(session(f"s{n}", "Fix it", f"Wrong {n}") for n in range(3)))
    assert work() == (1, 3, 3)
    assert work() == (0, 0, 0)
    write_log(workspace.inbox / "b.jsonl", session("s0", "Thanks", first_turn=3))
    assert work() == (1, 1, 1)
    configure(workspace, window=7, estimation={"alpha": 0.1}, alerts={"baseline": "atlas"})
    assert work() == (0, 0, 0)
    configure(workspace, idle_minutes=5)
    assert work() == (0, 3, 0)
    write_log(workspace.seeds / "model_aliases.csv", "alias,model", "atlas,atlas-1")
    assert work() == (0, 3, 0)
    monkeypatch.setattr(category, "VERSION", "next")
    assert work() == (0, 3, 0)
    classifier.version = "next"
    assert work() == (0, 3, 4)
    assert work(full_refresh=True) == (0, 3, 4)
    configure(workspace, idle_minutes=5, privacy={"patterns": ["Thanks"]})
    assert work() == (2, 3, 1)


RECORDS = [
    session("old", "Fix it", "No, that's wrong", day="2026-04-22", user_id="ada"),
    session("old", "Thanks, that works", day="2026-06-01", first_turn=3, success=True),
    session("revised", "Fix it", success=False, updated_at="2026-06-01T10:00:00Z"),
    session("revised", "Fix it now", "Useless", success=True, updated_at="2026-06-01T11:00:00Z"),
    session("fuller", "Draft the report"),
    session("fuller", "Draft the report", "Great", model="boreas"),
    session("withdrawn", "Fix it"),
    session("withdrawn", "Fix it", consent=False),
]
LANDED = ("* exclude (user_key) from landed.sessions", "* from landed.events", "* from landed.labels")


def arrive(workspace, batches):
    """What dbt has been given of each session, once each batch of (file, record) has been through."""
    latest = {}
    workspace.create()
    for batch in batches:
        for file, record in batch:
            with (workspace.inbox / f"{file}.jsonl").open("a") as log:
                log.write(json.dumps(record) + "\n")
        perform(workspace, ["land", "label"])
        for (changed,) in built(workspace, "from landed.changed_sessions"):
            query = "select {} where session_id = '{}' order by all"
            latest[changed] = [built(workspace, query.format(table, changed)) for table in LANDED]
        perform(workspace, ["transform"])
    return {name: rows for name, rows in latest.items() if any(rows)}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dbt, "transform", lambda *_: None)
        patch.setattr(build, "_is_complete", lambda database: True)
        yield arrive(Workspace(tmp_path_factory.mktemp("clean")), [[(0, record) for record in RECORDS]])


@settings(max_examples=5)
@given(st.randoms(use_true_random=True))
def test_any_order_split_or_repetition_of_files_equals_one_clean_run(clean, tmp_path_factory, chance):
    records = RECORDS + chance.choices(RECORDS, k=3)
    chance.shuffle(records)
    placed = [(chance.randrange(4), record) for record in records]
    first, second = sorted(chance.sample(range(1, len(placed)), 2))
    batches = placed[:first], placed[first:second], placed[second:]
    assert clean.keys() == {"old", "revised", "fuller"}
    assert arrive(Workspace(tmp_path_factory.mktemp("arrivals")), batches) == clean
