"""Which sessions were randomized, and in what unit."""

import json

import polars as pl

# Randomized users change arms at most this often, as a share of those who would if sessions were randomized.
_MOST_SWITCHES = 0.1


def mark_randomized(sessions: pl.DataFrame) -> pl.DataFrame:
    """Adds `is_assigned` and `is_forced`, from `arm`, `split` and `propensity`.

    A session is assigned if its arm was drawn at random, so that it was neither certain nor impossible. It
    is forced if its arm had no share of the logged split.
    """
    splits = sessions["split"].drop_nulls().unique()
    planned = pl.DataFrame(
        [(split, arm, True) for split in splits for arm in json.loads(split)],
        {"split": pl.String, "arm": pl.String, "in_split": pl.Boolean},
        orient="row",
    )
    is_forced = pl.col("split").is_not_null() & pl.col("in_split").is_null()
    is_uncertain = pl.col("propensity").is_between(0, 1, "none").fill_null(True)
    return (
        sessions.join(planned, on=["split", "arm"], how="left", maintain_order="left")
        .with_columns(
            is_forced=is_forced, is_assigned=pl.col("arm").is_not_null() & is_uncertain & ~is_forced
        )
        .drop("in_split")
    )


def mark_unit(sessions: pl.DataFrame) -> pl.DataFrame:
    """Adds `by_user`: whether the unit of randomization was the user, and not the session.

    `sessions` are those of `mark_randomized`, with `experiment`, `unit` and `user`.
    """
    undeclared = pl.col("is_assigned") & pl.col("unit").is_null() & pl.col("user").is_not_null()
    inferred = _users_keep_arms(sessions.filter(undeclared).select("user", "experiment", "split", "arm"))
    declared = pl.col("is_assigned") & pl.col("unit").eq_missing("user")
    return sessions.with_columns(by_user=declared | (undeclared & inferred))


def _users_keep_arms(sessions: pl.DataFrame) -> bool:
    """Where the log does not say what was assigned, whether returning users show that it was the user.

    `sessions` has `user`, `experiment`, `split` and `arm`. A rare user with two arms is tolerated.
    """
    phase = "experiment", "split"
    shares = (
        sessions.group_by(*phase, "arm").len().with_columns(share=pl.col("len") / pl.sum("len").over(phase))
    )
    returning = (
        sessions.group_by(*phase, "user").agg(n=pl.len(), arms=pl.n_unique("arm")).filter(pl.col("n") > 1)
    )
    would_stay = returning.join(shares, on=phase, nulls_equal=True).select(
        (pl.col("share") ** pl.col("n")).sum()
    )
    would_switch = max(returning.height - would_stay.item(), 0)
    return bool(returning.height and (returning["arms"] > 1).sum() <= _MOST_SWITCHES * would_switch)
