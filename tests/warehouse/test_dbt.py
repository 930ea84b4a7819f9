"""The dbt project, run on a small `landed` schema."""

import subprocess
import sys

import duckdb
import pytest
import yaml

from netlift.assembly.commands import describe_commands
from netlift.errors import NetliftError
from netlift.warehouse import dbt_process
from netlift.warehouse.dbt import run_dbt, transform
from netlift.workspace import Workspace, bundled

PROJECT = bundled("dbt_project")
MARTS = sorted(path.stem for path in PROJECT.glob("models/marts/*.sql"))


def said(turn, *labels):
    return {"kind": "message", "author": "human", "turn": turn, "text_bytes": 30, "labels": labels}


def ran(turn, exit_code):
    return {"kind": "call", "turn": turn, "is_shell": True, "command": "./check", "exit_code": exit_code}


def session(*events, **declared):
    shown = {"shows_feedback": True, "shows_calls": True, "pre_extracted": False}
    assigned = '[{"arm": "a", "split": {"a": 1, "b": 3}}]'
    return {"assignments": assigned, **shown, **declared}, events


FIRST = {
    "kept": session(said(1), ran(1, 0), said(2, "praise", "confirmation"), success=True),
    "grown": session(said(1), ran(1, 1), said(2, "correction")),
    "emptied": session(said(1), ran(1, 1)),
    "erased": session(said(1), ran(1, 1), said(2, "complaint")),
}
CHANGED = {
    "grown": session(said(1), ran(1, 1), said(2, "correction"), ran(2, 0), said(3, "confirmation")),
    "emptied": session(assignments=None),
    "polled": session(
        said(1),
        ran(1, 1),
        *[ran(1, 1) | {"is_poll": True}] * 2,
        ran(1, None) | {"status": "timeout"},
        ran(1, None),
    ),
    "new": session(said(1), ran(1, 2), said(2, "complaint"), shows_feedback=False),
}


def insert(connection, table, row):
    columns, places = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
    connection.execute(f"insert into landed.{table} ({columns}) values ({places})", list(row.values()))


def land(workspace, sessions, gone=()):
    workspace.create()
    (source,) = yaml.safe_load((PROJECT / "models/sources/landed.yml").read_bytes())["sources"]
    with duckdb.connect(workspace.build_database) as connection:
        connection.execute("create schema if not exists landed")
        for table in source["tables"]:
            columns = ", ".join(f'"{column["name"]}" {column["data_type"]}' for column in table["columns"])
            connection.execute(f"create or replace table landed.{table['name']} ({columns})")
        for session_id in [*sessions, *gone]:
            insert(connection, "changed_sessions", {"session_id": session_id})
        for session_id, (declared, events) in sessions.items():
            insert(connection, "sessions", {"session_id": session_id, **declared})
            for seq, event in enumerate(events, start=1):
                place = {"session_id": session_id, "seq": seq}
                facts = {name: value for name, value in event.items() if name != "labels"}
                insert(connection, "events", {**place, "thread": "main", **facts})
                if labels := [{"label": x, "confidence": 0.9, "rule": None} for x in event.get("labels", ())]:
                    insert(
                        connection, "labels", {**place, "classifier": "c", "covered": True, "labels": labels}
                    )
        describe_commands(connection)


def query(workspace, sql):
    with duckdb.connect(workspace.build_database, read_only=True) as connection:
        return connection.execute(sql).fetchall()


def marts(workspace):
    return {mart: query(workspace, f"from {mart} order by all") for mart in MARTS}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("full") / "Ann's work space")
    land(workspace, {"kept": FIRST["kept"], **CHANGED})
    transform(workspace)
    return workspace


def test_the_dbt_unit_tests_and_data_tests_pass(full):
    files = [yaml.safe_load(path.read_bytes()) for path in PROJECT.glob("models/**/*.yml")]
    written = [test["name"] for file in files for test in file.get("unit_tests", ())]
    assert written
    assert set(run_dbt(full, ["test"])) >= {*written, "unique_sessions_session_id", "unique_signals_key"}


def test_metrics_follow_from_the_events(full):
    values = query(full, "select metric, value from session_metrics where session_id = 'grown'")
    expected = {
        "task_success": None,
        "confirmation": 1,
        "praise_vs_complaint": 0.5,
        "correction": 1,
        "shell_reliability": 1 / 2,
        "net_effect": 1 - 1 - 1,
    }
    assert expected.items() <= dict(values).items()


def test_a_polled_command_fails_once_and_one_without_a_result_is_unknown(full):
    outcomes = "select outcome from tool_calls where session_id = 'polled' and is_shell order by position"
    assert query(full, outcomes) == [("failed",), ("timeout",), ("unknown",)]
    assert query(full, "select shell_bad from turns where session_id = 'polled'") == [(2,)]


def test_every_metric_in_the_dictionary_has_an_expression(full):
    definitions = (PROJECT / "models/intermediate/int_metrics.sql").read_text()
    listed = [metric for (metric,) in query(full, "select metric from metrics")]
    assert definitions.count("{{ measure(") == len(listed)
    assert all(f"}}}} as {metric}" in definitions for metric in listed)


def test_every_published_column_is_described():
    for path in [*PROJECT.glob("models/marts/*.yml"), PROJECT / "seeds/seeds.yml"]:
        file = yaml.safe_load(path.read_bytes())
        for table in file.get("models") or file["seeds"]:
            assert table["description"]
            assert all(
                set(column) - {"constraints", "data_tests"} == {"name", "data_type", "description"}
                for column in table["columns"]
            )


def test_incremental_builds_equal_a_full_one_even_after_a_failure(full, tmp_path, monkeypatch, capfd):
    workspace = Workspace(tmp_path)
    monkeypatch.setenv("DBT_FULL_REFRESH", "true")
    dbt_process.stop()
    installed = set(PROJECT.rglob("*"))
    land(workspace, FIRST)
    transform(workspace)

    # Some marts are brought up to date, and then the build stops.
    land(workspace, CHANGED, gone=["erased"])
    with duckdb.connect(workspace.build_database) as connection:
        connection.execute("alter table landed.labels drop column classifier")
    with pytest.raises(NetliftError, match=r"^dbt failed at int_user_signals: [^\n]*classifier"):
        transform(workspace)

    land(workspace, CHANGED, gone=["erased"])
    transform(workspace)
    assert marts(workspace) == marts(full)
    # These two hold findings, which tests/warehouse/test_costs_and_format_changes.py brings about.
    assert {mart for mart, rows in marts(full).items() if not rows} == {"format_changes", "partial_costs"}
    assert capfd.readouterr().out == ""
    assert set(PROJECT.rglob("*")) == installed


def test_the_database_is_released_and_the_digest_needs_no_dbt(full):
    script = """
import sys, duckdb
from netlift.warehouse.dbt import rules_digest
from netlift.workspace import Workspace
workspace = Workspace.locate(sys.argv[1])
rules_digest(workspace)
duckdb.connect(workspace.build_database).close()
print("dbt" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script, full.root], capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr
