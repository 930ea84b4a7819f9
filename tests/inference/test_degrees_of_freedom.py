"""Critical values for dominant clusters, against a simulation of the working model."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from netlift.inference import Question
from netlift.inference.estimators.stratified import fit_stratified
from netlift.inference.sample import read_sample
from netlift.inference.variance import degrees_of_freedom


def test_the_exact_critical_value_is_exceeded_in_one_simulation_of_twenty(monkeypatch):
    monkeypatch.setattr(degrees_of_freedom, "_CORRECTION_SHARE", 1.0)
    rng = np.random.default_rng(0)
    size = np.array([40, 25, 12] + [3] * 17)
    user = np.repeat(np.arange(20), size)
    # A user's sessions are all alike, so the working model's correlation is 1.
    frame = pl.DataFrame({"model": user % 2, "user": user + 10, "y": rng.normal(size=20)[user]})
    sample = read_sample(frame, Question(outcomes=("y",), cluster="user"))
    fit = fit_stratified(sample, sample.outcomes["y"], np.arange(2))
    model, k = fit.working_model, np.array([1.0, 0])
    share = model.expected(k[:, None])[:, 0]
    usual = max(share.sum() ** 2 / (share**2 @ model.inflation), 1)

    weight, means = size[::2] / size[::2].sum(), rng.normal(size=(200_000, 10))
    error = means @ weight
    variance = (means - error[:, None]) ** 2 @ (weight**2 / (1 - 2 * weight + weight @ weight))
    simulated = np.quantile(np.abs(error) / np.sqrt(variance), 0.95)
    assert stats.t.isf(0.025, usual * degrees_of_freedom.df_factor(model, k)) == pytest.approx(
        simulated, rel=0.01
    )
    assert stats.t.isf(0.025, usual) > 1.5 * simulated
