"""Alerts and each source's state, kept in the lake as one file that is replaced whole."""

import secrets
from datetime import datetime
from typing import Literal

import msgspec
import polars as pl

from netlift.lake import Lake
from netlift.monitoring.alerts.change_detection import Fall

Kind = Literal["regression", "quiet_source", "gate_failed"]

ALERTS_FILE = "monitoring/alerts.json"


class Alert(msgspec.Struct, kw_only=True):
    alert_id: int
    kind: Kind
    subject: str
    metric: str | None = None
    message: str
    since: datetime
    opened_at: datetime
    resolved_at: datetime | None = None
    provisional: bool = False
    fall: Fall | None = None
    # Regressions: the newest session's day when it fired, or when it was resolved.
    seen_until: float = 0
    # For each destination's digest, the last event delivered: opened or resolved.
    told: dict[str, str] = {}
    delivery: Literal["none", "pending", "delivered"] = "none"


class SourceState(msgspec.Struct):
    newest: datetime
    # When a run first saw that session.
    seen_at: datetime
    # A digest of the paths that that run was given.
    place: str
    # Whether new sessions are expected, as they are not of an archive.
    is_live: bool
    has_grown: bool = False


class AlertState(msgspec.Struct):
    """The stored alerts and sources. A kind, subject and metric has at most one open alert."""

    alerts: list[Alert] = []
    sources: dict[str, SourceState] = {}
    salt: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))

    def find(self, kind: Kind, subject: str, metric: str | None = None) -> Alert | None:
        key = kind, subject, metric, None
        return next((a for a in self.alerts if (a.kind, a.subject, a.metric, a.resolved_at) == key), None)

    def open_alerts(self, kind: Kind) -> list[Alert]:
        return [alert for alert in self.alerts if alert.kind == kind and alert.resolved_at is None]

    def fire(
        self,
        kind: Kind,
        subject: str,
        message: str,
        since: datetime,
        now: datetime,
        metric: str | None = None,
    ) -> Alert:
        if alert := self.find(kind, subject, metric):
            return alert
        alert = Alert(
            alert_id=len(self.alerts) + 1,
            kind=kind,
            subject=subject,
            metric=metric,
            message=message,
            since=since,
            opened_at=now,
        )
        self.alerts.append(alert)
        return alert


def load_alert_state(lake: Lake) -> AlertState:
    stored = lake.get(ALERTS_FILE)
    return msgspec.json.decode(stored, type=AlertState) if stored else AlertState()


def save_alert_state(lake: Lake, alert_state: AlertState) -> None:
    if (encoded := msgspec.json.encode(alert_state)) != lake.get(ALERTS_FILE):
        lake.put(ALERTS_FILE, encoded)


def as_table(alert_state: AlertState) -> pl.DataFrame:
    kept = "alert_id kind subject metric message since opened_at resolved_at provisional delivery"
    rows = [
        {name: getattr(alert, name) for name in kept.split()}
        | {
            "against": alert.fall and alert.fall.against,
            "effect": alert.fall and round(alert.fall.effect, 12),
            "status": "resolved" if alert.resolved_at else "open",
        }
        for alert in alert_state.alerts
    ]
    return pl.DataFrame(rows, infer_schema_length=None)
