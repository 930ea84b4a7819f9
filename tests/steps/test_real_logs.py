"""The whole pipeline, on public logs whose right counts are known."""

import csv
import json

import pytest

from netlift.workspace import Workspace
from tests.logs import published
from tests.processes import netlift

# Sessions and successes, as InterCode's own result files give them.
INTERCODE = {
    "gpt-4": (200, 48.5),
    "gpt-3.5": (147, 45.6),
    "text-davinci-003": (199, 38.7),
    "vicuna": (200, 24.5),
    "starchat": (198, 23.7),
    "text-bison-001": (200, 22.5),
    "chat-bison-001": (198, 19.2),
}


def run_on(folder, home, *options):
    result = netlift("run", folder, "--home", home, *options)
    assert result.returncode == 0, result.stderr
    return Workspace(home)


@pytest.fixture(scope="module")
def intercode(shared, tmp_path_factory):
    return run_on(shared / "logs/intercode-bash", tmp_path_factory.mktemp("intercode"))


def test_a_benchmark_gives_the_published_success_rates_with_paired_intervals(intercode):
    rows = published(
        intercode,
        """select level, n, round(100 * rate, 1), design, population, ci_low < net_improvement, ci_low > 0
        from leaderboard where metric = 'task_success' and scope = 'all' and component = 'model'""",
    )
    assert {row[0]: row[1:3] for row in rows} == INTERCODE
    assert {row[3:6] for row in rows} == {("paired", "benchmark", True)}
    assert {row[0] for row in rows if row[6]} == {"gpt-4", "gpt-3.5", "text-davinci-003"}


def test_every_table_and_column_has_a_comment(intercode):
    query = """select table_name, column_name from duckdb_columns()
        where not internal and coalesce(comment, '') = ''
        union all select table_name, null from duckdb_tables() where coalesce(comment, '') = ''"""
    assert published(intercode, query) == []


def test_query_prints_a_result_and_cannot_write(intercode):
    counted = netlift("query", "select count(*) as sessions from sessions", "--home", intercode.root)
    assert counted.stdout.split() == ["sessions", "--------", "1342"]
    refused = netlift("query", "drop table sessions", "--home", intercode.root)
    assert refused.returncode == 1
    assert "read-only" in refused.stderr


def test_claude_code_logs_publish_the_known_counts_and_a_report(shared, tmp_path):
    workspace = run_on(shared / "logs/claude-code", tmp_path, "--window", "all")
    with (shared / "logs/counts.tsv").open() as file:
        known = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].startswith("claude-code")]
    # This file holds the same session as full-session.jsonl, record for record.
    known = [row for row in known if not row["file"].endswith("full-session-three.jsonl")]
    (totals,) = published(
        workspace, "select sum(tool_calls), sum(shell_calls), sum(human_turns) from sessions"
    )
    assert totals[:2] == tuple(sum(int(row[name]) for row in known) for name in ("tool_calls", "shell_calls"))
    # The reference leaves out the eight messages that were typed inside a tool refusal.
    assert totals[2] == sum(int(row["human_turns"]) for row in known) + 8
    latest = workspace.reports / "latest"
    assert {"index.html", "leaderboard.csv", "leaderboard.json", "summary.md"} <= {
        p.name for p in latest.iterdir()
    }
    assert json.loads((latest / "leaderboard.json").read_text())
