"""What a reader needs to check the work: definitions, what was left out, gates and versions."""

import json
from dataclasses import dataclass

import duckdb

from netlift.labeling.classifier import LABELS
from netlift.reporting.leaderboard import IN_WINDOW, Report


@dataclass(frozen=True)
class Metric:
    name: str
    description: str
    direction: int
    is_rate: bool
    is_conditional: bool
    null_when: str | None


@dataclass(frozen=True)
class Audit:
    metrics: tuple[Metric, ...]
    # Name, description and polarity.
    signals: tuple[tuple[str, str, int], ...]
    sessions: int
    earlier_sessions: int
    unread_files: int
    unread_records: int
    # What was left out and why, with how many. Never which: paths, ids and gates' details stay behind.
    left_out: tuple[tuple[str, int], ...]
    # Stage, suite, checks passed and checks run.
    gates: tuple[tuple[str, str, int, int], ...]
    classifiers: tuple[str, ...]
    llm_failed: int
    versions: dict[str, str]
    seed: int | None

    @property
    def other_classifiers(self) -> list[str]:
        """Those that the shipped accuracy figures do not describe."""
        return [name for name in self.classifiers if not name.startswith("default-")]


_SESSIONS = f"""
select
    count(*) filter (where {IN_WINDOW} and model is not null),
    count(*) filter (where not {IN_WINDOW} and session_date <= $as_of::date),
    count(*) filter (where {IN_WINDOW} and model is null)
from sessions
"""
_CALLS = f"""
select count(*) filter (where outcome = 'environment'), count(*) filter (where outcome = 'unknown'),
    count(*) filter (where outcome in ('declined', 'cancelled'))
from tool_calls semi join (from sessions where {IN_WINDOW}) using (session_id)
where not is_poll and outcome in ('environment', 'unknown', 'declined', 'cancelled')
"""
_FILES = """
select count(*) filter (where status = 'unclaimed'), count(*) filter (where status = 'unreadable'),
    (select count(*) from rejects), sum(without_consent), sum(duplicates)
from files
"""
_REASONS = (
    "Sessions from before the window",
    "Sessions that name no model",
    "Tool calls that failed through no fault of the model (network, quota, sandbox)",
    "Tool calls whose outcome the log does not show",
    "Tool calls that were declined or cancelled",
    "Files in no known format (see the table files)",
    "Files that could not be opened (see the table files)",
    "Records that could not be read (see the table rejects)",
    "Sessions, or parts of them, without consent",
    "Copies of sessions that were already counted",
    "Sources, files, dates and sessions that the setting exclude lists",
)


def read_audit(database: duckdb.DuckDBPyConnection, report: Report) -> Audit:
    [run] = database.execute(
        "select counts, versions, excluded, seed from runs where status = 'published' and as_of = ?"
        " order by started_at desc limit 1",
        [report.as_of],
    ).fetchall() or [(None, None, None, None)]
    counts, versions, excluded = (json.loads(text or "{}") for text in run[:3])
    [(sessions, *unused)] = database.execute(_SESSIONS, report.window).fetchall()
    [calls] = database.execute(_CALLS, report.window).fetchall()
    [files] = database.execute(_FILES).fetchall()
    numbers = [*unused, *calls, *files, sum(map(len, excluded.values()))]
    metrics = database.execute(
        "select metric, description, direction, is_rate, is_conditional, null_when from metrics"
        " order by weight_coding + weight_work + weight_chat desc, is_count, is_conditional, metric"
    ).fetchall()
    signals = database.execute(
        "select signal_type, description, polarity from signal_types order by polarity desc, origin desc, 1"
    ).fetchall()
    gates = database.execute(
        "select stage, suite, count(*) filter (where passed), count(*) from gate_checks"
        " group by all order by stage desc, suite"
    ).fetchall()
    classifiers = database.execute(
        f"select distinct split_part(detector, ':', 1) from signals"
        f" semi join (from sessions where {IN_WINDOW}) using (session_id)"
        " where list_contains($labels, signal_type) and detector not in ('button', 'pre_extracted')"
        " and detector not like 'rule:%' order by 1",
        {**report.window, "labels": list(LABELS)},
    ).fetchall()
    return Audit(
        metrics=tuple(Metric(*row) for row in metrics),
        signals=tuple(signals),
        sessions=sessions,
        earlier_sessions=unused[0],
        unread_files=files[0] + files[1],
        unread_records=files[2],
        left_out=tuple((why, number) for why, number in zip(_REASONS, numbers, strict=True) if number),
        gates=tuple(gates),
        classifiers=tuple(name for (name,) in classifiers),
        llm_failed=counts.get("llm_failed", 0),
        versions=versions,
        seed=run[3],
    )
