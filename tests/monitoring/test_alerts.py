import logging
from dataclasses import replace
from datetime import date, datetime, timedelta

import msgspec
import numpy as np
import polars as pl
import pytest

from netlift import steps
from netlift.config import load_config
from netlift.config.monitoring import Alerts
from netlift.errors import EmptyWindowError
from netlift.lake import Lake
from netlift.monitoring.alerts import delivery
from netlift.monitoring.alerts.quiet_sources import RunContext, check_sources
from netlift.monitoring.alerts.regressions import check_regressions
from netlift.monitoring.alerts.state import AlertState, load_alert_state
from netlift.steps.runs import alerting
from netlift.steps.runs.job import Job, load_run, utc_now
from tests.logs import perform, session, write_log
from tests.monitoring import worlds
from tests.monitoring.webhook import SECRET, webhook

START = datetime(2026, 6, 1)  # noqa: DTZ001
SHELL = worlds.METRICS[1]


def follow(stream, looks, baselines=None):
    """The alerts after checking at each of these days."""
    sessions = pl.DataFrame(
        {
            "started_at": [START + timedelta(day) for day in stream.day],
            "model": np.array(["new", "old"])[stream.model],
            "user_key": stream.user,
            "work": stream.work,
            "complexity_score": stream.score,
            SHELL.column: stream.value,
        }
    ).with_columns(first_seen=pl.col("started_at").min().over("model"))
    alert_state = AlertState()
    for now in (START + timedelta(float(look)) for look in looks):
        check_regressions(
            alert_state, sessions.filter(pl.col("started_at") < now), [SHELL], Alerts(), baselines or {}, now
        )
    return alert_state.alerts


def broken(stream, *spans, by=0.4, models=(0,)):
    during = np.any([(stream.day >= start) & (stream.day < end) for start, end in spans], axis=0)
    return replace(stream, value=stream.value * (1 - by * (during & np.isin(stream.model, models))))


def test_each_fault_fires_once_and_resolves_only_when_it_is_over():
    alerts = follow(broken(worlds.traffic(0, 26), (10, 20), (23, 24)), np.arange(8, 26.1, 0.5))
    days = [(a.subject, (a.opened_at - START).days, (a.resolved_at - START).days) for a in alerts]
    assert days == [("new", 10, 20), ("new", 23, 24)]


def test_a_fault_in_every_model_shows_against_their_own_past():
    alerts = follow(broken(worlds.traffic(1, 11), (10, 11), models=(0, 1)), [11])
    assert [(alert.subject, alert.fall.against) for alert in alerts] == [("new", "past"), ("old", "past")]


def test_a_model_that_was_always_worse_alerts_only_against_a_named_baseline():
    stream = broken(worlds.traffic(2, 20), (0, 20), by=0.12)
    assert follow(stream, [3, 10, 20]) == []
    assert [alert.fall.against for alert in follow(stream, [20], {"new": "old"})] == ["baseline"]


def test_a_newcomer_with_no_past_is_held_against_the_pool():
    stream = broken(worlds.traffic(3, 11), (0, 11), by=0.2)
    launched = (stream.model == 1) | (stream.day > 10)
    [alert] = follow(replace(stream, **{k: v[launched] for k, v in vars(stream).items()}), [11])
    assert (alert.subject, alert.fall.against) == ("new", "pool")


def test_a_shift_to_harder_work_raises_nothing_though_the_raw_rate_falls():
    stream = worlds.traffic(4, 24, shift_day=20)
    assert follow(stream, range(20, 25)) == []
    assert len(follow(replace(stream, work=0 * stream.work), range(20, 25))) == 1


def test_one_user_with_a_broken_machine_raises_nothing():
    stream = worlds.traffic(5, 11)
    theirs = (stream.day > 10) & (stream.model == 0) & (np.arange(len(stream.day)) % 2 == 0)
    stream = replace(stream, user=np.where(theirs, 0, stream.user), value=stream.value * ~theirs)
    assert follow(stream, [10.5, 11]) == []


def test_false_alarms_stay_within_the_stated_rate():
    # 10 a year allows 3.3 in 120 days.
    found = worlds.falls(worlds.traffic(6, 120), np.arange(1, 120, 0.5), rate=10)
    assert worlds.count_alarms(found) <= 3


def test_a_drop_is_caught_as_fast_after_a_year_as_in_the_first_month():
    young, old = (np.median([worlds.days_to_detect(s, days, 0.1) for s in range(9)]) for days in (14, 365))
    assert old <= young + 0.25 <= 1.5


def quiet(alert_state, days, now, **look):
    activity = pl.DataFrame({"source": "app", "at": [START + timedelta(day) for day in days]})
    check_sources(alert_state, activity, 24, RunContext(now=START + timedelta(now), **look))
    return [alert.resolved_at is None for alert in alert_state.alerts]


def test_a_live_source_that_stops_fires_once_and_resolves_when_it_returns():
    alert_state = AlertState()
    assert quiet(alert_state, [0, 0.5], now=0.6) == quiet(alert_state, [0, 0.5], now=1.4) == []
    assert quiet(alert_state, [0, 0.5], now=1.6) == quiet(alert_state, [0, 0.5], now=9) == [True]
    assert quiet(alert_state, [0, 0.5, 9.5], now=9.6) == [False]


def test_old_logs_and_weekends_are_not_silence():
    archive, office, weekdays = AlertState(), AlertState(), [day for day in range(-7, 12) if day % 7 < 5]
    assert quiet(archive, [0, 1], now=200) == quiet(archive, [0, 1], now=205) == []
    assert quiet(office, weekdays, now=11.1) == quiet(office, weekdays, now=13.9) == []
    assert quiet(office, weekdays, now=16) == [True]


def check(workspace, as_of=None, paths=()):
    """Lands, and checks the sources."""
    run_id = steps.begin(workspace, paths, as_of)
    steps.perform("land", workspace, run_id)
    alerting.check(Job(workspace, load_config(workspace), load_run(workspace, run_id)), None)
    return [alert.kind for alert in load_alert_state(Lake(str(workspace.lake))).alerts]


@pytest.mark.parametrize("lose", [lambda path: path.unlink(), lambda path: path.write_text("")])
def test_history_stays_and_an_alert_fires_when_the_files_are_deleted_or_emptied(workspace, lose):
    log = write_log(workspace.inbox / "a.jsonl", session("s1"))
    assert check(workspace) == check(workspace) == []
    lose(log)
    assert check(workspace) == ["quiet_source"]
    assert sum(part.rows for part in Lake(str(workspace.lake)).parts("fragments")) == 1


def test_running_again_without_naming_the_old_logs_raises_nothing(workspace, tmp_path):
    log = write_log(tmp_path / "a.jsonl", session("s1"))
    assert check(workspace, paths=[log]) == check(workspace) == []


def test_silence_is_noticed_when_the_date_comes_from_the_newest_session(workspace):
    write_log(workspace.inbox / "a.jsonl", session("s1", day=utc_now().date() - timedelta(3)))
    assert check(workspace) == []
    assert check(workspace) == ["quiet_source"]


def test_an_empty_window_alerts_but_an_old_date_does_not(workspace):
    workspace.create()
    workspace.settings.write_text("window: 30")
    write_log(workspace.inbox / "a.jsonl", session("s1", day="2026-01-01"), session("s2", day="2026-03-01"))
    assert check(workspace) == check(workspace, date(2026, 1, 20)) == []
    with pytest.raises(EmptyWindowError):
        perform(workspace, ["land"], as_of=date(2026, 6, 1))
    assert [alert.kind for alert in load_alert_state(Lake(str(workspace.lake))).alerts] == ["quiet_source"]


def test_a_failed_delivery_is_retried_never_repeated_and_never_shows_its_url(monkeypatch, caplog):
    monkeypatch.setattr(delivery, "_RETRY_SECONDS", 0)
    caplog.set_level(logging.INFO)
    alert_state = AlertState()
    alert = alert_state.fire("gate_failed", "tables", "The gate failed.", START, START)
    with webhook() as steady, webhook() as flaky:
        urls, flaky.is_up = [flaky.url, steady.url], False
        delivery.deliver(alert_state, [*urls, f"nonsense://{SECRET}"], lambda: None)
        assert (alert.delivery, len(steady.received), len(flaky.received)) == ("pending", 1, 0)

        alert.resolved_at, flaky.is_up = START, True
        for _ in range(2):
            delivery.deliver(alert_state, urls, lambda: None)
    assert alert.delivery == "delivered"
    assert (
        [m["type"] for m in steady.received] == [m["type"] for m in flaky.received] == ["failure", "success"]
    )
    assert "destination 1 failed" in caplog.text
    assert SECRET not in caplog.text + msgspec.json.encode(alert_state).decode()


def test_a_webhook_keeps_its_signed_query():
    alert_state, query = AlertState(), "?api-version=1&sp=%2Ftriggers%2Frun&sig=a%2Bb-C_d&format=x"
    alert_state.fire("gate_failed", "tables", "The gate failed.", START, START)
    with webhook() as hook:
        delivery.deliver(alert_state, [hook.url + query], lambda: None)
    assert hook.paths == [f"/{SECRET}{query}"]


def test_urls_come_from_the_settings_and_the_environment(monkeypatch):
    monkeypatch.setenv(delivery.URLS_VARIABLE, "json://a/1, mailto://b?to=x,y json://c")
    assert delivery.destinations(Alerts(notify="json://c")) == ["json://c", "json://a/1", "mailto://b?to=x,y"]
