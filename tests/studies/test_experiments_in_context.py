"""An experiment among other traffic: earlier history, other levels, other work, and uneven grading."""

import numpy as np
import polars as pl
import pytest

from netlift.studies.grading import uneven_grading
from tests.calibration import teams
from tests.studies.marts import results, row
from tests.studies.test_observational import answers, quick, rng


def traffic(seed, n, days, share_new=0.5, effect=0.0, **columns):
    draw = rng(seed)
    is_new = draw.random(n) < share_new
    frame = teams.sessions(draw, draw.integers(*days, n), is_new, 0.5 + effect * is_new, **columns)
    return frame.with_columns(unit=pl.lit(None, pl.String), propensity=pl.lit(None, pl.Float64))


def assigned(frame):
    return frame.with_columns(unit=pl.lit("session"), propensity=0.5)


@pytest.mark.parametrize(("last_day", "design"), [(14, "randomized"), (35, "observational")])
def test_a_third_level_does_not_let_history_outvote_an_experiment(last_day, design):
    history = traffic(0, 1500, (0, 21), effect=0.25)
    third = traffic(1, 200, (0, last_day)).with_columns(model=pl.lit("third"))
    tables, new, verdict = answers(pl.concat([history, third, assigned(traffic(2, 400, (21, 35)))]))
    gap = new["net_improvement"] - row(tables, "old", "overall")["net_improvement"]
    assert (new["design"], gap) == (design, pytest.approx(verdict.effect, abs=0.005))
    retired = row(tables, "third", "overall")
    assert retired["status"] == {"observational": "ok", "randomized": "no_overlap"}[design]
    assert ("never overlapped" in (retired["next_step"] or "")) == (design == "randomized")


def test_an_experiment_on_easy_work_claims_nothing_about_the_rest():
    easy = assigned(traffic(0, 1200, (0, 28), effect=0.2, complexity=np.zeros(1200, int)))
    hard = traffic(1, 1200, (0, 28), share_new=0, complexity=np.full(1200, 2))
    _, new, verdict = answers(pl.concat([easy, hard]))
    assert (new["design"], new["missed_work"], new["rank_worst"]) == ("randomized", "high complexity", 2)
    assert "shared work only. new has yet to be tried on: high complexity." in verdict.reason
    assert (verdict.verdict, verdict.effect > 0.1) == ("hold", True)


def test_without_an_experiment_the_verdict_keeps_to_the_leaderboards_window():
    recent = traffic(0, 400, (0, 28))
    _, new, _ = answers(recent)
    _, _, verdict = answers(pl.concat([traffic(1, 1500, (-90, -60), effect=0.3), recent]))
    assert (verdict.verdict, verdict.effect) == ("hold", pytest.approx(2 * new["net_improvement"]))


def experiment(name, seed, days, effect, n=600, arms=("old", "new")):
    frame = assigned(traffic(seed, n, days, effect=effect))
    return frame.with_columns(pl.col("model").replace(["old", "new"], list(arms)), experiment=pl.lit(name))


def one_answer(*frames):
    """The verdict, after checking that its effect is the leaderboard's gap."""
    tables, _, verdict = answers(pl.concat(frames, how="diagonal"))
    [gap] = tables["comparisons"].filter(scope="all", metric="overall", level="new", other="old").to_dicts()
    assert (gap["design"], gap["net_improvement"]) == (verdict.design, pytest.approx(verdict.effect))
    return verdict


def test_until_an_experiment_has_thirty_units_an_arm_both_read_the_history_and_nothing_ships():
    verdict = one_answer(traffic(0, 1500, (0, 21), effect=0.25), experiment("june", 1, (21, 28), 0, n=30))
    assert (verdict.design, verdict.verdict, 0 < verdict.low < 0.25) == ("observational", "hold", True)
    assert "before its experiment has a result" in verdict.reason


@pytest.mark.parametrize(("days", "truth"), [((0, 14), -0.2), ((14, 28), 0)])
def test_a_rerun_replaces_an_experiment_and_two_at_once_are_pooled(days, truth):
    verdict = one_answer(experiment("a", 0, days, 0.2), experiment("b", 1, (14, 28), -0.2))
    assert verdict.effect == pytest.approx(truth, abs=0.08)


def test_experiments_that_link_two_arms_through_a_third_are_pooled():
    verdict = one_answer(
        experiment("a", 0, (0, 7), 0.2),
        experiment("b", 1, (7, 14), 0, arms=("old", "third")),
        experiment("c", 2, (14, 21), 0, arms=("third", "new")),
    )
    assert "pooled" in verdict.reason


def test_a_rerun_of_two_arms_leaves_the_third_linked():
    pilot = [experiment("a", 0, (0, 7), 0.2), experiment("a", 1, (0, 7), 0.3, arms=("old", "third"))]
    tables, _, verdict = answers(pl.concat([*pilot, experiment("b", 2, (7, 14), -0.2)]))
    gaps = dict(
        tables["comparisons"]
        .filter(scope="all", metric="overall", other="old")["level", "net_improvement"]
        .rows()
    )
    assert gaps["new"] == pytest.approx(verdict.effect, abs=0.002)
    assert gaps == pytest.approx({"new": -0.2, "third": 0.3}, abs=0.08)


def graded(frame, is_graded):
    """Two in five successes leave evidence."""
    evidence = pl.col("task_success") & pl.Series(rng(2).random(len(frame)) < 0.4)
    frame = frame.with_columns(task_success=pl.when(is_graded).then("task_success"), evidence=evidence)
    return frame.with_columns(result_credit=pl.coalesce("task_success", "evidence"))


@pytest.mark.parametrize(("effect", "hides_failures"), [(0, False), (0, True), (0.25, False)])
def test_being_graded_more_or_less_often_does_not_move_overall(effect, hides_failures):
    frame = assigned(traffic(0, 4000, (0, 28), effect=effect))
    by_chance = pl.Series(rng(1).random(4000) < np.where(frame["model"] == "new", 0.9, 0.5))
    successes = pl.col("task_success") | (pl.col("model") == "old")
    verdict = one_answer(graded(frame, successes if hides_failures else by_chance))
    assert verdict.effect == pytest.approx(0.4 * effect, abs=0.03)
    assert verdict.verdict == ("ship" if effect else "hold")


@pytest.mark.parametrize("ungraded", [0.05, 0.4])
def test_a_model_that_fails_more_often_does_not_lead_on_evidence_by_being_graded_less(ungraded):
    frame = assigned(traffic(0, 12_000, (0, 28), effect=-0.15))
    is_new = (frame["model"] == "new").to_numpy()
    frame = frame.with_columns(
        evidence=rng(2).random(12_000) < 0.5 + 0.1 * is_new,
        task_success=pl.when(pl.Series(rng(3).random(12_000) > ungraded * is_new)).then("task_success"),
    ).with_columns(result_credit=pl.coalesce("task_success", "evidence"))
    new = row(results(frame, permutations=0), "new", "overall")
    if ungraded < 0.15:
        assert 2 * new["net_improvement"] == pytest.approx(-0.15, abs=0.03)
    else:
        assert "behind on outcomes" in new["leader_veto"]
    assert new["rank_worst"] == 2


def test_outcomes_leave_the_score_by_degrees_and_not_for_a_different_mix_of_work():
    place = pl.int_range(2000)
    frame = pl.select(position=place, level=place % 2, block=0, cluster=None, **{"metric:result_credit": 1.0})

    def uneven(is_graded, rows=frame):
        return uneven_grading(
            rows.with_columns(pl.when(is_graded).then(1.0).alias("metric:task_success")), "block"
        )

    shares = [uneven((place >= 1000) | ((place % 2 == 1) & (place < 2 * more))) for more in range(120)]
    assert (shares[0], shares[40], shares[-1]) == (0, 0, 1)
    assert np.abs(np.diff(shares)).max() < 0.03
    mixed = frame.with_columns(block=place % 10 < 3 + 5 * pl.col("level"))
    assert uneven(pl.col("block"), mixed) == 0


def test_a_level_whose_logs_show_no_kind_of_task_is_still_compared():
    frame = traffic(0, 600, (0, 21), user=0).drop("unit", "propensity")
    new = quick(frame.with_columns(pl.when(model="new").then("task_kind")))
    assert (new["status"], "task kind" in new["adjusted_for"]) == ("ok", False)
