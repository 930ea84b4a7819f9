"""Fitting weights: from scratch for a release, or from the shipped ones for a team."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from netlift.labeling.classifier import LABELS, Exchange
from netlift.labeling.feedback.features import describe
from netlift.labeling.feedback.messages import Example, truth
from netlift.labeling.feedback.ngrams import COLUMNS
from netlift.labeling.feedback.weights import Weights

_FOLDS = 5
_PENALTY, _SMOOTHING = 1.3, 4
# F1 peaks where the threshold is half the F1 that can be reached. Complaints are worded in the most ways,
# so new users' complaints score lower than those in the training data.
_THRESHOLDS = (0.35, 0.38, 0.33, 0.4, 0.35)
# The sample weights of a model-written example and of an augmented one. A real message has 1.
_WRITTEN, _AUGMENTED = 0.6, 0.15


def fit(real: Sequence[Example], written: Sequence[Example]) -> Weights:
    longer = _augmented(written, [*real, *written])
    # Many logs show no tools, so a message whose action is known is also learned without it, at half weight.
    bare = [_without_action(example) for example in real if example.exchange.action]
    counts = np.concatenate(
        [
            [0.5 if example.exchange.action else 1 for example in real],
            np.repeat([0.5, _WRITTEN, _AUGMENTED], [len(bare), len(written), len(longer)]),
        ]
    )
    zero = Weights(np.zeros((COLUMNS, len(LABELS)), np.float32), np.zeros(len(LABELS)), np.array(_THRESHOLDS))
    return fit_from(zero, [*real, *bare, *written, *longer], counts)


def fit_from(
    start: Weights, examples: Sequence[Example], counts: NDArray[np.float64] | None = None
) -> Weights:
    """Logistic regression for each label, with a ridge penalty on the distance from `start`.

    scikit-learn can only shrink towards zero, which would forget all that a team's few messages leave out.
    """
    features = describe([example.exchange for example in examples])
    offset = features.times(start.linear) + start.bias
    whole = sum(features.blocks[1:], features.blocks[0])
    # A feature that occurs in only one or two messages would overfit.
    used = np.flatnonzero(np.bincount(whole.indices, minlength=COLUMNS) > 2)
    matrix, wanted = whole[:, used], truth(examples)
    weight = np.ones((len(examples), 1)) if counts is None else counts[:, None]
    scales = _feature_scales(matrix, wanted, weight)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        change = flat.reshape(-1, len(LABELS))
        logits = offset + matrix @ (scales * change[:-1]).astype(np.float32) + change[-1]
        errors = (weight * (expit(logits) - wanted)).astype(np.float32)
        value = (weight * (np.logaddexp(0, logits) - wanted * logits)).sum() + _PENALTY / 2 * (flat @ flat)
        slope = np.vstack([scales * (matrix.T @ errors), errors.sum(axis=0)])
        return value, slope.ravel() + _PENALTY * flat

    with threadpool_limits(1):
        zeros = np.zeros((len(used) + 1) * len(LABELS))
        best = minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": 70, "maxcor": 6})
    change, linear = best.x.reshape(-1, len(LABELS)), start.linear.copy()
    linear[used] += (scales * change[:-1]).round(3)
    return replace(start, linear=linear, bias=start.bias + change[-1])


def folds(examples: Sequence[Example]) -> NDArray[np.int64]:
    """A fold for each example. A source stays in one fold; with a single source, equal texts do."""
    groups = [example.source for example in examples]
    if len(set(groups)) < 2:
        groups = [ascii(example.exchange.text) for example in examples]
    fold = np.zeros(len(examples), np.int64)
    for number, (_, rows) in enumerate(GroupKFold(min(_FOLDS, len(set(groups)))).split(fold, groups=groups)):
        fold[rows] = number
    return fold


def _without_action(example: Example) -> Example:
    return structs.replace(example, exchange=structs.replace(example.exchange, action=""))


def _feature_scales(
    matrix: csr_array, wanted: NDArray[np.bool_], weight: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A scale for each feature and label. A feature that predicts the label by itself is penalised less.

    These are naive Bayes log-count ratios. They keep common words from sharing the credit of a rare cue.
    """
    present = (matrix != 0).T.astype(np.float32)
    prior = (weight * wanted).sum(axis=0) + 1, (weight * ~wanted).sum(axis=0) + 1
    with_, without = (
        present @ (weight * side) / total + _SMOOTHING / weight.sum()
        for side, total in zip((wanted, ~wanted), prior, strict=True)
    )
    return np.asarray(0.2 + 0.8 * np.abs(np.log(with_ / without)))


def _augmented(written: Sequence[Example], pool: Sequence[Example]) -> list[Example]:
    """Data augmentation: appends a next request, or a correction, to each short written example.

    Without these, the fit would let any word of approval cancel a correction.
    """
    sequels = defaultdict(list)
    for example in pool:
        if 25 < len(example.exchange.text) < 300:
            sequels[example.language, example.labels].append(example.exchange.text)
    choose, longer = random.Random(0).choice, []
    for example in written:
        old, labels = example.exchange, example.labels
        for added in [frozenset[str](), *[frozenset({"correction"})] * ("confirmation" in labels)]:
            if texts := sequels[example.language, added]:
                text = (
                    old.text + choose([". ", "\n\n"] if added else [". ", ", ", " ", "\n\n"]) + choose(texts)
                )
                longer.append(Example(Exchange(text, old.context, old.previous), labels | added))
    return longer
