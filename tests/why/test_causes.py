"""What `why` finds in worlds whose truth is known."""

from dataclasses import fields, replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from netlift.reporting.why import sentences
from netlift.studies.why.figures import Figure
from tests.studies.marts import results
from tests.why.worlds import DESIGNS, Redrawn, outcomes, team, tool_calls

world = cache(Redrawn)
RUNS = 20
COST, IS_NEW = pl.col("metric:cost_usd"), pl.col("model") == "new"
NOTHING = pl.lit(False)


def named(found):
    return {(cause.name, cause.subset) for cause in found.part("cause")}


def stored(frame, *, hide=NOTHING, **faults):
    metrics, calls = outcomes(frame, np.random.default_rng(1), **faults)
    calls = tool_calls(calls).with_columns(program=pl.when(~hide).then("program"))
    return results(frame.with_columns(**metrics), tables={"tool_calls": calls}, permutations=0)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_kind_of_task_and_the_program_that_fail_are_named_and_no_other(design):
    found = world(design).explain(1, fault=0.6)
    assert named(found) >= {(None, "refactor"), ("npm", "refactor")}
    assert {cause.name for cause in found.part("cause")} == {None, "npm"}
    assert {cause.subset for cause in found.part("cause") if cause.split_by == "task_kind"} == {"refactor"}
    [crossed] = [cause for cause in found.part("cause") if cause.name and cause.subset]
    # npm fails in 10.8% of refactorings anyway, and the fault adds 60% of the rest.
    assert crossed.ci_low < -0.6 * (1 - 0.108) < crossed.ci_high < 0


def test_the_screen_of_a_large_study_lets_a_clear_fault_through(monkeypatch):
    monkeypatch.setattr("netlift.studies.why.causes._LARGE_STUDY", 0)
    assert named(world("benchmark").explain(1, fault=0.6)) >= {("npm", None), ("npm", "refactor")}


def test_a_gap_that_is_the_same_everywhere_is_blamed_on_no_kind_or_project():
    found = world("sessions").explain(2, handicap=0.3)
    assert found.overall.ci_high < -0.15
    assert named(found) == set()


@pytest.mark.parametrize("design", ["observational", "users"])
def test_the_parts_add_up_to_the_leaderboards_gap_and_no_private_name_is_stored(design):
    tables = stored(team(design), fault=0.6, program="payroll.sh")
    rows = tables["explanations"]
    [gap] = rows.filter(part="overall").select("level", "other", "effect", "ci_low", "ci_high").rows()
    pair = tables["comparisons"].filter(scope="all", level="new", other="old", metric="overall")
    assert gap == pytest.approx(pair.select("level", "other", "net_improvement", "ci_low", "ci_high").row(0))
    assert rows.filter(part="metric")["effect"].sum() == pytest.approx(gap[2], abs=1e-12)
    assert ("program", None, "refactor") in rows.select("measure", "name", "subset").rows()
    assert "payroll" not in rows.write_csv()


def test_a_model_whose_commands_were_not_kept_does_not_seem_free_of_failing_programs():
    frame = team("sessions")
    is_old = pl.col("row").is_in(np.flatnonzero(frame["model"] == "old").tolist())
    assert stored(frame, hide=is_old)["explanations"].filter(part="cause").is_empty()


def test_cost_for_each_success_counts_the_failures_too():
    def dearer(sessions):
        return sessions.with_columns(COST.is_not_null() * (1.0 + IS_NEW))

    found = world("benchmark").explain(3, dearer, handicap=0.2)
    cost, _ = found.part("per_success")
    # On average 62.5% of old's attempts succeed, at $1, and 42.5% of new's, at $2.
    assert (cost.baseline_value, cost.candidate_value) == pytest.approx((1 / 0.625, 2 / 0.425), rel=0.1)
    assert cost.ci_low < 1 - 2 * 0.625 / 0.425 < cost.ci_high
    assert "more money" in sentences.recommendation(found, "95%")


def test_leaving_out_a_models_partial_costs_is_no_saving():
    def partial(sessions):
        return sessions.with_columns(pl.when(~IS_NEW | (COST < 1.5)).then(COST))

    found = world("sessions").explain(4, partial)
    cost, _ = found.part("per_success")
    assert cost.ci_low > 0.2
    assert cost.significant is None
    assert "money" not in sentences.recommendation(found, "95%")
    assert "cannot be compared" in sentences.spending(found, cost)


def test_running_a_program_more_often_is_not_held_against_a_model():
    found = world("sessions").explain(5)
    rates = {"baseline_value": 0.1, "candidate_value": 0.3, "baseline_coverage": 0.3}
    for use, is_blamed in ((0.9, False), (0.35, True)):
        cause = Figure(
            part="cause", measure="program", name="pytest", effect=-0.2, candidate_coverage=use, **rates
        )
        advice = sentences.recommendation(replace(found, figures=(found.overall, cause)), "95%")
        assert ("pytest fails more often" in advice) == is_blamed


@pytest.mark.parametrize("use", [0, 0.25])
def test_a_model_that_skips_the_tests_gets_no_credit_for_fewer_failed_ones(use):
    frame, rng = team("sessions"), np.random.default_rng(1)
    metrics, calls = outcomes(frame, rng)
    is_skipped = (frame["model"] == "new").to_numpy() & (rng.random(len(frame)) >= use)
    is_test = pl.col("program") == "pytest"
    calls = tool_calls(calls.filter(~(is_test & pl.col("row").is_in(np.flatnonzero(is_skipped).tolist()))))
    calls = calls.with_columns(error_class=pl.when(is_test & pl.col("failed")).then(pl.lit("test")))
    rows = results(frame.with_columns(**metrics), tables={"tool_calls": calls}, permutations=0)[
        "explanations"
    ]
    rows = rows.filter(part="cause").select(field.name for field in fields(Figure))
    causes = [Figure(**row) for row in rows.to_dicts()]
    assert {cause.name for cause in causes} == {"pytest", "test"}
    assert all(map(sentences.follows_use, causes))


def test_a_gap_in_results_alone_is_not_blamed_on_corrections_or_the_shell():
    parts = [
        part for seed in range(10) for part in world("sessions").explain(seed, handicap=0.3).part("metric")
    ]
    # Results fall by 0.3. They weigh 0.47, and their two shares, of which about 86% is kept, 0.41.
    lost = np.mean([part.effect for part in parts if part.measure == "result_credit"])
    assert lost == pytest.approx(-0.3 * (0.47 + 0.86 * 0.41), abs=0.02)
    shares = [part for part in parts if part.measure in ("correction_credit", "shell_credit")]
    assert abs(np.mean([part.effect for part in shares])) < 0.002
    assert sum(part.ci_low < 0 < part.ci_high for part in shares) >= 17


def test_more_corrections_for_the_same_results_are_blamed_on_corrections():
    def corrected(sessions):
        return sessions.with_columns(pl.col("metric:correction_credit") / (1 + IS_NEW))

    parts = {part.measure: part for part in world("sessions").explain(2, corrected).part("metric")}
    assert parts["correction_credit"].ci_high < -0.05
    assert parts["result_credit"].ci_low < 0 < parts["result_credit"].ci_high


@pytest.mark.long
def test_with_equal_models_at_most_one_run_in_twenty_finds_a_cause():
    runs = [world(design, 800).explain(seed) for design in DESIGNS for seed in range(RUNS)]
    assert min(found.overall.tests for found in runs) >= 10
    claims = [found.part("cause") or any(f.significant for f in found.part("per_success")) for found in runs]
    assert np.mean([bool(each) for each in claims]) <= 0.05
    costs = [figure for found in runs for figure in found.part("per_success")]
    assert 0.92 <= np.mean([figure.ci_low < 0 < figure.ci_high for figure in costs]) <= 0.99
