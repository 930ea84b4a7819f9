"""Impossible values never reach a gate, and a gate that fails says where to look."""

import pytest
import yaml

from netlift import readers, steps
from netlift.errors import GateError
from netlift.landing import file_reader
from netlift.landing.ledger import read_rejects
from netlift.records import MIN_PROPENSITY
from netlift.steps.runs.alerting import read_alerts
from tests.landing.lakes import configure, lake_of, landed_ids
from tests.logs import day_of_sessions, perform, published, session, write_log

IMPOSSIBLE = [
    {"assignment": {"arm": "atlas", "propensity": 1e-320}},
    {"assignment": {"arm": "atlas", "propensity": 1e-200}},
    {"assignment": {"arm": "atlas", "split": {"atlas": 1e-300, "boreas": 1}}},
    {"features": {"size": 1e308}},
]


def test_an_impossible_value_rejects_its_record_alone(workspace):
    records = [session(f"bad-{n}", **fields) for n, fields in enumerate(IMPOSSIBLE)]
    forced = session("forced", assignment={"arm": "atlas", "split": {"atlas": 0, "boreas": 1}})
    perform(workspace, ["land"], write_log(workspace.inbox / "a.jsonl", *records, forced))
    assert landed_ids(workspace) == ["forced"]
    assert read_rejects(lake_of(workspace))["line"].to_list() == [1, 2, 3, 4]


@pytest.mark.long
def test_rejects_block_until_they_are_excluded_and_a_warning_or_an_extreme_value_never_does(
    workspace, caplog
):
    configure(workspace, estimation={"permutations": 200})
    records = day_of_sessions("2026-06-01")
    for n, record in enumerate(records):
        record |= {"assignment": {"arm": record["model"], "propensity": 0.5}, "features": {"size": n}}
    records[0] |= {"cost_usd": 1e12, "features": {"size": 1e100}}
    records[0]["assignment"]["propensity"] = MIN_PROPENSITY
    write_log(workspace.inbox / "a.jsonl", *records)
    write_log(workspace.inbox / "broken.jsonl", *(session(f"bad-{n}", cost_usd="much") for n in range(2000)))
    for name in ("first", "second"):
        with pytest.raises(GateError, match=r"such as files \S+broken.jsonl.*`exclude`"):
            steps.run(workspace)
        write_log(workspace.inbox / f"{name}.jsonl", session(name))
    assert "broken" not in read_alerts(lake_of(workspace))["message"].item()

    configure(workspace, estimation={"permutations": 200}, exclude={"files": ["broken.jsonl"]})
    check = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "cost_usd", "max_value": 50}}
    suite = {"severity": "warning", "query": "from sessions", "expectations": [check]}
    write_log(workspace.root / "expectations/tables/costs.yml", yaml.safe_dump(suite))
    steps.run(workspace)
    assert "such as sessions 2026-06-01-atlas-0" in caplog.text
    assert published(workspace, "select suite, severity from gate_checks where not passed") == [
        ("costs", "warning")
    ]


@pytest.mark.long
def test_a_huge_session_an_error_sent_twice_and_values_stored_before_the_checks_are_published(
    workspace, monkeypatch
):
    def calls(name, count, code, **fields):
        action = {"type": "shell", "command": "make", "result": {"return_code": code, "output": "out"}}
        return session(name, turns=[{"user_input": "Build it", "agent_actions": [action] * count}], **fields)

    records = day_of_sessions("2026-06-01")
    for n, record in enumerate(records):
        record |= {"assignment": {"arm": record["model"], "propensity": 0.5}, "features": {"size": n}}
    records += [session(f"bad-{n}", success=True, **fields) for n, fields in enumerate(IMPOSSIBLE)]
    write_log(workspace.inbox / "a.jsonl", *records)
    configure(workspace, estimation={"permutations": 200})
    with monkeypatch.context() as patch:
        patch.setattr(file_reader, "find_impossible_value", lambda _: None)
        patch.setattr(readers, "VERSION", -1)
        perform(workspace, ["land"])
    twice = calls("twice", 1, 2, signals=[{"type": "shell_error", "turn": 1}])
    write_log(workspace.inbox / "b.jsonl", calls("huge", 50_000, 0), twice)
    steps.run(workspace)
    assert published(workspace, "select count(*) from sessions where session_id like 'bad%'") == [(4,)]
    assert published(workspace, "select count(*) from tool_calls where session_id = 'huge'") == [(50_000,)]
    assert published(workspace, "select session_id from signals where signal_type = 'shell_error'") == [
        ("twice",)
    ]
