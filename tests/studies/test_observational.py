"""Which comparison is made when nobody randomized, and that the leaderboard and the verdict agree on it."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from netlift import estimate
from netlift.config import Config
from netlift.config.estimation import Estimation
from netlift.config.monitoring import Experiment
from netlift.monitoring.verdicts.evaluation import evaluate_experiment
from netlift.steps.results import compute_results
from netlift.studies.power import sessions_needed
from netlift.studies.session_weights import user_cap_weights
from netlift.warehouse.catalog import published_tables
from tests.calibration import teams
from tests.calibration.worlds_observational import as_window, board_row
from tests.studies.marts import AS_OF, marts, results, row

PLAN = Experiment(baseline="old", candidate="new", guardrails=(), tripwires=())
CONFIG = Config(estimation=Estimation(permutations=0, method_comparison_sessions=0))


def rng(seed=0):
    return np.random.default_rng(seed)


def answers(frame):
    """The result tables, new's overall row, and the verdict."""
    with marts(frame) as database:
        for name in ("model_aliases", "assigned_units"):
            columns = ", ".join(f'"{c.name}" {c.data_type}' for c in published_tables()[name].columns)
            database.execute(f"create table if not exists {name} ({columns})")
        tables = compute_results(database, AS_OF, None, CONFIG)
        return tables, row(tables, "new", "overall"), evaluate_experiment(database, PLAN, AS_OF, CONFIG)


def quick(frame):
    return board_row(as_window(frame)).row(0, named=True)


@pytest.mark.parametrize(
    ("team", "design", "comparison", "clustered_by"),
    [
        (teams.favourites, "observational", "within each person", "day"),
        (teams.skilled_use_new, "observational", "within each person and project", "user"),
        (teams.kept_to_one, "observational", "between people", "user"),
        (teams.switched, "before_after", "before and after a switch, within each person", "day"),
    ],
)
def test_the_leaderboard_and_the_verdict_make_one_comparison(team, design, comparison, clustered_by):
    _, new, verdict = answers(team(rng()))
    assert (new["design"], new["comparison"], new["clustered_by"]) == (design, comparison, clustered_by)
    assert (verdict.design, verdict.effect) == (design, pytest.approx(2 * new["net_improvement"]))
    assert f"compared {comparison}." in verdict.reason


def test_the_shortcut_of_the_calibration_gives_the_nightlys_figures():
    frame = teams.retried(rng())
    whole, short = row(results(frame, permutations=0), "new", "task_success"), quick(frame)
    assert (short["ci_low"], short["ci_high"]) == pytest.approx((whole["ci_low"], whole["ci_high"]))
    assert "likely retries" in whole["note"]
    assert whole["n"] == frame.filter(model="new").height


@pytest.mark.parametrize("user", [0, None])
def test_days_are_the_clusters_when_the_model_is_chosen_by_the_day(user):
    assert quick(teams.model_of_the_day(rng(), user=user))["clustered_by"] == "day"


@pytest.mark.parametrize("of", ["user", "project"])
def test_a_few_who_keep_to_one_model_cannot_be_told_from_it(of):
    _, new, verdict = answers(teams.favourites(rng(), of=of, loyalty=1))
    said = f"{'Person' if of == 'user' else 'Project'} and model cannot be told apart"
    assert (new["status"], verdict.verdict) == ("no_overlap", "invalid")
    assert said in new["next_step"]
    assert said in verdict.reason


@pytest.mark.parametrize("lacking", ["days", "people"])
def test_a_switch_whose_drift_cannot_be_estimated_never_overlapped(lacking):
    frame = teams.switched(rng(), days=4, switch=2) if lacking == "days" else teams.switched(rng())
    if lacking == "people":
        frame = frame.with_columns(user_key=pl.col("user_key") + pl.col("model"))
    _, new, verdict = answers(frame)
    assert (new["status"], verdict.verdict) == ("no_overlap", "invalid")
    assert "never overlapped" in new["next_step"]
    assert "never overlapped" in verdict.reason


def test_a_switch_at_noon_with_stragglers_is_still_a_switch_and_a_large_jump_is_found():
    frame = teams.switched(rng(), a_day=100, step=0.005, effect=0.2)
    noon = pl.col("started_at") < pl.lit(teams.MONDAY).cast(pl.Datetime) + timedelta(days=31.5)
    straggles = pl.int_range(pl.len()) % 100 == 0
    new = quick(frame.with_columns(model=pl.when(noon | straggles).then(pl.lit("old")).otherwise("model")))
    assert new["design"] == "before_after"
    assert 0 < 2 * new["ci_low"] < 0.2 < 2 * new["ci_high"]


def test_a_canary_is_compared_on_the_days_that_both_ran():
    frame = teams.favourites(rng(), n=6000, loyalty=0.5)
    is_early = pl.col("session_date") < teams.MONDAY + timedelta(24)
    # Everything went better before the canary began, on a Thursday.
    frame = frame.with_columns(
        model=pl.when(is_early).then(pl.lit("old")).otherwise("model"),
        task_success=pl.col("task_success") | is_early,
    )
    new = quick(frame)
    assert (new["design"], new["adjusted_for"].endswith("day")) == ("observational", True)
    assert new["ci_low"] < 0 < new["ci_high"]


def test_the_first_few_sessions_of_a_canary_are_too_little_data_and_no_obstacle():
    frame = teams.favourites(rng(), groups=900).sort("started_at")
    is_new = (pl.int_range(900) > 880) & (pl.int_range(900) % 4 == 0)
    _, new, verdict = answers(
        frame.with_columns(model=pl.when(is_new).then(pl.lit("new")).otherwise(pl.lit("old")))
    )
    assert (verdict.verdict, verdict.reason.startswith("Too little data")) == ("hold", True)
    assert new["next_step"] == "new needs 26 more sessions to be ranked."


def test_three_models_in_turn_are_linked_by_their_two_switches():
    frame = teams.switched(rng(), switch=19, a_day=60, step=0)
    last = pl.col("session_date") >= teams.MONDAY + timedelta(38)
    tables = results(frame.with_columns(model=pl.when(last).then(pl.lit("newer")).otherwise("model")))
    gaps = tables["comparisons"].filter(scope="all", metric="overall", other="old").sort("level")
    assert gaps["design"].to_list() == ["before_after"] * 2
    assert gaps["se"][1] > gaps["se"][0]


def test_two_models_that_ran_side_by_side_after_a_switch_are_not_before_and_after():
    frame = teams.switched(rng(), a_day=60, step=0)
    later = pl.Series(rng(1).choice(["old", "new"], len(frame)))
    tables, _, verdict = answers(
        frame.with_columns(model=pl.when(model="old").then(pl.lit("first")).otherwise(later))
    )
    designs = dict(
        tables["comparisons"].filter(scope="all", metric="overall", level="new")["other", "design"].rows()
    )
    assert designs == {"first": "before_after", "old": "observational"}
    assert (verdict.design, "cannot tell a small jump" in verdict.reason) == ("observational", False)


def gaps_to_old(frame):
    gaps = results(frame, permutations=0)["comparisons"].filter(status="ok")
    return {
        each["level"]: each
        for each in gaps.filter(scope="all", metric="task_success", other="old").to_dicts()
    }


@pytest.mark.parametrize("trial", [(2, 9, 16), (2, 9, 19)])
def test_a_model_with_a_few_days_to_itself_is_not_compared_though_a_later_switch_is(trial):
    assert set(gaps_to_old(teams.tried_before_a_switch(rng(), share=1, trial=trial))) == {"last"}


@pytest.mark.parametrize("trial", [(2, 9, 16), (2, 9, 19), (18, 19, 20)])
def test_a_model_tried_before_a_switch_gets_no_credit_for_its_good_days(trial):
    frame = teams.tried_before_a_switch(rng(), share=0.6, trial=trial, n=4800)
    is_good = pl.col("session_date").is_in([teams.MONDAY + timedelta(day) for day in trial])
    new = gaps_to_old(frame.with_columns(pl.col("task_success") | is_good))["new"]
    assert new["net_improvement"] == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(("strays", "unit"), [(15, None), (40, None), (40, "session")])
def test_a_day_of_another_model_leaves_one_that_ran_all_days_before_a_switch_compared(strays, unit):
    frame = teams.tried_before_a_switch(rng(), share=0.5, trial=(18, 19, 20), n=2400)
    on_day = pl.col("session_date") == teams.MONDAY + timedelta(22)
    is_stray = on_day & (on_day.cum_sum() <= strays)
    frame = frame.with_columns(
        model=pl.when(is_stray).then(pl.lit("stray")).otherwise("model"),
        unit=pl.when(is_stray).then(pl.lit(unit, pl.String)),
    )
    assert set(gaps_to_old(frame)) == {"last", "new"}


@pytest.mark.parametrize("strays", [0, 0.02])
def test_a_model_between_two_others_gets_no_credit_for_good_days_far_from_its_switches(strays):
    frame = teams.switched_twice(rng(), middle=14, side=21, step=0)
    is_good = pl.col("session_date").is_between(teams.MONDAY + timedelta(24), teams.MONDAY + timedelta(31))
    model = pl.when(pl.Series(rng(1).random(len(frame)) < strays)).then(pl.lit("old")).otherwise("model")
    gaps = gaps_to_old(frame.with_columns(pl.col("task_success") | is_good, model=model))
    assert set(gaps) == {"new", "last"}
    assert gaps["new"]["ci_low"] < 0 < gaps["new"]["ci_high"]


@pytest.mark.parametrize(
    ("days", "a_day", "compared"),
    [
        ((24, 3, 24), (25, 25, 25), "last"),
        ((24, 6, 24), (40, 6, 40), "last"),
        ((14, 10, 6), (60, 3, 25), "new"),
    ],
)
def test_a_model_that_no_measured_switch_links_is_not_compared(days, a_day, compared):
    day = np.repeat(np.arange(sum(days)), np.repeat(a_day, days))
    model = np.repeat(["old", "new", "last"], days)[day]
    frame = teams.sessions(rng(), day, model == "new", 0.5, user=0, project=0)
    assert set(gaps_to_old(frame.with_columns(model=model))) == {compared}


def test_a_short_lived_model_leaves_two_that_alternate_by_day_in_other_weeks_compared():
    day = (pl.col("session_date") - teams.MONDAY).dt.total_days()
    frame = teams.switched_twice(rng(), middle=2, side=27, step=0)
    frame = frame.with_columns(
        model=pl.when((day < 21) & (day % 2 == 0)).then(pl.lit("other")).otherwise("model")
    )
    assert set(gaps_to_old(frame)) == {"last", "other"}


@pytest.mark.parametrize(("days", "compared"), [(56, {"new"}), (4, set())])
def test_undated_sessions_do_not_pass_a_trend_off_as_a_gap(days, compared):
    frame = teams.switched(rng(), days, days // 2, a_day=5600 // days, step=0, trend=0.6 / days)
    times = pl.col("session_date", "week", "started_at", "ended_at")
    is_dated = pl.int_range(pl.len()) % 2 == 0
    stratum = pl.when(is_dated).then("stratum").otherwise(pl.format("coding|{}|undated", "complexity"))
    gaps = gaps_to_old(frame.with_columns(pl.when(is_dated).then(times), stratum=stratum))
    assert set(gaps) == compared
    assert all(gap["ci_low"] < 0 < gap["ci_high"] for gap in gaps.values())


@pytest.mark.parametrize("seed", [37, 38])
def test_a_thin_team_that_switches_on_a_monday_is_compared(seed):
    frame = teams.switched(np.random.default_rng(seed), people=40, a_day=10, days=28, switch=14)
    assert set(gaps_to_old(frame)) == {"new"}


def test_a_model_that_missed_the_hard_work_neither_leads_nor_ships():
    _, new, verdict = answers(teams.easy_work_only(rng(), n=6000, effect=0.25))
    assert (new["rank"], new["rank_worst"], verdict.verdict, verdict.low > 0) == (1, 2, "hold", True)
    assert set(new["missed_work"].split(", ")) == {"medium complexity", "high complexity"}
    assert "shared work only" in new["leader_veto"]
    assert new["leader_veto"] in verdict.reason
    assert new["baseline_rate"] == pytest.approx(0.58 + 0.125, abs=0.03)


def test_an_adjusted_rate_stays_between_0_and_1():
    place = pl.int_range(pl.len())
    frame = teams.favourites(rng(), groups=2, loyalty=0.9).with_columns(
        # Only the person who hardly uses old is ever corrected, and only on old.
        correction=(pl.col("user_key") == "1") & (pl.col("model") == "old") & (place % 2 == 0)
    )
    new = row(results(frame), "new", "correction")
    assert (new["adjusted_rate"], new["net_improvement"] > 0) == (0, True)


def test_a_lead_that_one_person_makes_is_not_named_and_a_shared_one_is():
    frame = teams.favourites(rng(), groups=3, n=6000, loyalty=0.5, spread=0)
    lucky = (pl.col("model") == "new") & (pl.col("user_key") == "0")
    tables, new, verdict = answers(frame.with_columns(pl.col("task_success") | lucky))
    failed = tables["self_checks"].filter(scope="all", status="failed")
    assert failed.select("kind", "split_by").rows() == [("leave_out", "person")]
    assert (new["rank_worst"], verdict.verdict) == (2, "hold")
    assert "rests on one person" in new["leader_veto"]
    assert new["leader_veto"] in verdict.reason

    tables, new, verdict = answers(teams.favourites(rng(), groups=3, n=6000, loyalty=0.5, effect=0.15))
    assert (new["rank_worst"], new["next_step"], verdict.verdict) == (1, None, "ship")
    assert tables["self_checks"].filter(scope="all").select("kind", "split_by", "status").rows() == [
        ("placebo", "person", "not_tested"),
        ("placebo", "date", "passed"),
        *[("leave_out", "person", "passed")] * 3,
    ]


def test_a_model_that_differs_from_itself_cancels_the_leader():
    frame = teams.favourites(rng(), n=6000, loyalty=0.5, spread=0, effect=-0.15).sort("started_at")
    late = pl.col("session_date") >= teams.MONDAY + timedelta(14)
    tables = results(frame.with_columns(pl.col("task_success") & (~late | (pl.int_range(6000) % 3 == 0))))
    assert "split by date" in row(tables, "old", "overall")["leader_veto"]


def test_a_close_call_says_how_many_more_sessions_of_which_model():
    frame = teams.favourites(rng(), n=3000, loyalty=0.5, spread=0)
    few = pl.concat([frame.filter(model="new").head(60), frame.filter(model="old")])
    success = pl.int_range(pl.len()).over("model") % 20 < pl.when(model="new").then(13).otherwise(10)
    rare = frame.head(12).with_columns(model=pl.lit("rare"))
    tables = results(pl.concat([few.with_columns(task_success=success), rare]))
    step = row(tables, "new", "overall")["next_step"]
    assert ("more sessions of new" in step, "of old" in step) == (True, False)
    assert row(tables, "rare", "overall")["next_step"] == "rare needs 18 more sessions to be ranked."


def test_sessions_needed_is_lehrs_rule():
    assert sessions_needed(0.25, 0.1) == pytest.approx(16 * 0.25 / 0.1**2, rel=0.02)


def test_kinds_of_task_are_held_equal_and_each_gets_its_own_estimate():
    frame = teams.by_kind(rng(), n=8000)
    wins = (pl.col("task_kind") == "docs") & (pl.col("model") == "new")
    tables = results(frame.with_columns(pl.col("task_success") | wins))
    new = row(tables, "new", "overall")
    assert 2 * new["ci_low"] < 0.35 / 4 < 2 * new["ci_high"]
    kinds = tables["kind_effects"].filter(scope="all", level="new")
    truth = {"bug_fix": 0, "docs": 0.35, "feature": 0, "review": 0}
    assert dict(kinds.select("task_kind", 2 * pl.col("net_improvement")).rows()) == pytest.approx(
        truth, abs=0.07
    )


@pytest.mark.long
@pytest.mark.parametrize("method", ["stratified", "dml"])
def test_missing_times_people_and_kinds_and_a_few_assigned_sessions_leave_an_estimate(method):
    place = pl.int_range(pl.len())
    frame = teams.favourites(rng(), n=1500, spread=0.2).with_columns(
        pl.when(place % 5 > 0).then(pl.col("started_at", "ended_at", "session_date", "week")),
        pl.when(place % 7 > 0).then(pl.col("task_kind")),
        pl.when(place % 50 > 0).then(pl.col("user_key")),
        unit=pl.when(place < 40).then(pl.lit("session")),
        propensity=pl.when(place < 40).then(0.5),
        complexity_score=place % 11,
    )
    new = row(results(frame, method=method, method_comparison_sessions=400), "new", "overall")
    assert (new["design"], new["comparison"]) == ("observational", "within each person")
    assert new["ci_low"] < 0 < new["ci_high"]


def test_sessions_with_no_date_at_all_are_compared_within_each_person():
    times = dict.fromkeys(("started_at", "ended_at"), pl.lit(None, pl.Datetime))
    frame = teams.favourites(rng()).with_columns(
        **times, session_date=pl.lit(None, date), week=pl.lit(None, date)
    )
    new = quick(frame.with_columns(stratum=pl.format("coding|{}|undated", "complexity")))
    assert (new["status"], new["comparison"], new["clustered_by"]) == ("ok", "within each person", "session")


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"of": "project"},
        {"groups": 500, "loyalty": 0.5},
        {"groups": 1, "n": 100, "loyalty": 0.5, "days": 9},
    ],
    ids=str,
)
def test_where_people_make_no_difference_holding_them_equal_widens_intervals_by_at_most_half(options):
    held, ignored = [], []
    for seed in range(30):
        frame = teams.favourites(rng(seed), spread=0, **options)
        frame = frame.with_columns(cap=user_cap_weights(frame["user_key"], 5))
        roles = {"strata": ["stratum"], "cluster": "user_key", "weight": "cap", "permutations": 0}
        ignored.append(estimate(frame, outcomes=["task_success"], **roles).row(0, named=True))
        held.append(quick(frame))
    widths = [np.mean([each["ci_high"] - each["ci_low"] for each in rows]) for rows in (held, ignored)]
    assert widths[0] <= 1.5 * widths[1]


@pytest.mark.parametrize("people", [1, 6])
def test_no_lead_rests_on_sessions_that_name_nobody(people):
    draw = rng()
    is_new, day = draw.random(900) < 0.5, draw.integers(0, 28, 900)
    frame = teams.sessions(draw, day, is_new, 0.4 + 0.3 * is_new, user=draw.integers(0, people, 900))
    _, new, verdict = answers(frame.with_columns(user_key=pl.when(model="old").then("user_key")))
    assert (new["rank"], new["rank_worst"], verdict.verdict) == (1, 2, "hold")
    assert "sessions that name none" in new["leader_veto"]
