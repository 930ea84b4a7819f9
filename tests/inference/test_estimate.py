"""`estimate` against arithmetic and SciPy."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats

from netlift import estimate
from netlift.errors import UsageError


def run(frame, **options):
    table = estimate(frame, **{"outcomes": ["y"], "permutations": 0} | options)
    return {row["level"]: row for row in table.filter(metric="y").rows(named=True)}


def arms(**values):
    return pl.concat(
        pl.DataFrame({"y": np.asarray(y, float), "i": np.arange(len(y))}).with_columns(model=pl.lit(name))
        for name, y in values.items()
    )


def events(count, size):
    return np.arange(size) < count


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def mixed(rng):
    return pl.DataFrame(
        {
            "model": rng.choice(list("abc"), 900, p=[0.6, 0.25, 0.15]),
            "s": rng.integers(0, 4, 900),
            "user": rng.integers(0, 150, 900),
            "x": rng.normal(size=900),
            "y": rng.normal(size=900),
        }
    )


def test_two_samples_give_welchs_interval(rng):
    a, b = rng.normal(0, 2, 80), rng.normal(size=300)
    welch = stats.ttest_ind(a, b, equal_var=False)
    row = run(arms(a=a, b=b), baseline="b")["a"]
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(welch.confidence_interval())
    assert (row["df"], row["p_value"]) == pytest.approx((welch.df, welch.pvalue))
    assert row["seq_low"] < row["ci_low"] < row["ci_high"] < row["seq_high"]


@pytest.mark.parametrize("options", [{"strata": ["i"]}, {"strata": ["i"], "cluster": "i"}, {"cluster": "i"}])
def test_tasks_tried_by_both_give_the_paired_interval(rng, options):
    task = rng.normal(0, 3, 60)
    a, b = task + rng.normal(size=60), task + rng.normal(size=60)
    row = run(arms(a=a, b=b), baseline="b", **options)["a"]
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(stats.ttest_rel(a, b).confidence_interval())


def test_thousands_of_unbalanced_tasks_find_the_truth(rng):
    task = rng.normal(0, 3, 5000)
    frame = arms(
        **{name: task + gap + rng.normal(size=5000) for name, gap in zip("abcd", range(4), strict=True)}
    )
    frame = frame.filter((pl.col("model") != "d") | pl.Series(task[frame["i"].to_numpy()] > 0))
    row = run(frame, strata=["i"], cluster="i", permutations=100)["d"]
    assert row["effect"] == pytest.approx(1.5, abs=3 * row["se"])
    assert row["bridged_share"] == pytest.approx(3 * (task <= 0).sum() / len(frame))


@pytest.mark.parametrize(
    ("baseline", "weights"),
    [
        ("uniform", [1, 1, 1]),
        ("traffic", None),
        ("others", [0, 1, 1]),
        ("c", [0, 0, 1]),
        (["a", "b"], [1, 1, 0]),
    ],
)
def test_cell_means_are_weighted_by_the_strata_and_compared_with_the_baseline(mixed, baseline, weights):
    cells = mixed.with_columns(share=pl.len().over("s") / pl.len()).group_by("model", "s", "share").mean()
    means = cells.group_by("model").agg((pl.col("y") * pl.col("share")).sum()).sort("model")["y"]
    weights = weights or mixed["model"].value_counts().sort("model")["count"]
    expected = means[0] - np.average(means, weights=weights)
    assert run(mixed, strata=["s"], baseline=baseline)["a"]["effect"] == pytest.approx(expected)


def test_propensities_and_weights_are_self_normalised(mixed, rng):
    frame = mixed.with_columns(p=rng.uniform(0.1, 1, 900), w=rng.uniform(1, 3, 900))
    a, b = (np.average(f["y"], weights=f["w"] / f["p"]) for f in (frame.filter(model=m) for m in "ab"))
    assert run(frame, propensity="p", weight="w", baseline="b")["a"]["effect"] == pytest.approx(a - b)


def test_a_covariate_gives_the_least_squares_coefficient(mixed):
    frame = mixed.filter(pl.col("model") != "c").with_columns(x=pl.col("x") + 2 * (pl.col("model") == "a"))
    frame = frame.with_columns(y=pl.col("y") + pl.col("x"))
    x = np.column_stack([frame["model"] == "a", frame["x"], np.ones(len(frame))])
    solve = np.linalg.pinv(x)
    residual = frame["y"].to_numpy() - x @ solve @ frame["y"].to_numpy()
    row = run(frame, covariates=["x"], method="stratified", baseline="b")["a"]
    assert row["effect"] == pytest.approx(solve[0] @ frame["y"].to_numpy())
    assert row["se"] == pytest.approx(np.linalg.norm(solve[0] * residual), rel=0.01)


def test_a_covariate_that_follows_the_model_leaves_no_overlap(mixed):
    frame = mixed.with_columns(harness=pl.col("model").replace("c", "b"))
    assert run(frame, covariates=["harness"])["a"]["status"] == "no_overlap"


def test_absent_levels_are_bridged_by_the_additive_fit(mixed):
    frame = mixed.filter(
        ~((pl.col("model") == "a") & (pl.col("s") > 1)), ~((pl.col("model") == "c") & (pl.col("s") < 2))
    )
    x = np.column_stack([frame["s"] == s for s in range(4)] + [frame["model"] == m for m in "abc"]).astype(
        float
    )
    fit = np.linalg.lstsq(x, frame["y"].to_numpy())[0]

    def mean(model):
        cells = [frame.filter(model=model, s=s)["y"].mean() for s in range(4)]
        filled = [fit[s] + fit[4 + "abc".index(model)] if c is None else c for s, c in enumerate(cells)]
        return np.average(filled, weights=x[:, :4].sum(axis=0))

    assert run(frame, strata=["s"], baseline="c")["a"]["effect"] == pytest.approx(mean("a") - mean("c"))


def test_a_level_that_shares_no_stratum_has_no_overlap(mixed):
    rows = run(mixed.with_columns(s=pl.col("model") == "a"), strata=["s"])
    assert [rows[m]["status"] for m in "abc"] == ["no_overlap", "ok", "ok"]
    assert rows["b"]["effect"] == pytest.approx(-rows["c"]["effect"])


def test_thin_levels_show_their_rate_and_stay_out_of_the_baseline():
    rows = run(arms(a=events(20, 40), b=events(10, 40), c=events(9, 9)))
    assert (rows["c"]["status"], rows["c"]["rate"], rows["c"]["effect"]) == ("insufficient_data", 1, None)
    assert rows["a"]["effect"] == pytest.approx(0.125)


def test_the_minimum_counts_assigned_units(mixed):
    rows = run(mixed.with_columns(user="model"), cluster="user")
    assert {(row["status"], row["n_units"]) for row in rows.values()} == {("insufficient_data", 1)}


def test_one_level_or_one_value_has_a_reason_and_no_interval():
    assert run(arms(a=events(20, 40)))["a"]["status"] == "single_level"
    flat = run(arms(a=np.full(40, 0.1), b=np.full(50, 0.1)), permutations=10)["a"]
    assert (flat["status"], flat["ci_low"], flat["p_value"]) == ("no_variance", None, None)
    assert run(arms(a=events(20, 40), b=events(20, 40)), strata=["i"])["a"]["status"] == "no_variance"


@pytest.mark.parametrize(("a", "b"), [((0, 400), (12, 4000)), ((3, 500), (9, 500)), ((300, 300), (0, 300))])
def test_rare_outcomes_get_newcombes_interval(a, b):
    (p, low_a, high_a), (q, low_b, high_b) = (
        (k / n, *stats.binomtest(k, n).proportion_ci(method="wilson")) for k, n in (a, b)
    )
    expected = p - q - np.hypot(p - low_a, high_b - q), p - q + np.hypot(high_a - p, q - low_b)
    row = run(arms(a=events(*a), b=events(*b)), baseline="b")["a"]
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("outcome", [pl.col("y"), pl.col("y") > 0, pl.col("y") > 2])
@pytest.mark.parametrize("model", [pl.col("user") % 2, pl.col("model").replace("a", "0")])
def test_repeating_every_users_sessions_does_not_narrow_the_interval(mixed, outcome, model):
    frame = mixed.with_columns(model=model, y=outcome)
    once, repeated = (run(pl.concat([frame] * k), strata=["s"], cluster="user")["0"] for k in (1, 10))
    assert repeated["ci_high"] - repeated["ci_low"] >= 0.999 * (once["ci_high"] - once["ci_low"])


def test_a_model_with_no_commands_loses_that_metric_only(mixed):
    frame = mixed.with_columns(shell=pl.when(pl.col("model") != "c").then("x"), complaint=False)
    table = estimate(frame, outcomes=["y", "shell", "complaint"], permutations=0)
    assert table["status"].to_list() == [*["ok"] * 5, "insufficient_data", *["no_variance"] * 3]
    assert table["ci_low"].is_null().to_list() == [False] * 5 + [True] * 4
    assert_frame_equal(table.head(3), estimate(mixed, outcomes=["y"], permutations=0))


@pytest.mark.parametrize("kind", [pl.Int8, pl.Boolean, pl.Float32, pl.String, pl.Categorical])
def test_levels_strata_and_clusters_may_be_of_any_type(mixed, kind):
    plain = mixed.with_columns(model=(pl.col("model") == "a").cast(int), s=pl.col("s") % 2)
    labels = pl.col("model", "s")
    typed = plain.with_columns(
        (labels.cast(pl.String) if kind == pl.Categorical else labels).cast(kind), pl.col("user").cast(float)
    )
    tables = [
        estimate(f, outcomes="y", strata="s", cluster="user", baseline=f["model"][0], permutations=0)
        for f in (plain, typed)
    ]
    assert_frame_equal(tables[0].drop("level"), tables[1].drop("level"))


def test_a_baseline_with_no_weight_is_not_swapped_for_another(mixed):
    with pytest.raises(UsageError, match="unknown baseline 'c'"):
        run(mixed.with_columns(w=pl.col("model") != "c"), weight="w", baseline="c")


def test_a_missing_covariate_is_adjusted_for_as_missing(mixed):
    frame = mixed.with_columns(gone=pl.col("x") > 0.5).with_columns(x=pl.when(~pl.col("gone")).then("x"))
    filled = frame.with_columns(pl.col("x").fill_null(0))
    expected = run(filled, covariates=["x", "gone"], method="stratified")["a"]["effect"]
    assert run(frame, covariates=["x"], method="stratified")["a"]["effect"] == pytest.approx(expected)


def test_a_covariate_in_a_paired_design_gives_the_regression_of_the_differences(rng):
    x = rng.normal([[1], [0]], 1, (2, 80))
    y = 2 * x + rng.normal(0, 3, 80) + rng.normal(size=(2, 80))
    frame = arms(a=y[0], b=y[1]).with_columns(x=x.ravel())
    fit = stats.linregress(x[0] - x[1], y[0] - y[1])
    row = run(frame, strata=["i"], covariates=["x"], method="stratified", baseline="b")["a"]
    assert row["effect"] == pytest.approx(fit.intercept)
    assert row["se"] == pytest.approx(fit.intercept_stderr, rel=0.15)


def test_one_persons_sessions_count_as_independent_and_the_table_says_so(mixed):
    row = run(mixed.with_columns(user=1), cluster="user")["a"]
    assert row["se"] == pytest.approx(run(mixed)["a"]["se"])
    assert "independent" in row["note"]


@pytest.mark.parametrize(("halved", "warned"), [(False, False), (True, True)])
def test_thin_strata_get_a_note_only_if_the_propensities_cannot_be_the_routers(halved, warned):
    rng = np.random.default_rng(0)
    chance = rng.uniform(0.1, 0.9, 3000)
    model = rng.random(3000) < chance
    logged = np.where(model, chance / (1 + halved), 1 - chance)
    frame = pl.DataFrame({"model": model, "p": logged, "s": rng.integers(0, 150, 3000), "y": chance})
    table = estimate(frame, outcomes=["y"], strata=["s"], propensity="p", permutations=0)
    assert ("too small" in (table["note"][0] or "")) == warned


def test_nulls_are_left_out_of_their_metric_only(mixed):
    frame = mixed.with_columns(y=pl.when(pl.col("x") > 0).then("y"))
    both = estimate(frame, outcomes=["x", "y"], strata=["s"], permutations=0)
    alone = [estimate(frame.drop_nulls(k), outcomes=[k], strata=["s"], permutations=0) for k in "xy"]
    assert_frame_equal(both.drop("null_share"), pl.concat(alone).drop("null_share"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strata": ["week"]}, "no column 'week'"),
        ({"outcomes": ["model"], "treatment": "s"}, "must hold numbers"),
        ({"propensity": "s"}, "propensity 's' must be above 0"),
        ({"weight": "x"}, "weight 'x' must be 0 or more"),
        ({"baseline": "z"}, "unknown baseline 'z'"),
        ({"method": "ols"}, "unknown method"),
        ({"alpha": 5}, "alpha"),
        ({"permutations": 99.5}, "permutations must be a whole number"),
        ({"outcomes": []}, "at least one column"),
        ({"outcomes": ["s"], "treatment": "s"}, "cannot be an outcome"),
        ({"baseline": 3}, "unknown baseline '3'"),
        ({"strata": ["model"]}, "cannot be adjusted for"),
        ({"cluster": "user", "unit": "s"}, "spans clusters"),
    ],
)
def test_wrong_arguments_name_their_cause(mixed, options, cause):
    with pytest.raises(UsageError, match=cause):
        run(mixed, **options)


@settings(max_examples=80)
@given(
    seed=st.integers(0, 1000),
    rows=st.sampled_from([0, 1, 70, 130, 400]),
    strata=st.sampled_from([1, 3, 40, 300]),
    users=st.sampled_from([1, 12, 60, 1000]),
    rate=st.sampled_from([0, 0.01, 0.5]),
    baseline=st.sampled_from(["uniform", "traffic", "others"]),
    tied=st.booleans(),
    covariates=st.sampled_from([(), ("x",)]),
)
def test_any_frame_gives_an_interval_or_a_reason_in_any_order(
    seed, rows, strata, users, rate, baseline, tied, covariates
):
    rng = np.random.default_rng(seed)
    user = rng.integers(0, users, rows)
    frame = pl.DataFrame(
        {
            "model": user % 2 if tied else rng.integers(0, 3, rows),
            "user": user,
            "s": rng.integers(0, strata, rows),
            "x": rng.normal(size=rows),
            "y": rng.random(rows) < rate,
            "z": np.where(rng.random(rows) < 0.3, np.nan, rng.lognormal(size=rows)),
        }
    )
    options = {"strata": ["s"], "cluster": "user", "covariates": covariates, "baseline": baseline}
    options["method"] = "stratified"
    table, reordered = (
        estimate(f, outcomes=["y", "z"], permutations=20, **options) for f in (frame, frame.reverse())
    )
    assert_frame_equal(table, reordered, check_exact=True)
    for row in table.rows(named=True):
        assert all(np.isfinite(value) for value in row.values() if isinstance(value, float))
        if row["status"] == "ok":
            assert row["seq_low"] <= row["ci_low"] < row["effect"] < row["ci_high"] <= row["seq_high"]
            assert row["se"] > 0
            assert 0 < row["p_value"] <= row["p_adjusted"] <= 1
        else:
            assert (row["effect"], row["se"], row["p_value"]) == (None, None, None)
