"""The inputs of the nuisance models, and the folds that they are fitted in."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats
from sklearn.preprocessing import SplineTransformer

from netlift.inference.arrays import Floats, Ints, number
from netlift.inference.sample import Sample

# Beyond this many rows two folds do as well as five, and a model learns from a sample of its rows.
MANY_ROWS = 16_000
# The linear models get at most this many terms of each kind. The trees see every covariate.
_MOST_TERMS = 100
_MOST_VALUES = 30
_KNOTS = 9
_BINS = 128
# The final regression takes one term for this many independent rows, up to a limit on terms and on cells.
_ROWS_A_TERM, _MOST_BALANCED, _LARGEST_TABLE = 8, 250, 10_000_000


@dataclass(frozen=True)
class Fold:
    """Positions among the rows. No cluster of `test` is in the others."""

    test: Ints
    train: Ints
    # `train` in two parts, by cluster: trees are fitted on one, and stopped early on the other.
    boosting: Ints
    validation: Ints


@dataclass(frozen=True, eq=False)
class Features:
    """The rows of one comparison. Levels and strata count from 0."""

    level: Ints
    stratum: Ints
    weight: Floats  # with a mean of 1
    linear: Floats  # the covariates, standardised
    nonlinear: Floats  # splines and products, centred and small, so that a common penalty shrinks them more
    for_trees: Floats
    folds: tuple[Fold, ...]


def make_features(sample: Sample, rows: Ints, seed: int) -> Features:
    """Uses no outcome, so it need not be cross-fitted."""
    x = sample.covariates[rows]
    x = x[:, np.ptp(x, axis=0) > 0]
    linear = (x - x.mean(axis=0)) / x.std(axis=0)
    strata = [codes for column in sample.strata[rows].T if (codes := number(column)[0]).max() > 0]
    strata = [codes for codes in strata if codes.max() < min(_MOST_VALUES, len(rows) / 50)]
    nonlinear = np.column_stack([np.empty((len(rows), 0)), *_nonlinear_terms(linear, strata)])
    level = number(sample.level[rows])[0]
    return Features(
        level=level,
        stratum=number(sample.stratum[rows])[0],
        weight=sample.weight[rows] / sample.weight[rows].mean(),
        linear=linear,
        nonlinear=nonlinear - nonlinear.mean(axis=0),
        for_trees=np.column_stack([*(_binned(column) for column in linear.T), *strata]),
        folds=tuple(_folds(sample.cluster[rows], level, np.random.default_rng(seed))),
    )


def balancing_terms(data: Features, cluster: Ints) -> Floats:
    """The richest set of terms that the sample can afford to fit with no penalty. It may be empty.

    A penalty leaves in the part of the confounding that it shrinks, and this removes it.
    """
    rows, linear = len(cluster), data.linear
    smallest = int(np.bincount(data.level[number(cluster, data.level)[1]]).min())
    independent = min(len(np.unique(cluster)), rows - len(number(data.stratum, data.level)[1]))
    room = min(independent // _ROWS_A_TERM, smallest // 2, _MOST_BALANCED, _LARGEST_TABLE // rows)
    terms = np.column_stack([linear, data.nonlinear])
    if terms.shape[1] > room:
        return linear[:, : linear.shape[1] * (linear.shape[1] <= room)]
    ranks = [(stats.rankdata(column) - 0.5) / rows for column in linear.T if len(np.unique(column)) > 2]
    pairs = len(ranks) * (len(ranks) - 1) // 2
    knots = max(count for count in range(1, 6) if pairs * (count - 1) ** 2 <= room - terms.shape[1])
    # Products of piecewise linear splines, for interactions of any shape.
    hats = [(1 - np.abs(rank[:, None] * (knots - 1) - np.arange(1, knots))).clip(min=0) for rank in ranks]
    products = (
        (a[:, :, None] * b[:, None]).reshape(rows, (knots - 1) ** 2) for a, b in combinations(hats, 2)
    )
    return np.column_stack([terms, *products])


def _binned(column: Floats) -> Floats:
    """Quantile bins. The trees would find their own, but with weights that takes most of their time."""
    edges = np.unique(column)
    if len(edges) > _BINS:
        edges = np.unique(np.quantile(column, np.arange(_BINS) / _BINS))
    return np.searchsorted(edges, column, "right").astype(np.float64)


def _nonlinear_terms(linear: Floats, strata: list[Ints]) -> Iterator[Floats]:
    # Products of outliers would extrapolate wildly.
    clipped = 0.3 * linear.clip(-4, 4)
    ranks = [np.unique(column, return_inverse=True, return_counts=True)[1:] for column in linear.T]
    continuous = [k for k, (_, counts) in enumerate(ranks) if len(counts) > 2]
    for k in continuous[: _MOST_TERMS // _KNOTS]:
        place, counts = ranks[k]
        quantile = np.cumsum(counts) - counts / 2
        yield SplineTransformer(n_knots=_KNOTS).fit_transform(quantile[:, None])[place]
    if len(continuous) <= _MOST_TERMS:
        yield clipped[:, continuous] ** 2 / 0.3
    every = list(range(linear.shape[1]))
    for chosen in (every, continuous):
        if len(chosen) * (len(chosen) - 1) / 2 <= _MOST_TERMS:
            first, second = (np.array(chosen, np.int64)[side] for side in np.triu_indices(len(chosen), 1))
            yield clipped[:, first] * clipped[:, second] / 0.3
            # An interaction often levels off, which a plain product cannot follow.
            flat = np.tanh(2 * linear)
            yield 0.6 * flat[:, first] * flat[:, second]
            break
    if sum(codes.max() + 1 for codes in strata) * linear.shape[1] <= _MOST_TERMS:
        for codes in strata:
            yield from (clipped * (codes == value)[:, None] for value in range(codes.max() + 1))


def _folds(cluster: Ints, level: Ints, rng: np.random.Generator) -> Iterator[Fold]:
    """Clusters are allocated to folds level by level, so that a small level is in every fold."""
    cluster, first = number(cluster)
    place = np.argsort(np.lexsort((rng.random(len(first)), level[first])))[cluster]
    count = 5 if len(cluster) <= MANY_ROWS else 2
    for fold in range(count):
        train = np.flatnonzero(place % count != fold)
        most = max(MANY_ROWS, len(cluster) // 8)
        if len(train) > most:
            train = np.sort(rng.choice(train, most, replace=False))
        held = number(place[train])[0] % 6 == fold
        yield Fold(np.flatnonzero(place % count == fold), train, train[~held], train[held])
