"""Applying `retention`, which cannot be undone, and so stops at what looks like a mistake."""

from dataclasses import dataclass
from datetime import date, timedelta

import duckdb
import polars as pl

from netlift.assembly.merge import open_fragments
from netlift.config import Config, load_config
from netlift.errors import GateError, UsageError
from netlift.lake import Lake, open_lake
from netlift.privacy import retention
from netlift.privacy.pseudonyms import load_pseudonyms
from netlift.steps.runs import alerting
from netlift.steps.runs.erasure import delete_draws, delete_quotations
from netlift.steps.runs.job import Job, WindowDays, days_of, utc_now
from netlift.warehouse import build
from netlift.warehouse.erasure import erase_built, erase_published
from netlift.workspace import Workspace

# A night expires about one day's share of history. Twice that is still usual, between these bounds.
_USUAL_SHARE = (0.25, 0.5)
# Among few sessions, a large share says little.
_FEW_SESSIONS = 10


@dataclass(frozen=True)
class Plan:
    """What moving the horizon to today's would delete."""

    horizon: date
    sessions: int
    total: int
    is_unusual: bool

    def __str__(self) -> str:
        return f"{self.sessions:,} of {self.total:,} sessions, those that ended before {self.horizon}"


def preview(workspace: Workspace, window: WindowDays) -> Plan | None:
    """For the sessions that have landed. Nothing is written. None without `retention`."""
    config = load_config(workspace)
    _refuse_shorter(config, days_of(window, config))
    lake = open_lake(workspace, config)
    with build.connect(workspace, ":memory:") as database:
        open_fragments(database, lake)
        return _plan(database, lake, config)


def refuse_short_retention(job: Job) -> None:
    _refuse_shorter(job.config, job.run.window_days)


def run(job: Job) -> None:
    lake = job.lake
    if not job.config.retention.days and not retention.read_horizon(lake):
        return
    with build.connect(job.workspace, ":memory:") as database:
        open_fragments(database, lake)
        plan = _plan(database, lake, job.config)
        must_ask = plan and plan.is_unusual and not job.run.request.confirm_expiry
        if plan and not must_ask:
            retention.advance_horizon(lake, plan.horizon)
        if horizon := retention.read_horizon(lake):
            _delete(job, database, retention.find_expired(database, horizon))
    if must_ask:
        message = (
            f"`retention` would delete {plan}, for good. That is an unusual share, so the run stopped "
            "and kept them. To delete them, run `netlift run --confirm-expiry` once. Otherwise raise "
            "`retention.days`."
        )
        alerting.gate_failed(job, "tables", message)
        raise GateError(message)


def _refuse_shorter(config: Config, window_days: int | None) -> None:
    # Batches and backfills land with no window of their own, and must not delete what the nights need.
    days, window_days = config.retention.days, window_days or days_of(None, config)
    if days and window_days and days < window_days:
        raise UsageError(
            f"`retention.days` is {days}, shorter than the window of {window_days} days, so it would delete "
            f"sessions that the estimates need. Raise it, or set `window: {days}`."
        )


def _plan(database: duckdb.DuckDBPyConnection, lake: Lake, config: Config) -> Plan | None:
    if not (days := config.retention.days):
        return None
    stored = retention.read_horizon(lake)
    expiry = retention.find_expired(database, max(utc_now().date() - timedelta(days), stored or date.min))
    # Old files that are read again bring back sessions whose deletion is settled.
    sessions = expiry.sessions - (retention.find_expired(database, stored).sessions if stored else 0)
    total, (least, most) = sessions + expiry.sessions_left, _USUAL_SHARE
    usual = most if sessions < _FEW_SESSIONS else min(max(2 / days, least), most)
    return Plan(expiry.horizon, sessions, total, sessions > usual * total)


def _delete(job: Job, database: duckdb.DuckDBPyConnection, expiry: retention.Expiry) -> None:
    # The lake goes last: if this is killed, the next run finds the same sessions there.
    if expiry.sessions:
        gone = pl.Series([*expiry.session_ids, *expiry.user_keys]).implode()
        delete_quotations(job.workspace)
        erase_built(job.workspace, lambda ids: ids.is_in(gone))
        erase_published(job.workspace, lambda ids: ids.is_in(gone))
    pseudonyms = load_pseudonyms(job.workspace, job.lake)
    retention.expire(database, job.lake, pseudonyms, expiry)
    # After the lake, or a kill would leave a side table that has lost its rows, which stops every run.
    noted = retention.read_expired(job.lake)
    delete_draws(
        job.workspace,
        job.config,
        lambda name: name in expiry.session_ids or pseudonyms.of("expired", name) in noted,
    )
    job.run.counts["sessions_expired"] = expiry.sessions
