"""Turn-level effects: each model's replies against the average model's, from the same conversation state."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from netlift.inference.arrays import Flags, Floats, Ints, mean_by, number, sum_by
from netlift.inference.columns import dense_ranks
from netlift.inference.overlap import MIN_CLUSTERS
from netlift.inference.question import MIN_UNITS
from netlift.inference.sample import few_crossed_clusters
from netlift.inference.variance.intervals import RARE_EVENTS
from netlift.studies.leaderboard import headroom_share, oriented
from netlift.studies.session_weights import user_cap_weights

_RATED = pl.col("shell_good") + pl.col("shell_bad")
_OUTCOMES = {
    "complaint": (-1, pl.col("complained")),
    "confirmation": (1, pl.col("confirmed")),
    "correction": (-1, pl.col("corrected")),
    "praise": (1, pl.col("praised")),
    "shell_reliability": (1, pl.when(_RATED > 0).then(pl.col("shell_good") / _RATED)),
}
# Fixed cut-points, so that a reply keeps its state from night to night.
_CUT_POINTS = {
    "turn": (2, 4, 11),
    "prior_corrections": (1, 2),
    "prior_complaints": (1,),
    "prior_failures": (1, 3),
    "prior_calls": (1, 10),
}


@dataclass(frozen=True)
class _Replies:
    """One entry per reply. Codes count from 0."""

    level: Ints
    state: Ints
    cluster: Ints
    unit: Ints
    weight: Floats

    def where(self, chosen: Flags) -> "_Replies":
        return _Replies(*(values[chosen] for values in vars(self).values()))


def turn_effects(
    turns: pl.DataFrame, sessions: pl.DataFrame, clustered_by: str, user_cap: float | None, alpha: float
) -> pl.DataFrame | None:
    """`sessions` are a study's frame. None if they have no turns.

    Assumes that given the state, who replies is unrelated to how the reply would turn out.
    """
    columns = (
        "position",
        "block",
        "task_category",
        "complexity",
        "cluster",
        "user",
        "assignee",
        "decay",
        "propensity",
    )
    frame = turns.join(sessions.select(columns), on="position", maintain_order="left")
    if frame.is_empty():
        return None
    if clustered_by == "user" and _too_few_users_to_cluster(frame):
        frame, clustered_by = frame.with_columns(cluster="position"), "session"
    cluster = frame["cluster"].fill_null(frame["position"])
    steps = (
        pl.sum_horizontal(pl.col(name) >= cut for cut in cuts).alias(name)
        for name, cuts in _CUT_POINTS.items()
    )
    states = frame.select("block", "task_category", "complexity", "previous_verdict", *steps)
    replies = _Replies(
        level=_codes(frame["model"]),
        state=reduce(lambda left, right: number(left, right)[0], map(dense_ranks, states)),
        cluster=_codes(cluster),
        unit=_codes(frame["assignee"].fill_null(frame["position"])),
        weight=(user_cap_weights(cluster, user_cap) * frame["decay"] / frame["propensity"]).to_numpy(),
    )
    visits = (
        frame.select("model", "position", "user").unique().with_columns(shared=pl.len().over("position") > 1)
    )
    models = visits.group_by(level="model").agg(
        n_sessions=pl.len(),
        n_shared_sessions=pl.col("shared").sum(),
        n_users=pl.col("user").drop_nulls().n_unique(),
    )
    parts = []
    for metric, (sign, values) in _OUTCOMES.items():
        y = frame.select(values.cast(pl.Float64)).to_series().to_numpy()
        measured = ~np.isnan(y)
        table = _estimate(replies.where(measured), y[measured], len(models), alpha)
        parts.append(models.sort("level").hstack(table).with_columns(metric=pl.lit(metric), sign=sign))
    effect, margin = pl.col("effect"), pl.col("margin")
    return (
        pl.concat(parts)
        .with_columns(net_improvement=oriented(effect, 0.0 - effect), p_expected=pl.col("p_actual") - effect)
        .with_columns(
            ci_low=pl.col("net_improvement") - margin,
            ci_high=pl.col("net_improvement") + margin,
            headroom_share=headroom_share("p_expected"),
            clustered_by=pl.lit(clustered_by),
        )
    )


def _codes(values: pl.Series) -> Ints:
    return dense_ranks(values) - 1


def _too_few_users_to_cluster(frame: pl.DataFrame) -> bool:
    named = frame.drop_nulls("user")
    return not named["assignee"].count() and few_crossed_clusters(
        _codes(named["user"]), _codes(named["model"])
    )


def _estimate(replies: _Replies, y: Floats, size: int, alpha: float) -> pl.DataFrame:
    n = np.bincount(replies.level, minlength=size)
    status, compared = _support(replies, size)
    ok = np.flatnonzero(status == "ok")
    names = ("effect", "se", "margin", "p_value", "p_adjusted")
    numbers = {name: np.full(size, np.nan) for name in names}
    # A model with an estimate is described by the replies that entered it.
    shown = replies.weight * (compared | (status != "ok")[replies.level])
    total = np.where(n > 0, sum_by(replies.level, shown, size), np.nan)
    if len(ok) and np.ptp(y[compared]):
        effect, se, df = _additive_fit(replies.where(compared), y[compared], ok)
        p_value = 2 * special.stdtr(df, -np.abs(effect) / se)
        adjusted = np.minimum(p_value * (len(ok) if len(ok) > 2 else 1), 1)
        for name, values in zip(
            names, (effect, se, -special.stdtrit(df, alpha / 2) * se, p_value, adjusted), strict=True
        ):
            numbers[name][ok] = values
    else:
        status[ok] = "no_variance"
    columns = {
        "n": n,
        "p_actual": (sum_by(replies.level, shown * y, size) / total).clip(0, 1),
        "overlap_share": np.bincount(replies.level[compared], minlength=size) / np.where(n > 0, n, np.nan),
        "status": status.tolist(),
    }
    return pl.DataFrame(columns | numbers, nan_to_null=True)


def _support(replies: _Replies, size: int) -> tuple[np.ndarray, Flags]:
    """Each level's status, and the replies made in states that two levels with enough data share."""
    status = np.full(size, "insufficient_data", dtype=object)
    enough = _enough(replies, size)
    status[enough] = "single_level" if enough.sum() == 1 else "no_overlap"
    shape = (int(replies.state.max(initial=0)) + 1, size)
    while True:
        chosen = enough[replies.level]
        seen = sparse.csr_array(
            (np.ones(chosen.sum()), (replies.state[chosen], replies.level[chosen])), shape=shape
        )
        chosen &= (np.diff(seen.indptr) > 1)[replies.state]
        left = _enough(replies.where(chosen), size)
        if (left == enough).all():
            break
        status[np.setdiff1d(replies.level[chosen], np.flatnonzero(left))] = "insufficient_data"
        enough = left
    if chosen.any():
        group = connected_components(seen.T @ seen, directed=False)[1]
        main = group == np.bincount(group[replies.level[chosen]]).argmax()
        status[main] = "ok"
        chosen &= main[replies.level]
    return status, chosen


def _enough(replies: _Replies, size: int) -> Flags:
    units, clusters = (
        np.diff(
            sparse.csr_array(
                (np.ones(len(group)), (replies.level, group)), (size, group.max(initial=0) + 1)
            ).indptr
        )
        for group in (replies.unit, replies.cluster)
    )
    return np.asarray((units >= MIN_UNITS) & (clusters >= MIN_CLUSTERS))


def _additive_fit(replies: _Replies, y: Floats, levels: Ints) -> tuple[Floats, Floats, Floats]:
    """Weighted least squares of y on a(state) + b(level) with Σ b = 0: b, its clustered error, and its df."""
    level, state, cluster, w = (
        np.searchsorted(levels, replies.level),
        replies.state,
        replies.cluster,
        replies.weight,
    )
    states, clusters, size = state.max() + 1, cluster.max() + 1, len(levels)
    table = sum_by(state * size + level, w, states * size).reshape(states, size)
    state_weight = table.sum(axis=1)
    within = table / np.maximum(state_weight, 1e-300)[:, None]
    laplacian = np.diag(table.sum(axis=0)) - table.T @ within
    shift = laplacian.diagonal().mean() / size
    inverse = np.linalg.inv(laplacian + shift) - 1 / (shift * size**2)
    centred = y - mean_by(state, y, w)[state]
    gaps = inverse @ sum_by(level, w * centred)
    residual = centred - gaps[level] + (within @ gaps)[state]

    def by_cluster(values: Floats) -> Floats:
        """Clusters × levels: each cluster's influence on b, if `values` were the outcomes."""
        own = sum_by(cluster * size + level, w * values, clusters * size).reshape(clusters, size)
        pool = sparse.csr_array((w * values, (cluster, state)), shape=(clusters, states)) @ within
        return np.asarray((own - pool) @ inverse)

    # Fitting shrinks a cluster's residuals by its share of their state and level.
    state_cluster, pair = number(state, cluster)[0], cluster * size + level
    of_state = sum_by(state_cluster, w)[state_cluster] / state_weight[state]
    kept = np.where(of_state > 1 - 1e-9, 1, 1 - of_state) * (
        1 - sum_by(pair, w)[pair] / table.sum(axis=0)[level]
    )
    variance = (by_cluster(residual / np.sqrt(np.maximum(kept, 0.05))) ** 2).sum(axis=0)

    cell, first = number(state, level)
    coefficients = inverse[level[first]] - (within @ inverse)[state[first]]
    leverage = sparse.csr_array((w, (cluster, cell))) @ np.abs(coefficients)
    share = leverage**2 / (leverage**2).sum(axis=0)
    df = np.clip(1 / (share**2).sum(axis=0), 1, len(np.unique(cluster)) - 1)

    # With few events a level's residuals understate its variance, so it gets at least the pooled one.
    events = np.minimum(sum_by(level, y), sum_by(level, 1 - y))
    if events.min() < RARE_EVENTS or not variance.all() or np.abs(residual).max() < 1e-9:
        variance = np.maximum(variance, y.var(ddof=1) * (sum_by(cell, w**2) @ coefficients**2))
    return gaps, np.sqrt(variance), df
