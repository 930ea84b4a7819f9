"""Worlds in which the classifier errs, with 400 sessions drawn and weighted as `netlift review` does."""

from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from random import Random

import numpy as np
import polars as pl

from netlift.reviewing.sampling import draw_sessions
from tests.calibration.error_rates import World
from tests.calibration.nightly import leaderboard, redrawn
from tests.studies.marts import window_of

START = datetime(2026, 6, 8)  # noqa: DTZ001
SUCCESS = 0.7


@cache
def _window(n, label):
    names = ("result_credit", label, f"{label}_credit")
    frame = pl.DataFrame(dict.fromkeys(names, np.ones(n)))
    window = window_of(frame.with_columns(model=pl.lit("old"), unit=pl.lit("session"), started_at=START))
    kept = tuple(metric for metric in window.metrics if metric.name in names)
    return replace(window, metrics=kept, scopes=window.scopes[:1])


def _metrics(label, success, count):
    return {"result_credit": success, label: 1.0 * (count > 0), f"{label}_credit": success / (1 + count)}


def labelled(
    rng, rates=(0.25, 0.25), lengths=(3, 6), recall=0.7, false=0.05, reviews=400, *,
    n=4000, label="correction", new_share=0.5, drawn_share=1.0, lengthens=0,
):  # fmt: skip
    """A session has one true flag or none, which adds `lengthens` messages. Pairs are of old and new.

    Only the first `drawn_share` of the sessions had arrived at the draw.
    """
    is_new = (rng.random(n) < new_share).astype(int)
    is_true, success = rng.random(n) < np.take(rates, is_new), 1.0 * (rng.random(n) < SUCCESS)
    length = 1 + rng.poisson(np.take(lengths, is_new) - 1) + lengthens * is_true
    position = np.repeat(np.arange(n), length)
    number = np.arange(len(position)) - (np.cumsum(length) - length)[position] + 1
    true = is_true[position] & (number == rng.integers(1, length + 1)[position])
    flagged = rng.random(len(true)) < np.where(true, recall, false)
    predicted, truth = (_metrics(label, success, np.bincount(position, each)) for each in (flagged, true))
    model = np.where(is_new, "new", "old")
    follow_ups = pl.DataFrame(
        {"position": position.astype(np.uint32), "number": number, "correction": False, "complaint": False}
        | {label: flagged}
    )
    window = replace(redrawn(_window(n, label), model=model, **predicted), follow_ups=follow_ups)
    if not reviews:
        return window
    frame = pl.DataFrame({"session_id": np.arange(n, dtype=np.uint32), "stratum": model})
    frame = frame.head(round(drawn_share * n)).with_columns(started_at=START, was_drawn=False)
    drawn = draw_sessions(frame, reviews, Random(int(rng.integers(2**32))))
    at = drawn["session_id"].to_numpy()
    errors = (
        drawn.select(
            "probability", position="session_id", metric=pl.lit(name), error=(truth[name] - values)[at]
        )
        for name, values in predicted.items()
    )
    return replace(window, reviews=pl.concat(errors))


def estimated(rng, rates=(0.25, 0.25), label="correction", **world):
    """Against the average of two levels, an effect is half their gap."""
    board = leaderboard(labelled(rng, rates, label=label, **world)).filter(scope="all", level="new")
    gap, weight = (rates[0] - rates[1]) / 2, {"correction": 3 / 7, "complaint": 1 / 5}[label]
    truth = pl.col("metric").replace_strict({label: gap, "overall": weight * SUCCESS * gap / 2})
    return board.filter(pl.col("metric").is_in([label, "overall"])).select(
        "level", "metric", "se", "ci_low", "ci_high", effect="net_improvement", truth=truth
    )


def _world(name, in_ci=False, **world):
    return World(f"{name}; 400 reviews", "stratified", partial(estimated, **world), in_ci=in_ci)


WORLDS = [
    _world("False corrections, and sessions twice as long", in_ci=True),
    _world("Missed corrections, and a true gap of 10", in_ci=True, rates=(0.3, 0.2), lengths=(3, 3)),
    _world("False corrections, and half the sessions after the draw", drawn_share=0.5),
    _world("False corrections, and a canary of 5%", new_share=0.05),
    _world("Rare complaints", label="complaint", rates=(0.02, 0.04), false=0.005),
]
