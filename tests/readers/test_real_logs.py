"""Every shared log is read, and its counts agree with those made by a separate script."""

import csv
import re
from collections import Counter

import pytest

from netlift.records import Call
from tests.readers.reading import inspected, of_kind, read_bytes


@pytest.fixture(scope="module")
def logs(shared):
    files = (path for path in (shared / "logs").rglob("*") if path.is_file())
    return {
        str(path.relative_to(shared / "logs")): read_bytes(path.read_bytes(), path.name) for path in files
    }


def test_every_log_is_read_and_nothing_else_is_claimed(logs):
    for name, (sessions, account) in logs.items():
        assert bool(sessions) == bool(account.source_format) == name.endswith((".json", ".jsonl")), name
        assert (account.rejects, account.pending) == ([], 0), name


def test_codex_and_gemini_agree_with_the_separate_counts(logs, shared):
    with (shared / "logs/counts.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if not row["file"].startswith("claude")]
    assert len(rows) == 26
    summaries = inspected(*(shared / "logs" / row["file"] for row in rows))
    for row in rows:
        (session,), _ = logs[name := row.pop("file")]
        expected = {column: int(count) for column, count in row.items()}
        # The table misses commands that the sandbox stopped, whose exit code has this form.
        text = (shared / "logs" / name).read_text()
        expected["shell_nonzero"] += len(
            re.findall(r"Codex\(Sandbox\(Denied \{ output: \w+ \{ exit_code: [1-9]", text)
        )
        summary = summaries[session.session_id]
        assert {column: getattr(summary, column) for column in expected} == expected, name


@pytest.mark.parametrize(
    "settings",
    [{}, {"model": "gpt-4o", "fields": {"messages": "traj", "outcome": "reward", "trial": "trial"}}],
)
def test_the_message_lists_give_their_published_counts(shared, settings):
    (path,) = (shared / "logs/messages").iterdir()
    sessions, _ = read_bytes(path.read_bytes(), **settings)
    assert len({session.session_id for session in sessions}) == 200
    assert Counter(session.success for session in sessions) == {True: 84, False: 116}
    statuses = Counter(call.status for session in sessions for call in of_kind(session, Call))
    assert statuses == {"ok": 1164 - 73, "failed": 73}
    assert not any(session.shows_feedback for session in sessions)
