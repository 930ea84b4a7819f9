"""When alerts are checked, stored and sent."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, time, timedelta

import duckdb
import polars as pl

from netlift.errors import UsageError
from netlift.inference.threads import serial_blas
from netlift.lake import Lake
from netlift.lake.results import newest_date
from netlift.lake.tables import FRAGMENTS
from netlift.monitoring.alerts.change_detection import PAST_DAYS, RECENT_DAYS
from netlift.monitoring.alerts.delivery import deliver, destinations
from netlift.monitoring.alerts.quiet_sources import RunContext, check_sources
from netlift.monitoring.alerts.regressions import check_regressions
from netlift.monitoring.alerts.state import AlertState, as_table, load_alert_state, save_alert_state
from netlift.monitoring.names import resolve_levels, resolve_name
from netlift.steps.runs.job import Job, utc_now
from netlift.warehouse.analysis import read_metrics
from netlift.warehouse.experiments import read_aliases, read_recent

log = logging.getLogger(__name__)

_ACTIVITY = pl.Schema({name: FRAGMENTS[name] for name in ("source", "started_at", "last_event_at")})


def read_alerts(lake: Lake) -> pl.DataFrame:
    return as_table(load_alert_state(lake))


def is_blocked(job: Job) -> bool:
    return load_alert_state(job.lake).find("gate_failed", "tables") is not None


def check(job: Job, database: duckdb.DuckDBPyConnection | None) -> bool:
    """Checks the sources, and the metrics if there are tables. Returns whether any alert changed."""
    before, activity = read_alerts(job.lake), _activity(job)
    with _stored_alerts(job) as alert_state:
        if _is_current(job, activity):
            _check_sources(job, alert_state, activity)
            if database:
                _check_metrics(job, alert_state, database)
    return not read_alerts(job.lake).equals(before)


def window_empty(job: Job) -> None:
    """In a workspace that has been in use, an empty window means silence and not a mistyped date."""
    if load_alert_state(job.lake).sources:
        check(job, None)


def gate_failed(job: Job, stage: str, message: str) -> None:
    activity = _activity(job)
    is_current = _is_current(job, activity)
    with _stored_alerts(job) as alert_state:
        # The tables hold all history, so their failure blocks tonight's run too, whatever this run's date.
        if stage == "tables" or is_current:
            alert_state.fire("gate_failed", stage, message, utc_now(), utc_now())
        if is_current:
            _check_sources(job, alert_state, activity)


def gate_passed(job: Job, stage: str) -> None:
    if load_alert_state(job.lake).find("gate_failed", stage) and (
        stage == "tables" or _is_current(job, _activity(job))
    ):
        with _stored_alerts(job) as alert_state:
            for alert in alert_state.open_alerts("gate_failed"):
                if alert.subject == stage:
                    alert.resolved_at = utc_now()


@contextmanager
def _stored_alerts(job: Job) -> Iterator[AlertState]:
    alert_state = load_alert_state(job.lake)
    known = len(alert_state.alerts)
    yield alert_state
    for alert in alert_state.alerts[known:]:
        alert.provisional = job.run.request.provisional
        # A failed gate is shown as the run's error.
        if alert.kind != "gate_failed":
            log.warning("Alert: %s", alert.message)
    deliver(alert_state, destinations(job.config.alerts), lambda: save_alert_state(job.lake, alert_state))
    save_alert_state(job.lake, alert_state)


def _activity(job: Job) -> pl.DataFrame:
    fragments = job.lake.read(job.lake.parts("fragments"), _ACTIVITY)
    return fragments.select("source", at=pl.max_horizontal("started_at", "last_event_at")).drop_nulls()


def _is_current(job: Job, activity: pl.DataFrame) -> bool:
    """Whether the run is about the present. A nightly run is dated the day before its newest sessions."""
    if not job.run.request.dated:
        return True
    if job.run.request.backfill_to or job.as_of < (newest_date(job.lake) or job.as_of):
        return False
    return not (activity["at"].dt.date() > job.as_of + timedelta(1)).any()


def _check_sources(job: Job, alert_state: AlertState, activity: pl.DataFrame) -> None:
    if job.config.sources and not job.run.request.paths:
        # Taking a source out of the settings retires it.
        activity = activity.filter(pl.col("source").is_in([source.name for source in job.config.sources]))
    activity = activity.filter(~pl.col("source").is_in(list(job.config.exclude.sources)))
    now, counts = utc_now(), job.run.counts
    context = RunContext(
        now=now,
        place=hashlib.sha256(ascii((alert_state.salt, job.run.request.paths)).encode()).hexdigest(),
        expected_until=min(now, datetime.combine(job.as_of + timedelta(1), time()))
        if job.run.request.dated
        else None,
        emptied=counts.get("files_unchanged") == 0 and counts.get("records") == 0,
    )
    check_sources(alert_state, activity, job.config.alerts.quiet_hours, context)


def _check_metrics(job: Job, alert_state: AlertState, database: duckdb.DuckDBPyConnection) -> None:
    settings = job.config.alerts
    known = {metric.name: metric for metric in read_metrics(database)}
    try:
        metrics = [
            known[name] for name in dict.fromkeys(resolve_name(n, known, "metric") for n in settings.metrics)
        ]
    except UsageError as error:
        raise UsageError(f"{job.workspace.settings}: alerts.metrics: {error}") from error
    sessions = read_recent(database, metrics, RECENT_DAYS + PAST_DAYS)
    baselines = {}
    for declared in job.config.experiments:
        # Its verdict says what is wrong with an experiment's names.
        with suppress(UsageError):
            if (plan := resolve_levels(database, declared)).component == "model":
                baselines[plan.candidate] = plan.baseline
    if settings.baseline:
        models = set(sessions["model"])
        try:
            given = read_aliases(database).get(settings.baseline.lower(), settings.baseline)
            baselines = dict.fromkeys(models, resolve_name(given, models, "recent model"))
        except UsageError as error:
            log.warning("alerts.baseline is not used. %s", error)
    with serial_blas():
        check_regressions(alert_state, sessions, metrics, settings, baselines, utc_now())
