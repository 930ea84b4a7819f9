"""`estimate` against other libraries, where they do the same thing."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import tea_tasting
from doubleml import DoubleMLData, DoubleMLIRM
from scipy import special, stats
from sklearn.linear_model import LinearRegression, LogisticRegression

from netlift import estimate


def gap(frame, **options):
    """Model 1 against model 0."""
    table = estimate(frame, **{"outcomes": ["y"], "baseline": 0, "permutations": 0} | options)
    return table.filter(level="1").row(0, named=True)


@pytest.fixture
def users():
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(600), rng.integers(1, 9, 600))
    x = rng.normal(size=len(user))
    y = rng.normal(size=600)[user] + x + rng.normal(size=len(user))
    columns = {"user": user, "tied": user % 2, "mixed": rng.integers(0, 2, len(user)), "x": x, "y": y}
    return pl.DataFrame(columns | {"p": rng.uniform(0.3, 0.9, len(user))})


@pytest.mark.parametrize("treatment", ["tied", "mixed"])
@pytest.mark.parametrize("covariates", [[], ["x"]])
@pytest.mark.parametrize("propensity", [None, "p"])
def test_clustered_errors_agree_with_statsmodels(users, treatment, covariates, propensity):
    x = sm.add_constant(users.select(treatment, *covariates).to_numpy().astype(float))
    model = sm.WLS(users["y"].to_numpy(), x, 1 / users["p"].to_numpy() if propensity else 1.0)
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": users["user"].to_numpy()})
    row = gap(
        users,
        treatment=treatment,
        cluster="user",
        covariates=covariates,
        propensity=propensity,
        method="stratified",
    )
    assert row["effect"] == pytest.approx(fit.params[1])
    # The two correct for leverage in different ways.
    assert row["se"] == pytest.approx(fit.bse[1], rel=0.005)


def test_permutations_agree_with_scipys_enumeration():
    rng = np.random.default_rng(1)
    a, b = rng.uniform(0.3, 1.3, 9), rng.uniform(0, 1.2, 8)
    exact = stats.permutation_test(
        (a, b),
        lambda a, b, axis: np.abs(stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic),
        n_resamples=np.inf,
        alternative="greater",
        vectorized=True,
    )
    frame = pl.DataFrame({"model": [1] * 9 + [0] * 8, "y": [*a, *b]})
    assert gap(frame, permutations=100_000, min_units=8)["p_value"] == pytest.approx(exact.pvalue, abs=0.005)


def test_sign_flips_agree_with_scipys_paired_test():
    rng = np.random.default_rng(2)
    b = rng.normal(0, 3, 14)
    a = b + rng.normal(0.4, 1, 14)
    exact = stats.permutation_test((a - b,), np.mean, permutation_type="samples", n_resamples=np.inf)
    frame = pl.DataFrame({"model": [1] * 14 + [0] * 14, "task": [*range(14)] * 2, "y": [*a, *b]})
    row = gap(frame, strata=["task"], cluster="task", permutations=100_000)
    assert row["p_value"] == pytest.approx(exact.pvalue, abs=0.005)


@pytest.mark.parametrize(("covariate", "tolerance"), [(None, 1e-9), ("x", 2e-4)])
def test_means_and_cuped_agree_with_tea_tasting(users, covariate, tolerance):
    theirs = tea_tasting.Mean("y", covariate).analyze(users, 0, 1, "mixed")
    row = gap(users, treatment="mixed", covariates=[covariate] if covariate else [], method="stratified")
    expected = theirs.effect_size, theirs.effect_size_ci_lower, theirs.effect_size_ci_upper
    assert (row["effect"], row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=tolerance)


def test_sessions_of_assigned_users_agree_with_tea_tastings_delta_method(users):
    totals = users.group_by("user", "tied").agg(pl.col("y").sum(), sessions=pl.len().cast(pl.Int64))
    theirs = tea_tasting.RatioOfMeans("y", "sessions").analyze(totals, 0, 1, "tied")
    row = gap(users, treatment="tied", cluster="user")
    assert row["effect"] == pytest.approx(theirs.effect_size)
    assert row["se"] == pytest.approx(theirs.effect_size / theirs.statistic, rel=0.005)


def test_dml_agrees_with_doubleml_given_the_true_form_of_the_models():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(4000, 2))
    terms = np.column_stack([x, x[:, 0] * x[:, 1], np.sin(2 * x[:, 0])])
    model = (rng.random(4000) < special.expit(terms @ [0, 0.3, 0.4, 0.6])).astype(int)
    y = terms @ [0.5, 0, 1, 1] + model * (0.5 + 0.5 * x[:, 0]) + rng.normal(size=4000)
    data = DoubleMLData.from_arrays(terms, y, model)
    theirs = DoubleMLIRM(
        data, LinearRegression(), LogisticRegression(), normalize_ipw=True, draw_sample_splitting=False
    )
    fold = np.arange(4000) % 5
    theirs.set_sample_splitting(
        [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(5)]
    ).fit()
    row = gap(
        pl.DataFrame({"model": model, "a": x[:, 0], "b": x[:, 1], "y": y}),
        covariates=["a", "b"],
        method="dml",
    )
    assert row["effect"] == pytest.approx(theirs.coef[0], abs=0.4 * theirs.se[0])
    assert row["se"] == pytest.approx(theirs.se[0], rel=0.06)
