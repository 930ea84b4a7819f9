"""What is adjusted for, and how sessions are weighted, given how they got their levels."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netlift.studies.session_weights import user_cap_weights
from tests.studies.marts import counts, results, row


def with_components(*groups):
    """Each group is a model, its harness, its share of successes and, if not native, its format."""
    return pl.concat(
        counts(**{model: (good, 0.1)}).with_columns(
            components=pl.lit(json.dumps({"harness": harness})), source_format=pl.lit((*source, "native")[0])
        )
        for model, harness, good, *source in groups
    )


def test_each_component_is_adjusted_for_the_other():
    # b is 10 points better, and v2 is 20. a mostly runs in v2.
    a1, a2, b1, b2 = ("a", "v1", 0.4), ("a", "v2", 0.6), ("b", "v1", 0.5), ("b", "v2", 0.7)
    tables = results(with_components(a1, a2, a2, a2, b1, b1, b1, b2))
    model, harness = row(tables, "b", "task_success"), row(tables, "v2", "task_success")
    assert (model["rate"], model["net_improvement"]) == pytest.approx((0.55, 0.05))
    assert (harness["component"], harness["net_improvement"]) == ("harness", pytest.approx(0.1))
    assert "harness" in model["adjusted_for"]


def test_components_that_always_change_together_are_not_compared():
    frame = with_components(("a", "v1", 0.4), ("b", "v2", 0.7))
    board = results(frame)["leaderboard"].filter(metric="overall", scope="all")
    assert board["status"].to_list() == ["no_overlap"] * 4
    assert "model cannot be separated from harness" in board["note"][0]
    assert row(results(frame, components=()), "b", "overall")["status"] == "ok"


def test_models_in_different_products_are_ranked_with_their_harness_and_it_is_said():
    tables = results(with_components(("a", "x", 0.4, "x"), ("b", "x", 0.5, "x"), ("c", "y", 0.9, "y")))
    c = row(tables, "c", "task_success")
    assert c["net_improvement"] == pytest.approx(0.3)
    assert "a, b (with x); c (with y). A gap between groups includes the effect of harness" in c["note"]
    assert row(tables, "y", "task_success")["status"] == "no_overlap"


def test_inside_a_product_the_harness_is_still_held_equal():
    a1, a2, b1, b2 = ("a", "1", 0.4, "x"), ("a", "2", 0.6, "x"), ("b", "1", 0.4, "x"), ("b", "2", 0.6, "x")
    tables = results(with_components(a1, a2, a2, b1, b1, b2, ("c", "y", 0.8, "y")))
    assert [row(tables, level, "task_success")["adjusted_rate"] for level in "abc"] == pytest.approx(
        [0.5, 0.5, 0.8]
    )


@pytest.mark.parametrize("harnesses", [("v", "v", "v"), ("a1", "a2", "b1"), (None, None, "v")])
def test_a_constant_nested_or_unrecorded_component_leaves_the_models_comparable(harnesses):
    frame = with_components(*zip("aab", harnesses, (0.4, 0.4, 0.6), strict=True))
    b = row(results(frame), "b", "task_success")
    assert b["net_improvement"] == pytest.approx(0.1)
    assert (b["note"] is None) == (harnesses[0] == "v")


def test_an_experiment_is_analysed_alone_unless_a_level_ran_only_outside_it():
    assigned = counts(a=(0.6, 0.1), b=(0.5, 0.1)).with_columns(unit=pl.lit("session"), propensity=0.5)
    chosen = counts(a=(0.2, 0.1), b=(0.9, 0.1), c=(0.5, 0.1))
    alone = row(results(pl.concat([assigned, chosen.head(400)], how="diagonal")), "a", "task_success")
    assert (alone["design"], alone["net_improvement"]) == ("randomized", pytest.approx(0.05))
    assert (alone["n"], alone["n_units"], alone["rate"]) == (400, 200, 0.4)
    mixed = row(results(pl.concat([assigned, chosen], how="diagonal")), "a", "overall")
    assert mixed["design"] == "observational"
    assert "400 of the 800 sessions" in mixed["note"]
    assert row(results(assigned.with_columns(propensity=1.0)), "a", "overall")["design"] == "observational"


def test_a_ramp_is_estimated_per_phase():
    def phase(share, good):
        split = json.dumps({"a": 1 - share, "b": share})
        arms = [counts(a=(good, 0.1))] * round((1 - share) / share) + [counts(b=(good, 0.1))]
        return pl.concat(arms).with_columns(split=pl.lit(split), split_phase=pl.lit(split))

    frame = pl.concat([phase(0.1, 0.3), phase(0.5, 0.8)]).with_columns(
        unit=pl.lit("user"),
        user_key=pl.int_range(pl.len()).cast(pl.String),
        propensity=pl.col("split").str.json_path_match("$.b").cast(pl.Float64),
    )
    chance = pl.col("propensity")
    frame = frame.with_columns(propensity=pl.when(model="b").then(chance).otherwise(1 - chance))
    b = row(results(frame), "b", "task_success")
    assert (b["rate"], b["net_improvement"], b["design"]) == (0.55, pytest.approx(0, abs=1e-9), "randomized")


def test_switchers_are_analysed_as_assigned_and_reported_with_conflicts():
    place = pl.int_range(pl.len())
    frame = counts(a=(0.6, 0.1), b=(0.5, 0.1)).with_columns(
        unit=pl.lit("user"),
        propensity=0.5,
        user_key=(place % 399).cast(pl.String),
        last_model=pl.when(place.is_between(350, 389)).then(pl.lit("a")).otherwise("model"),
    )
    tables = results(frame)
    b = row(tables, "b", "task_success")
    # The user with two arms counts once, in a, with one success in two sessions.
    assert (b["n"], b["net_improvement"]) == (200, pytest.approx((100 / 199 - 119.5 / 200) / 2))
    assert "40 of 400" in b["note"]
    kept = tables["adherence"].select("level", "switched", "switched_share", "conflicting_users")
    assert kept.rows() == [("a", 0, 0, 1), ("b", 40, 0.2, 1)]


def test_users_who_never_change_arms_are_the_units_when_the_log_does_not_say():
    users = (pl.int_range(pl.len()) // 4).cast(pl.String)
    frame = counts(a=(0.6, 0.1), b=(0.5, 0.1)).with_columns(unit=pl.lit("unsaid"), user_key=users)
    assert row(results(frame), "a", "overall")["n_units"] == 50


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 400), min_size=1, max_size=40))
def test_no_user_outweighs_five_average_ones_and_repeating_changes_no_weight(sizes):
    user = np.repeat(np.arange(len(sizes)), np.array(sizes) ** 2 // 400 + 1)
    weight = user_cap_weights(pl.Series(user), 5).to_numpy()
    totals = np.bincount(user, weight)
    assert totals.max() <= 5 * totals.mean() * (1 + 1e-9)
    assert weight.min() == pytest.approx(1) or totals.max() == pytest.approx(5 * totals.mean())
    assert user_cap_weights(pl.Series(np.tile(user, 3)), 5).to_numpy() == pytest.approx(np.tile(weight, 3))


def test_one_huge_user_does_not_decide_and_repeats_do_not_narrow_the_interval():
    light = counts(a=(0.5, 0.1), b=(0.5, 0.1)).with_columns(user_key=pl.int_range(pl.len()).cast(pl.String))
    frame = pl.concat([light, *[counts(a=(1, 0.1)).with_columns(user_key=pl.lit("bot"))] * 4])
    tables = results(frame)
    a, cap = row(tables, "a", "task_success"), 5 * 400 / 396
    assert (a["rate"], a["adjusted_rate"]) == pytest.approx((0.9, (100 + cap) / (200 + cap)))
    shown = tables["overlap"].filter(scope="all", level="a").select("capped_share", "top_user_share").row(0)
    assert shown == pytest.approx((0.8, cap / (200 + cap)))
    again = row(results(pl.concat([frame] * 10)), "a", "task_success")
    assert again["ci_high"] - again["ci_low"] >= 0.99 * (a["ci_high"] - a["ci_low"])


def test_a_session_one_half_life_older_counts_half():
    old = counts(a=(0.2, 0.1), b=(0.5, 0.1)).with_columns(session_date=date(2026, 6, 20))
    new = counts(a=(0.8, 0.1), b=(0.5, 0.1)).with_columns(session_date=date(2026, 6, 30))
    a = row(results(pl.concat([old, new]), half_life_days=10), "a", "task_success")
    assert (a["rate"], a["adjusted_rate"]) == pytest.approx((0.5, 0.6))


def test_history_from_before_the_window_narrows_the_interval():
    rng = np.random.default_rng(3)
    user, during = np.tile(np.repeat(np.arange(400), 6), 2), np.repeat([False, True], 2400)
    treated = during & (user % 2 == 1)
    frame = pl.DataFrame(
        {
            "user_key": user.astype(str),
            "model": np.where(treated, "b", "a"),
            "task_success": rng.random(4800) < 0.9 * rng.beta(0.5, 0.5, 400)[user] + 0.1 * treated,
            "during": during,
        }
    ).with_columns(
        started_at=pl.when("during").then(date(2026, 6, 25)).otherwise(date(2026, 1, 5)),
        unit=pl.when("during").then(pl.lit("user")),
        propensity=0.5,
    )
    frame = frame.with_columns(session_date="started_at")
    plain, reduced = (row(results(frame, window=30, cuped=on), "b", "task_success") for on in (False, True))
    # Users' means have variance 0.101, and six sessions add 0.024: the two periods correlate at 0.81.
    assert 1 - (reduced["se"] / plain["se"]) ** 2 == pytest.approx(0.81**2, abs=0.07)
    assert reduced["ci_low"] < 0.05 < reduced["ci_high"]
    assert (reduced["design"], reduced["rate"]) == ("randomized", plain["rate"])
    # The same sessions after the first assignment are outcomes, and are not used.
    later = frame.with_columns(pl.col("started_at").replace(date(2026, 1, 5), date(2026, 6, 26)))
    assert row(results(later, window=30), "b", "task_success")["se"] == plain["se"]
