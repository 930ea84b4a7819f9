"""An experiment among other traffic: earlier history, other levels, other work, and uneven grading."""

import numpy as np
import polars as pl
import pytest

from tests.calibration import teams
from tests.studies.marts import row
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
    assert (row(tables, "third", "overall")["status"] == "ok") == (design == "observational")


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


@pytest.mark.parametrize("effect", [0, 0.2])
def test_being_graded_more_often_is_no_lead(effect):
    frame = assigned(traffic(0, 2000, (0, 28), effect=effect))
    graded = rng(1).random(2000) < np.where(frame["model"] == "new", 0.9, 0.5)
    frame = frame.with_columns(
        task_success=pl.when(pl.Series(graded)).then("task_success"), evidence=rng(2).random(2000) < 0.1
    ).with_columns(result_credit=pl.coalesce("task_success", "evidence"))
    _, new, verdict = answers(frame)
    assert (verdict.low > 0, verdict.verdict) == (True, "ship" if effect else "hold")
    assert (new["rank_worst"] == 1, new["leader_veto"] is None) == (bool(effect), bool(effect))


def test_a_level_whose_logs_show_no_kind_of_task_is_still_compared():
    frame = traffic(0, 600, (0, 21), user=0).drop("unit", "propensity")
    new = quick(frame.with_columns(pl.when(model="new").then("task_kind")))
    assert (new["status"], "task kind" in new["adjusted_for"]) == ("ok", False)
