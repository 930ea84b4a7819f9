"""The turn-level estimator."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

from netlift.studies.turn_effects import turn_effects
from tests.calibration.worlds_studies import conversations
from tests.studies.marts import results


def test_effects_and_errors_agree_with_a_clustered_regression():
    turns, sessions = conversations(np.random.default_rng(0), users=400)
    turns = turns.with_columns(turn=1, prior_corrections=0)
    found = turn_effects(turns, sessions, "user", None, 0.05).filter(metric="confirmation").head(2)
    rows = turns.join(sessions, on="position").with_columns(pl.col("confirmed").cast(int)).to_pandas()
    fit = smf.ols("confirmed ~ C(model, Sum) + previous_verdict", rows).fit(
        cov_type="cluster", cov_kwds={"groups": rows["user"]}
    )
    assert found["net_improvement"].to_list() == pytest.approx(fit.params.iloc[1:3].to_list())
    assert found["se"].to_list() == pytest.approx(fit.bse.iloc[1:3].to_list(), rel=0.03)


def test_a_model_that_takes_over_hard_turns_is_credited_for_them():
    def replies(model, first, verdict, good):
        place = np.arange(100)
        columns = {"session_id": (first + place).astype(str), "confirmed": place < 100 * good}
        turn = 1 if verdict == "none" else 2
        return pl.DataFrame(columns).with_columns(
            model=pl.lit(model), previous_verdict=pl.lit(verdict), turn=turn
        )

    # Every session starts with a. From a rejection, a is confirmed 20% of the time, and b 60%.
    turns = [replies("a", 0, "none", 0.9), replies("a", 100, "none", 0.9)]
    turns += [replies("a", 0, "rejected", 0.2), replies("b", 100, "rejected", 0.6)]
    tables = results(
        pl.DataFrame({"model": ["a"] * 200, "task_success": 1}), tables={"turns": pl.concat(turns)}
    )
    a, b = tables["turn_effects"].filter(scope="all", metric="confirmation").to_dicts()
    assert (b["p_actual"], b["p_expected"], b["headroom_share"]) == pytest.approx((0.6, 0.4, 1 / 3))
    assert (b["n_sessions"], b["n_shared_sessions"], b["clustered_by"]) == (100, 100, "session")
    assert a["overlap_share"] == pytest.approx(1 / 3)
    assert a["ci_high"] < 0 < b["ci_low"]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"confirmed": False}, "no_variance"),
        ({"confirmed": pl.lit(None, pl.Boolean)}, "insufficient_data"),
        ({"previous_verdict": "model"}, "no_overlap"),
        ({"model": pl.lit("a")}, "single_level"),
    ],
)
def test_without_an_estimate_the_status_says_why(change, status):
    turns, sessions = conversations(np.random.default_rng(0))
    found = turn_effects(turns.with_columns(**change), sessions, "user", 5, 0.05).filter(
        metric="confirmation"
    )
    assert set(found.select("status", "se").rows()) == {(status, None)}


def test_a_model_with_no_event_keeps_an_interval():
    turns, sessions = conversations(np.random.default_rng(0), praise=0.01)
    turns = turns.with_columns(praised=pl.col("praised") & (pl.col("model") != "0"))
    none = turn_effects(turns, sessions, "user", 5, 0.05).filter(metric="praise").row(0, named=True)
    assert none["p_actual"] == 0
    assert none["ci_high"] - none["ci_low"] > 0.01
