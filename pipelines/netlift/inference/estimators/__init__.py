"""The table of estimators. `estimate`, the settings, `method_comparison` and the dictionary all read it."""

from netlift.errors import UsageError
from netlift.inference.estimators import dml, matching, stratified
from netlift.inference.fit import Estimator

ESTIMATORS = {
    "stratified": stratified.ESTIMATOR,
    "dml": dml.ESTIMATOR,
    "matching": matching.ESTIMATOR,
}


def find_estimator(method: str) -> Estimator:
    if not isinstance(method, str) or method not in ESTIMATORS:
        raise UsageError(f"unknown method '{method}'. Use one of: {', '.join(ESTIMATORS)}.")
    return ESTIMATORS[method]
