"""Settings for verdicts and alerts."""

from datetime import date
from typing import Annotated

from msgspec import Meta

from netlift.config.section import Section

Margin = Annotated[float, Meta(ge=0)]


class Experiment(Section, frozen=True, kw_only=True):
    baseline: str
    candidate: str
    # The `experiment` of the logged assignments. By default, the newest that has both arms.
    name: str | None = None
    # By default, the component that has both levels.
    component: str | None = None
    metric: str = "overall"
    # What the lower bound must exceed. Below zero, it accepts a small loss.
    margin: float = 0.0
    # Metrics whose loss must be shown to be small: names, or each name with its own margin.
    guardrails: tuple[str, ...] | dict[str, Margin] = ("task_success", "shell_reliability")
    guardrail_margin: Margin = 0.02
    # Metrics that stop the candidate when clearly worse, and otherwise hold nothing up.
    tripwires: tuple[str, ...] = ("complaint", "abandonment", "model_switch")
    start: date | None = None
    # By default 1 for sessions and 72 for users.
    follow_up_hours: Annotated[float, Meta(ge=0, le=24 * 365)] | None = None
    alpha: Annotated[float, Meta(gt=0, lt=0.5)] = 0.05


class Alerts(Section, frozen=True, kw_only=True):
    """With no settings, alerts are stored and sent nowhere."""

    # Apprise URLs, beside those in NETLIFT_ALERT_URLS.
    notify: tuple[str, ...] | str = ()
    metrics: tuple[str, ...] = ("shell_reliability", "complaint")
    # The model that no other may fall below. By default, each declared experiment's, for its candidate.
    baseline: str | None = None
    min_drop: Margin = 0.02
    # For each model and metric.
    false_alarms_per_year: Annotated[float, Meta(gt=0, le=100)] = 0.5
    quiet_hours: Annotated[float, Meta(gt=0, le=24 * 3650)] = 24
