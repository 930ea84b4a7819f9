"""A new scope or estimator needs nothing but its entry in its table."""

from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
import polars as pl
import pytest

from netlift.config.estimation import Estimation
from netlift.inference.estimators import ESTIMATORS
from netlift.inference.estimators.stratified import fit_stratified
from netlift.inference.fit import Estimator
from netlift.steps.results import compute_pieces, merge, plan
from netlift.warehouse.analysis import read_window
from netlift.warehouse.scopes import SCOPES, Scope
from tests.studies.marts import AS_OF, counts, marts, results, row


def test_a_scope_is_any_condition_on_sessions():
    hard = counts(a=(0.7, 0.1), b=(0.3, 0.1)).with_columns(source=pl.lit("hard"))
    unknown = counts(a=(0.5, 0.1), b=(0.5, 0.1)).with_columns(source=pl.lit(None, pl.String))
    with marts(pl.concat([hard, unknown])) as database:
        window = read_window(database, AS_OF, None, 60, (*SCOPES, Scope("hard", "Hard", "source = 'hard'")))
    settings = Estimation(permutations=0, method_comparison_sessions=0)
    tables = merge(compute_pieces(window, plan(window, settings), settings), settings)
    found = [row(tables, "a", "task_success", scope)["net_improvement"] for scope in ("all", "hard")]
    assert found == pytest.approx([0.1, 0.2])


def test_an_estimator_in_the_table_can_be_configured_and_joins_the_method_comparison(monkeypatch):
    def unweighted(sample, _):
        return partial(fit_stratified, replace(sample, propensity=np.ones(len(sample.level))))

    monkeypatch.setitem(ESTIMATORS, "unweighted", Estimator("Ignores the propensities.", unweighted))
    tables = results(counts(a=(0.7, 0.1), b=(0.3, 0.1)), method="unweighted", method_comparison_sessions=400)
    found = row(tables, "a", "task_success")
    assert (found["method"], found["net_improvement"]) == ("unweighted", pytest.approx(0.2))
    assert set(tables["method_comparison"]["method"]) == {
        "raw",
        "stratified",
        "dml",
        "matching",
        "unweighted",
    }


def test_the_configured_method_may_be_in_any_case_and_must_be_known():
    assert msgspec.convert({"method": " DML"}, Estimation).method == "dml"
    with pytest.raises(msgspec.ValidationError, match="Use one of: stratified, dml, matching"):
        msgspec.convert({"method": "forest"}, Estimation)
