"""When alerts are checked, stored and sent."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, time, timedelta

import duckdb
import polars as pl

from netlift.errors import UsageError
from netlift.lake import Lake
from netlift.lake.results import newest_date
from netlift.lake.tables import FRAGMENTS
from netlift.monitoring.alerts import Book, as_table, load_book, save_book
from netlift.monitoring.delivery import deliver, destinations
from netlift.monitoring.detector import PAST_DAYS, RECENT_DAYS
from netlift.monitoring.experiments import spell, spell_levels
from netlift.monitoring.regressions import check_regressions
from netlift.monitoring.silence import Look, check_sources
from netlift.steps.runs.job import Job, utc_now
from netlift.warehouse.analysis import read_metrics
from netlift.warehouse.experiments import read_aliases, read_recent

log = logging.getLogger(__name__)

_ACTIVITY = pl.Schema({name: FRAGMENTS[name] for name in ("source", "started_at", "last_event_at")})


def read_alerts(lake: Lake) -> pl.DataFrame:
    return as_table(load_book(lake))


def is_blocked(job: Job) -> bool:
    return load_book(job.lake).find("gate_failed", "tables") is not None


def check(job: Job, database: duckdb.DuckDBPyConnection | None) -> bool:
    """Checks the sources, and the metrics if there are tables. Returns whether any alert changed."""
    before, activity = read_alerts(job.lake), _activity(job)
    with _book(job) as book:
        if _is_current(job, activity):
            _check_sources(job, book, activity)
            if database:
                _check_metrics(job, book, database)
    return not read_alerts(job.lake).equals(before)


def window_empty(job: Job) -> None:
    """In a workspace that has been in use, an empty window means silence and not a mistyped date."""
    if load_book(job.lake).sources:
        check(job, None)


def gate_failed(job: Job, stage: str, message: str) -> None:
    activity = _activity(job)
    is_current = _is_current(job, activity)
    with _book(job) as book:
        # The tables hold all history, so their failure blocks tonight's run too, whatever this run's date.
        if stage == "tables" or is_current:
            book.fire("gate_failed", stage, message, utc_now(), utc_now())
        if is_current:
            _check_sources(job, book, activity)


def gate_passed(job: Job, stage: str) -> None:
    if load_book(job.lake).find("gate_failed", stage) and (
        stage == "tables" or _is_current(job, _activity(job))
    ):
        with _book(job) as book:
            for alert in book.open_alerts("gate_failed"):
                if alert.subject == stage:
                    alert.resolved_at = utc_now()


@contextmanager
def _book(job: Job) -> Iterator[Book]:
    book = load_book(job.lake)
    known = len(book.alerts)
    yield book
    for alert in book.alerts[known:]:
        alert.provisional = job.run.request.provisional
        # A failed gate is shown as the run's error.
        if alert.kind != "gate_failed":
            log.warning("Alert: %s", alert.message)
    deliver(book, destinations(job.config.alerts), lambda: save_book(job.lake, book))
    save_book(job.lake, book)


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


def _check_sources(job: Job, book: Book, activity: pl.DataFrame) -> None:
    if job.config.sources and not job.run.request.paths:
        # Taking a source out of the settings retires it.
        activity = activity.filter(pl.col("source").is_in([source.name for source in job.config.sources]))
    activity = activity.filter(~pl.col("source").is_in(list(job.config.exclude.sources)))
    now, counts = utc_now(), job.run.counts
    look = Look(
        now=now,
        place=hashlib.sha256(ascii((book.salt, job.run.request.paths)).encode()).hexdigest(),
        expected_until=min(now, datetime.combine(job.as_of + timedelta(1), time()))
        if job.run.request.dated
        else None,
        emptied=counts.get("files_unchanged") == 0 and counts.get("records") == 0,
    )
    check_sources(book, activity, job.config.alerts.quiet_hours, look)


def _check_metrics(job: Job, book: Book, database: duckdb.DuckDBPyConnection) -> None:
    settings = job.config.alerts
    known = {metric.name: metric for metric in read_metrics(database)}
    try:
        metrics = [known[name] for name in dict.fromkeys(spell(n, known, "metric") for n in settings.metrics)]
    except UsageError as error:
        raise UsageError(f"{job.workspace.settings}: alerts.metrics: {error}") from error
    sessions = read_recent(database, metrics, RECENT_DAYS + PAST_DAYS)
    baselines = {}
    for declared in job.config.experiments:
        # Its verdict says what is wrong with an experiment's names.
        with suppress(UsageError):
            if (plan := spell_levels(database, declared)).component == "model":
                baselines[plan.candidate] = plan.baseline
    if settings.baseline:
        models = set(sessions["model"])
        try:
            given = read_aliases(database).get(settings.baseline.lower(), settings.baseline)
            baselines = dict.fromkeys(models, spell(given, models, "recent model"))
        except UsageError as error:
            log.warning("alerts.baseline is not used. %s", error)
    check_regressions(book, sessions, metrics, settings, baselines, utc_now())
