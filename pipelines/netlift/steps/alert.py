"""The alert step: looks for regressions in tables that have passed their gate, and for quiet sources."""

from netlift.monitoring.alerts.state import load_alert_state
from netlift.steps import gate_tables
from netlift.steps.runs import alerting
from netlift.steps.runs.job import Job
from netlift.warehouse.snapshot import open_snapshot


def run(job: Job) -> None:
    if job.run.idle:
        # With nothing new, a source may still have gone quiet, or a delivery be due.
        job.run.idle = not alerting.check(job, None)
        return
    gate_tables.ensure(job)
    with open_snapshot(job.workspace, {}) as database:
        alerting.check(job, database)


def summarize(job: Job) -> str:
    alerts = load_alert_state(job.lake).alerts
    return f"Open alerts: {sum(alert.resolved_at is None for alert in alerts):,}."
