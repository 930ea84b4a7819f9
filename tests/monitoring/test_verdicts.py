"""Verdicts from hand-made tables, through the real queries."""

import json
from datetime import date, datetime, timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

from netlift.config import Config
from netlift.config.estimation import Estimation, Weights
from netlift.config.monitoring import Experiment
from netlift.errors import UsageError
from netlift.monitoring.verdicts.evaluation import declared_verdicts, evaluate_experiment
from netlift.warehouse.catalog import published_tables
from netlift.workspace import bundled
from tests.monitoring import worlds

START, END = datetime(2026, 6, 1), date(2026, 6, 14)  # noqa: DTZ001
EVEN = {"new": 0.5, "old": 0.5}


def arm(level, n, split=EVEN, *, unit="session", days=(0, 10), experiment="june", repeats=1, **rates):
    """`n` units, of which exactly each rate's share have the metric at 1."""
    rng = np.random.default_rng([n, *level.encode(), days[0]])
    names = [f"{level}-{days[0]}-{i}" for i in range(n)]
    frame = pl.DataFrame(
        {
            "user_key": names,
            "started_at": [START + timedelta(day) for day in rng.uniform(*days, n)],
            **{f"m:{name}": rng.permutation(n) < rate * n for name, rate in rates.items()},
        }
    )
    copies = [frame.with_columns(session_id=pl.col("user_key") + f"/{copy}") for copy in range(repeats)]
    return pl.concat(copies).with_columns(
        arm=pl.lit(level),
        unit=pl.lit(unit, pl.String),
        experiment=pl.lit(experiment, pl.String),
        split=pl.lit(split and json.dumps(split), pl.String),
    )


def tables(*arms, component="model"):
    database = duckdb.connect()
    for name in (
        "sessions",
        "assignments",
        "session_metrics",
        "assigned_units",
        "signals",
        "tool_calls",
        "turns",
    ):
        columns = ", ".join(f'"{c.name}" {c.data_type}' for c in published_tables()[name].columns)
        database.execute(f"create table {name} ({columns})")
    for seed in ("metrics", "model_aliases", "signal_types"):
        database.execute(
            f"create table {seed} as from read_csv(?)", [f"{bundled('dbt_project')}/seeds/{seed}.csv"]
        )
    given = pl.concat(arms, how="diagonal")
    if "m:task_success" in given.columns:
        given = given.with_columns(pl.col("m:task_success").alias("m:result_credit"))
    database.register("given", given)
    level = (
        "arm as model"
        if component == "model"
        else f"'one' as model, json_object('{component}', arm) as components"
    )
    database.execute(f"""
        insert into sessions by name select session_id, user_key, started_at,
            started_at::date as session_date,
            date_trunc('week', started_at) as week, week::varchar as stratum, 'live' as population,
            'coding' as task_category, {level} from given;
        insert into assignments by name select session_id, '{component}' as component, experiment, arm, unit,
            split from given where experiment is not null;
        insert into session_metrics by name select session_id, name[3:] as metric, value
            from (unpivot (select session_id, columns('^m:') from given) on columns('^m:'))
    """)
    return database


def verdict(*arms, **plan):
    return evaluate_experiment(tables(*arms), replace(worlds.PLAN, **plan), END)


def test_a_clear_win_ships_and_names_the_guardrail_that_was_skipped():
    found = verdict(arm("old", 700, task_success=0.5), arm("new", 700, task_success=0.65))
    assert (found.verdict, found.design, found.experiment) == ("ship", "randomized", "june")
    assert 0 < found.low < found.effect == pytest.approx(0.15, abs=0.005)
    assert "Skipped" in found.reason
    assert "shell_reliability" in found.reason


def test_a_clear_loss_stops_and_a_margin_moves_the_bar():
    arms = arm("old", 3000, task_success=0.5), arm("new", 3000, task_success=0.44)
    assert verdict(*arms).verdict == "stop"
    assert verdict(*arms, margin=-0.12, metric="Task success").verdict == "ship"
    assert verdict(*arms, baseline="new", candidate="old", margin=0.05).verdict == "hold"


@pytest.mark.parametrize(("shell", "expected"), [(0.97, "ship"), (0.89, "hold"), (0.8, "stop")])
def test_a_guardrail_must_rule_out_its_loss(shell, expected):
    old = arm("old", 700, task_success=0.4, shell_reliability=0.9)
    assert verdict(old, arm("new", 700, task_success=0.8, shell_reliability=shell)).verdict == expected


def test_a_guardrail_that_never_varies_passes_with_a_bound_that_is_not_zero():
    arms = (
        arm(level, 500, task_success=rate, shell_reliability=1)
        for level, rate in (("old", 0.4), ("new", 0.8))
    )
    [shell] = (g for g in verdict(*arms).guardrails if g.metric == "shell_reliability")
    assert shell.status == "passed"
    assert shell.low < -3 / 500  # the rule of three


@pytest.mark.parametrize(
    "metric", ["overall", "complaint", "correction", "steerability", "task_completeness", "confirmation"]
)
def test_less_trouble_alone_never_ships(metric):
    def side(level, trouble):
        calm = dict.fromkeys(
            ("correction_credit", "steerability", "task_completeness", "confirmation"), 0.7 - trouble
        )
        evidence = {"result_credit": 0.7, "confirmation_credit": 0.7}
        return arm(level, 2000, complaint=trouble, correction=trouble, **calm, **evidence)

    found = verdict(side("old", 0.5), side("new", 0.05), metric=metric)
    assert (found.verdict, found.low > 0) == ("hold", True)
    assert "Less trouble alone" in found.reason


@pytest.mark.parametrize(("result", "expected"), [(0.95, "ship"), (0.85, "hold")])
def test_a_saving_ships_only_if_the_work_still_gets_done(result, expected):
    old = arm("old", 6000, cost_usd=0.6, result_credit=0.95)
    assert (
        verdict(old, arm("new", 6000, cost_usd=0.3, result_credit=result), metric="cost_usd").verdict
        == expected
    )


def test_a_clear_rise_in_switches_stops_a_candidate_however_small():
    old = arm("old", 6000, task_success=0.5, model_switch=0.001)
    found = verdict(old, arm("new", 6000, task_success=0.7, model_switch=0.012))
    assert found.verdict == "stop"
    assert "model_switch" in found.reason


def test_a_rise_in_switches_that_is_not_yet_enough_to_stop_holds_a_candidate():
    old = arm("old", 1000, task_success=0.5, model_switch=0.05)
    found = verdict(old, arm("new", 1000, task_success=0.7, model_switch=0.085))
    assert (found.verdict, "turn to another model" in found.reason) == ("hold", True)


def test_failed_checks_do_not_stop_a_candidate_that_checks_more_unless_that_is_asked_for():
    old = arm("old", 700, result_credit=0.4, verified=0, shell_reliability=1, abandonment=0)
    new = arm("new", 700, result_credit=0.7, verified=0.7, shell_reliability=0.7, abandonment=0.2)
    assert verdict(old, new).verdict == "ship"
    assert "checks more of its work: shell_reliability, abandonment" in verdict(old, new).reason
    assert verdict(old, new, guardrails=("shell_reliability",)).verdict == "stop"


def test_the_days_that_a_hold_names_are_about_enough():
    def after(days):
        rates = {"old": 0.5, "new": 0.55}
        arms = [arm(level, 50 * days, days=(0, days), task_success=rate) for level, rate in rates.items()]
        return evaluate_experiment(
            tables(*arms), replace(worlds.PLAN, metric="task_success"), START.date() + timedelta(days - 1)
        )

    early = after(14)
    assert (early.verdict, early.detectable_effect > 0.05) == ("hold", True)
    assert after(14 + int(0.7 * early.days_remaining)).verdict == "hold"
    assert after(14 + int(1.3 * early.days_remaining)).verdict == "ship"


@pytest.mark.parametrize("candidate", ["new", "third"])
def test_an_empty_arm_is_invalid_whether_or_not_it_is_compared(candidate):
    thirds = dict.fromkeys(["new", "old", "third"], 1 / 3)
    arms = arm("old", 500, thirds, task_success=0.4), arm("new", 500, thirds, task_success=0.8)
    found = verdict(*arms, candidate=candidate)
    assert (found.verdict, found.effect) == ("invalid", None)
    assert "third got 0 of an expected 333" in found.reason


def test_a_planned_ramp_is_valid_and_is_estimated_per_phase():
    small = {"new": 0.1, "old": 0.9}
    early = [
        arm(level, n, small, days=(0, 2), task_success=0.2) for level, n in (("old", 1800), ("new", 200))
    ]
    late = [arm(level, 1000, days=(2, 4), task_success=0.8) for level in EVEN]
    found = verdict(*early, *late)
    assert (found.verdict, found.effect) == ("hold", pytest.approx(0, abs=1e-9))


@pytest.mark.parametrize("unit", ["user", None])
def test_assigned_users_count_once_however_many_sessions_they_have(unit):
    old = arm("old", 300, unit=unit, repeats=2, task_success=0.5)
    once, often = (verdict(old, arm("new", 300, unit=unit, repeats=n, task_success=0.55)) for n in (1, 10))
    assert (often.verdict, often.unit, often.n_candidate) == ("hold", "user", 300)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_a_user_enters_after_the_follow_up_and_later_sessions_change_nothing():
    arms = [arm(level, 200, unit="user", days=(0, 2), task_success=0.5) for level in EVEN]
    later = arms[0].with_columns(
        pl.col("session_id") + "b", pl.col("started_at") + timedelta(4), **{"m:task_success": True}
    )
    assert verdict(*arms, later) == verdict(*arms)
    early = evaluate_experiment(tables(*arms), worlds.PLAN, date(2026, 6, 2))
    assert (early.verdict, early.n_candidate) == ("hold", 0)
    assert "Another 400 are in their follow-up" in early.reason


def test_units_that_a_side_table_assigned_count_even_with_no_session():
    database = tables(
        arm("old", 500, unit="user", task_success=0.5), arm("new", 250, unit="user", task_success=0.5)
    )
    assert evaluate_experiment(database, worlds.PLAN, END).verdict == "invalid"
    database.execute("""
        insert into assigned_units by name select 'june' as experiment, 'model' as component, 'new' as arm,
        'user' as unit, range as unit_key, '{"old": 50, "new": 50}' as split,
        false as has_session from range(250)
    """)
    found = evaluate_experiment(database, worlds.PLAN, END)
    assert (found.verdict, "may bias" in found.reason) == ("hold", True)


def test_a_bare_propensity_is_enough_for_the_ratio_check():
    database = tables(arm("old", 500, None, task_success=0.5), arm("new", 250, None, task_success=0.5))
    database.execute("update assignments set propensity = 0.5")
    assert evaluate_experiment(database, worlds.PLAN, END).verdict == "invalid"


@pytest.mark.parametrize(("propensity", "expected"), [(1 / 3, "invalid"), (0.05, "hold"), (0.9, "hold")])
def test_bare_propensities_show_an_arm_that_got_nobody(propensity, expected):
    database = tables(arm("old", 500, None, task_success=0.5), arm("new", 500, None, task_success=0.5))
    database.execute("update assignments set propensity = ?", [propensity])
    found = evaluate_experiment(database, worlds.PLAN, END)
    assert (found.verdict, "not checked" in found.reason) == (expected, propensity == 0.9)


@pytest.mark.parametrize(("strata", "noise"), [(1, 1e-9), (500, 0.01)])
def test_a_propensity_that_varies_under_one_split_is_weighted_for(strata, noise):
    """The router sends four fifths of the easy work to the new arm, which is no better."""
    kinds = ("new", 800, 0.8, 0), ("old", 200, 0.8, 0), ("new", 200, 0.2, 1), ("old", 800, 0.2, 1)
    database = tables(*(arm(level, n, days=(day, 6), task_success=rate) for level, n, rate, day in kinds))
    database.execute(
        "update assignments set propensity = if(regexp_matches(session_id, '^(new-0|old-1)'), 0.8, 0.2)"
    )
    database.execute("update sessions set stratum = hash(session_id) % ?", [strata])
    assert evaluate_experiment(database, worlds.PLAN, END).effect == pytest.approx(0, abs=noise)


def test_an_arm_that_was_certain_is_not_randomized():
    database = tables(arm("old", 500, None, task_success=0.5), arm("new", 250, None, task_success=0.5))
    database.execute("update assignments set propensity = 1")
    found = evaluate_experiment(database, worlds.PLAN, END)
    assert (found.verdict, found.design) == ("hold", "observational")


def test_users_who_were_there_before_the_ramp_enter_at_their_first_draw():
    drawn = pl.concat(
        arm(level, 500, unit="user", days=(5, 9), task_success=rate)
        for level, rate in (("old", 0.4), ("new", 0.7))
    )
    before = drawn.with_columns(
        pl.col("session_id") + "b",
        pl.col("started_at") - timedelta(5),
        arm=pl.lit("old"),
        split=pl.lit('{"old": 1.0}'),
    )
    database = tables(before, drawn)
    database.execute("update assignments set propensity = if(session_id like '%b', 1, 0.5)")
    found, plain = evaluate_experiment(database, worlds.PLAN, END), verdict(drawn)
    assert (found.reason, found.n_baseline, found.low) == (plain.reason, 500, pytest.approx(plain.low))


def test_one_user_with_two_arms_does_not_make_sessions_the_unit():
    old, new = (
        arm(level, 300, unit=None, repeats=n, task_success=0.5) for level, n in (("old", 2), ("new", 4))
    )
    stray = new.head(1).with_columns(session_id=pl.lit("stray"), arm=pl.lit("old"))
    found = verdict(old, new, stray)
    assert (found.verdict, found.unit, "1 user with more" in found.reason) == ("hold", "user", True)
    shuffled = pl.concat([old, new]).with_columns(pl.col("user_key").shuffle(0))
    assert verdict(shuffled).unit == "session"


@pytest.mark.parametrize("unit", ["session", "user"])
def test_a_candidate_whose_failures_leave_no_outcome_does_not_ship(unit):
    old, new = (arm(level, 1000, unit=unit, task_success=0.5) for level in ("old", "new"))
    survivors = pl.when(pl.col("m:task_success") | (pl.int_range(pl.len()) % 2 == 0)).then("m:task_success")
    found = verdict(old, new.with_columns(survivors))
    assert (found.verdict, found.low > 0, "unrecorded" in found.reason) == ("hold", True, True)


def test_observational_arms_are_compared_on_the_same_harness():
    kinds = ("new", 800, 0.8, 0), ("old", 200, 0.8, 0), ("new", 200, 0.2, 1), ("old", 800, 0.2, 1)
    database = tables(
        *(arm(level, n, experiment=None, days=(day, 6), task_success=rate) for level, n, rate, day in kinds)
    )
    database.execute("update sessions set components = json_object('harness', 'v' || session_id[5])")
    database.execute("update sessions set session_date = week")
    assert evaluate_experiment(database, worlds.PLAN, END).effect == pytest.approx(0, abs=1e-9)
    assert evaluate_experiment(
        database, worlds.PLAN, END, Config(estimation=Estimation(components=()))
    ).effect == pytest.approx(0.36)
    assert evaluate_experiment(
        database, Experiment(baseline="v1", candidate="v0"), END
    ).effect == pytest.approx(0.6)

    database.execute("update sessions set components = json_object('harness', model || '-shell')")
    found = evaluate_experiment(database, worlds.PLAN, END)
    assert (found.verdict, "cannot be separated from harness" in found.reason) == ("invalid", True)


def test_without_assignments_it_says_observational_or_before_and_after():
    old = arm("old", 500, experiment=None, days=(0, 6), task_success=0.4)
    beside, after = (
        arm("new", 500, experiment=None, days=days, task_success=0.7) for days in ((0, 6), (7, 13))
    )
    found = verdict(old, beside)
    assert (found.design, "only observational" in found.reason) == ("observational", True)
    assert found.effect == pytest.approx(0.3, abs=0.01)
    assert verdict(old, after).design == "before_after"


def test_another_component_is_found_and_wrong_names_get_the_nearest():
    database = tables(
        arm("old", 500, task_success=0.4), arm("new", 500, task_success=0.7), component="harness"
    )
    found = evaluate_experiment(database, Experiment(baseline="OLD", candidate="new"), END)
    assert (found.verdict, found.component) == ("ship", "harness")
    for wrong, nearest in (
        ({"candidate": "nwe"}, "new"),
        ({"name": "jun"}, "june"),
        ({"metric": "overal"}, "overall"),
    ):
        with pytest.raises(UsageError, match=f"Did you mean '{nearest}'"):
            evaluate_experiment(database, replace(worlds.PLAN, **wrong), END)
    nightly = declared_verdicts(database, [replace(worlds.PLAN, candidate="unborn"), worlds.PLAN], END)
    assert nightly["verdict"].to_list() == ["invalid", "ship"]


def test_overall_takes_the_weights_of_the_settings():
    database = tables(
        arm("old", 500, task_success=0.4, confirmation=0.5),
        arm("new", 500, task_success=0.7, confirmation=0.4),
    )
    weights = Weights(overall={"coding": {"confirmation": 7}})
    assert evaluate_experiment(database, worlds.PLAN, END).effect == pytest.approx(0.3, abs=0.01)
    assert evaluate_experiment(
        database, worlds.PLAN, END, Config(estimation=Estimation(weights=weights))
    ).effect == pytest.approx((4 * 0.3 - 7 * 0.1) / 11, abs=0.01)
