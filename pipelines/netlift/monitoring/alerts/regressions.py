"""Opening and resolving alerts for metrics that fall."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from netlift.config.monitoring import Alerts
from netlift.inference.columns import as_codes
from netlift.inference.sample import FEW_CLUSTERS
from netlift.monitoring.alerts.change_detection import Fall, Monitor, Stream, find_fall, has_recovered
from netlift.monitoring.alerts.state import AlertState
from netlift.monitoring.number_format import amount
from netlift.warehouse.analysis import Metric

_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
_DAY = timedelta(days=1)


def check_regressions(
    alert_state: AlertState,
    sessions: pl.DataFrame,
    metrics: Sequence[Metric],
    settings: Alerts,
    baselines: Mapping[str, str],
    now: datetime,
) -> None:
    """`sessions` are those of `warehouse.experiments.read_recent`. `baselines` has each model's, if any."""
    monitored = set()
    for metric in metrics:
        measured = sessions.drop_nulls(metric.column)
        first_seen = dict(measured.select("model", "first_seen").unique().sort("model").rows())
        numbers = {model: number for number, model in enumerate(first_seen)}
        stream = _stream(measured, metric, numbers)
        for model, number in numbers.items():
            monitored.add((model, metric.name))
            baseline = baselines.get(model)
            earlier = [
                a
                for a in alert_state.alerts
                if (a.subject, a.metric) == (model, metric.name) and a.resolved_at
            ]
            monitor = Monitor(
                model=number,
                first_seen=(first_seen[model] - _EPOCH) / _DAY,
                min_drop=settings.min_drop,
                false_alarms_per_year=settings.false_alarms_per_year,
                baseline=numbers.get(baseline) if baseline and baseline != model else None,
                episodes=tuple((a.fall.since, a.seen_until) for a in earlier if a.fall),
            )
            alert = alert_state.find("regression", model, metric.name)
            if alert is None and (fall := find_fall(stream, monitor)):
                since = _EPOCH + timedelta(seconds=round(fall.since * 86_400))
                message = _describe(model, metric, fall, baseline, since)
                alert = alert_state.fire("regression", model, message, since, now, metric.name)
                alert.fall, alert.seen_until = fall, float(stream.day[-1])
            elif alert and alert.fall and has_recovered(stream, monitor, alert.fall, alert.seen_until):
                alert.resolved_at, alert.seen_until = now, float(stream.day[-1])
    for alert in alert_state.open_alerts("regression"):
        if (alert.subject, alert.metric) not in monitored:
            alert.resolved_at = now


def _stream(sessions: pl.DataFrame, metric: Metric, numbers: Mapping[str, int]) -> Stream:
    users, score = as_codes(sessions["user_key"]), pl.col("complexity_score")
    return Stream(
        day=sessions["started_at"].dt.epoch("us").to_numpy() / 86_400e6,
        model=np.array([numbers[model] for model in sessions["model"]], np.int64),
        work=as_codes(sessions["work"]),
        # In one person's or a small team's logs, users are too few to cluster by.
        user=users if len(np.unique(users)) >= 2 * FEW_CLUSTERS else np.arange(len(users)),
        score=sessions.select(score.fill_null(score.mean().over("work")).fill_null(0)).to_series().to_numpy(),
        value=metric.direction * sessions[metric.column].to_numpy(),
    )


def _describe(model: str, metric: Metric, fall: Fall, baseline: str | None, since: datetime) -> str:
    reference = {
        "past": "in its own past",
        "baseline": f"for the baseline, {baseline}",
        "pool": "usual beside the other models" if fall.usual else "for the other models",
    }[fall.against]
    return (
        f"{model}: {metric.name} is {amount(-fall.effect, metric.is_rate, signed=False)} worse than "
        f"{reference}, on the same kind of work, over its {fall.sessions:,} sessions since "
        f"{since:%Y-%m-%d %H:%M} UTC."
    )
