"""Opening and resolving alerts for sources that have gone quiet."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from netlift.monitoring.alerts.state import AlertState, SourceState

# Logs that were older than this when netlift first saw them are an archive, until they grow.
_ARCHIVE_AGE = timedelta(days=14)
_LOOKBACK = timedelta(days=28)
# A source may be silent for this multiple of its second-longest recent pause. Weekends then raise no alert,
# and a single outage does not raise the limit.
_PAUSE_MULTIPLE = 1.5


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """The circumstances of the run that checks the sources."""

    now: datetime
    # The end of the date that the run was told to count up to, if it was told one.
    expected_until: datetime | None = None
    # A digest of the paths that the run was given.
    place: str = ""
    # It found no file there, or only empty ones.
    emptied: bool = False


def check_sources(
    alert_state: AlertState, activity: pl.DataFrame, quiet_hours: float, context: RunContext
) -> None:
    """`activity` has a `source` and a time `at` for each session seen."""
    groups = activity.drop_nulls().sort("source", "at").partition_by("source", as_dict=True)
    for (name,), group in groups.items():
        times, newest = group["at"], group["at"][-1]
        if (state := alert_state.sources.get(name)) is None:
            alert_state.sources[name] = SourceState(
                newest, context.now, context.place, is_live=context.now - newest < _ARCHIVE_AGE
            )
            until = context.expected_until
        elif newest > state.newest:
            is_live = context.now - newest < _ARCHIVE_AGE
            alert_state.sources[name] = SourceState(
                newest, context.now, context.place, is_live, has_grown=True
            )
            if alert := alert_state.find("quiet_source", name):
                alert.resolved_at = context.now
            until = context.expected_until
        else:
            stalled = state.has_grown and context.now - state.seen_at > timedelta(hours=quiet_hours)
            state.is_live |= (context.emptied and context.place == state.place) or stalled
            until = context.expected_until or (context.now if state.is_live else None)
        pauses = times.filter(times >= newest - _LOOKBACK).diff().dt.total_seconds().fill_null(0).to_list()
        allowed = timedelta(seconds=max(3600 * quiet_hours, _PAUSE_MULTIPLE * sorted([0, *pauses])[-2]))
        if until and until - newest > allowed:
            message = (
                f"The source '{name}' has gone quiet: its last session was on {newest:%Y-%m-%d %H:%M} UTC. "
                "Check that its logs still arrive."
            )
            alert_state.fire("quiet_source", name, message, newest, context.now)
    for alert in alert_state.open_alerts("quiet_source"):
        if (alert.subject,) not in groups:
            alert.resolved_at = context.now
