"""Cross-fitted nuisance models: the propensity, and the outcome regression.

Each stacks penalised regression on splines and products, which suits smooth confounding, with boosted trees,
which suit thresholds. The stacking weights are those that predict best out of fold (Wolpert, 1992).
"""

from typing import Any

import numpy as np
from scipy import optimize, sparse
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from threadpoolctl import ThreadpoolController

from netlift.inference.arrays import Floats, Ints, number, sum_by
from netlift.inference.estimators.features import Features, Fold

# Made after scikit-learn has loaded OpenMP. Threads would add up in an order that depends on their number.
_THREADS = ThreadpoolController()
_TREES = {
    "learning_rate": 0.2,
    "max_iter": 100,
    "max_leaf_nodes": 8,
    "l2_regularization": 1.0,
    "early_stopping": True,
    "n_iter_no_change": 4,
    "tol": 1e-4,
    "random_state": 0,
}
_PENALTIES = np.logspace(-1, 3, 9)
_BLEND_STEPS = 50
# The penalty that predicts best leaves some confounding in. Variance is safer: the interval shows it.
_UNDERSMOOTHING = 8
# A linear part that predicts this well out of fold is not shrunk either.
_UNSHRUNK_ABOVE = 0.6


def learn_propensities(data: Features) -> Floats:
    """Rows × levels: the probability of each level, among those that the row's stratum has."""
    size, rows = data.level.max() + 1, np.arange(len(data.level))
    strata = sparse.csr_array((np.ones(len(rows)), (rows, data.stratum)))
    linear = sparse.hstack([strata, sparse.csr_array(data.linear)])
    designs = [linear, sparse.hstack([linear, sparse.csr_array(data.nonlinear)])]
    candidates = np.zeros((len(designs) + 2, len(rows), size))
    with _THREADS.limit(limits=1, user_api="openmp"):
        for fold in data.folds:
            level, weight = data.level[fold.train], data.weight[fold.train]
            candidates[:, fold.test] = (sum_by(level, weight, size) + 1) / (weight.sum() + size)
            if len(np.unique(data.level[fold.boosting])) < 2:
                continue
            for candidate, x in zip(candidates, designs, strict=False):
                model = LogisticRegression(tol=5e-4, max_iter=1000).fit(x[fold.train], level, weight)
                candidate[np.ix_(fold.test, model.classes_)] = model.predict_proba(x[fold.test])
            check = fold.validation[np.isin(data.level[fold.validation], data.level[fold.boosting])]
            if len(check):
                model = HistGradientBoostingClassifier(**_TREES)
                _boost(model, data.for_trees, data.level, data.weight, fold.boosting, check)
                candidates[-2][np.ix_(fold.test, model.classes_)] = model.predict_proba(
                    data.for_trees[fold.test]
                )
    present = np.zeros((data.stratum.max() + 1, size), bool)
    present[data.stratum, data.level] = True
    candidates = (candidates + 1e-9) * present[data.stratum]
    candidates /= candidates.sum(axis=2, keepdims=True)
    # The EM algorithm for the weights of a mixture.
    own, blend = candidates[:, rows, data.level], np.full(len(candidates), 1 / len(candidates))
    for _ in range(_BLEND_STEPS):
        blend *= own @ (data.weight / (blend @ own)) / len(rows)
    return np.tensordot(blend, candidates, 1)


def learn_outcomes(data: Features, y: Floats) -> Floats:
    """Rows × levels: what the covariates add to the outcome under each level.

    Strata and levels are held fixed in the fit and left out of the predictions. Their effects are estimated
    afterwards without a penalty, since a penalty would bias those of small strata.
    """
    size, rows = data.level.max() + 1, np.arange(len(y))
    served = np.eye(size)[data.level]
    varying = data.linear if size * data.linear.shape[1] <= 100 else data.linear[:, :0]
    # Large columns are hardly penalised.
    shared = np.column_stack([10 * data.linear, data.nonlinear])
    for_trees = np.column_stack([data.for_trees, data.level])
    scale = float(y.std())
    y = (y - y.mean()) / scale
    parts = np.zeros((2, len(y), size))
    with _THREADS.limit(limits=1, user_api="openmp"):
        for fold in data.folds:
            train, weight = fold.train, data.weight[fold.train]
            if len(train) < 3:
                continue
            slopes = (0.5 * served[train, :, None] * varying[train, None]).reshape(len(train), -1)
            x = np.column_stack([y[train], shared[train], slopes, 30 * served[train]])
            x = _demean(data.stratum[train], x, weight)
            best = RidgeCV(_PENALTIES, fit_intercept=False).fit(x[:, 1:], x[:, 0], weight).alpha_
            ridge = Ridge(best / _UNDERSMOOTHING, fit_intercept=False).fit(x[:, 1:], x[:, 0], weight)
            common, own = np.split(ridge.coef_[:-size], [shared.shape[1]])
            parts[0, fold.test] = (shared[fold.test] @ common)[:, None]
            parts[0, fold.test] += 0.5 * varying[fold.test] @ own.reshape(size, varying.shape[1]).T
            left = np.zeros(len(y))
            left[train] = x[:, 0] - x[:, 1:] @ ridge.coef_
            parts[1, fold.test] = _trees_by_level(for_trees, left, data, fold)
    fitted = np.column_stack([y, *parts[:, rows, data.level]])
    fitted = _demean(data.level, _demean(data.stratum, fitted, data.weight), data.weight)
    fitted *= np.sqrt(data.weight)[:, None]
    blend = optimize.nnls(fitted[:, 1:], fitted[:, 0])[0].clip(max=1.25)
    if blend[0] > _UNSHRUNK_ABOVE:
        blend[0] = max(blend[0], 1)
    return scale * np.tensordot(blend, parts, 1)


def _trees_by_level(x: Floats, y: Floats, data: Features, fold: Fold) -> Floats:
    """The test rows' predictions with each level in turn in the last column."""
    size = data.level.max() + 1
    predictions = np.zeros((len(fold.test), size))
    if len(fold.validation) and len(fold.boosting):
        model = HistGradientBoostingRegressor(**_TREES)
        _boost(model, x, y, data.weight, fold.boosting, fold.validation)
        # Trees that do not help on the validation rows are overfitted, and predicting is most of the cost.
        if model.validation_score_[-1] > model.validation_score_[0]:
            test = x[fold.test]
            for level in range(size):
                test[:, -1] = level
                predictions[:, level] = model.predict(test)
    return predictions


def _boost(model: Any, x: Floats, y: Floats | Ints, weight: Floats, grow: Ints, check: Ints) -> None:
    model.fit(x[grow], y[grow], weight[grow], X_val=x[check], y_val=y[check], sample_weight_val=weight[check])


def _demean(group: Ints, x: Floats, weight: Floats) -> Floats:
    """Each column minus its group's weighted mean."""
    group = number(group)[0]
    average = sparse.csr_array((weight / sum_by(group, weight)[group], (group, np.arange(len(group)))))
    return np.asarray(x - (average @ x)[group])
