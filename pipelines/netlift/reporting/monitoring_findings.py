"""What monitoring adds to a report: verdicts, open alerts and provisional data."""

import duckdb

from netlift.reporting.formatting import Finding
from netlift.reporting.leaderboard import Report
from netlift.sql import load_sql


def read_monitoring_findings(database: duckdb.DuckDBPyConnection, report: Report) -> list[Finding]:
    return [*_verdicts(database, report), *_alerts(database, report), *_provisional(database)]


def _verdicts(database: duckdb.DuckDBPyConnection, report: Report) -> list[Finding]:
    may_show = report.disclosure.enough("smaller_arm", "smaller_arm")
    rows = database.execute(load_sql(__package__, "verdicts", may_show=may_show)).fetchall()
    findings = []
    for verdict, candidate, baseline, reason, enough in rows:
        shown = enough and not {candidate, baseline} & set(report.disclosure.hidden_levels)
        text = reason if shown else "Its figures are withheld."
        text = text if baseline in text else f"Against {baseline}. {text}"
        topic = f"Invalid trial of {candidate}" if verdict == "invalid" else f"{verdict.title()} {candidate}"
        urgent = verdict in ("stop", "invalid")
        findings.append(Finding(report.disclosure.mask(topic), report.disclosure.mask(text), urgent))
    return findings


def _alerts(database: duckdb.DuckDBPyConnection, report: Report) -> list[Finding]:
    rows = database.execute(
        "select kind, subject, message, provisional from alerts where status = 'open' order by alert_id desc"
    ).fetchall()
    findings = []
    for kind, subject, message, provisional in rows[:5]:
        # A gate's message can quote rows and paths.
        if kind == "gate_failed":
            message = f"The quality gate on the {subject} failed. See `netlift status`."
        elif report.disclosure.public:
            message = report.disclosure.mask(
                f"{subject} has regressed." if kind == "regression" else "A source has gone quiet."
            )
        findings.append(Finding("Provisional alert" if provisional else "Open alert", message, urgent=True))
    if len(rows) > 5:
        findings.append(Finding("Open alerts", f"{len(rows) - 5} more are in the table alerts.", urgent=True))
    return findings or [Finding("Alerts", "None open.")]


def _provisional(database: duckdb.DuckDBPyConnection) -> list[Finding]:
    text = (
        "An intraday batch ran after these estimates. Task mixes, shell errors and counts of sessions"
        " may include sessions that are still running."
    )
    rows = database.execute("select 1 from freshness where provisional").fetchall()
    return [Finding("Provisional", text)] if rows else []
