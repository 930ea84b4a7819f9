"""Variance reduction from what users did before their first assignment (CUPED; Deng et al., 2013)."""

from collections.abc import Sequence

import polars as pl

from netlift.inference.question import MIN_UNITS
from netlift.warehouse.analysis import HISTORY, Metric

# A slope needs users on both sides of the mean.
_LEAST_EACH_SIDE = 10


def history_covariates(
    frame: pl.DataFrame, history: pl.DataFrame, metrics: Sequence[Metric]
) -> list[pl.Series]:
    """Per row and metric, how far the user's earlier mean lay from everybody's. 0 with no history.

    That history is pre-treatment, so adjusting for it adds no bias.
    """
    assigned = frame.select(user=pl.when("is_assigned").then("user"))
    history = history.join(assigned, on="user", how="semi", maintain_order="left")
    covariates = []
    for metric in metrics:
        own = history.filter(metric=metric.name)
        if len(own) < MIN_UNITS:
            continue
        n, total = own["n"].to_numpy(), own["total"].to_numpy()
        # Shrinkage by one pseudo-session, so that a short history counts for less than a long one.
        distance = (total - n * total.sum() / n.sum()) / (n + 1)
        if min((distance > 1e-9).sum(), (distance < -1e-9).sum()) >= _LEAST_EACH_SIDE:
            known = assigned["user"].replace_strict(own["user"], distance, default=0.0)
            covariates.append(known.fill_null(0.0).alias(HISTORY + metric.name))
    return covariates
