"""The fitted classifier."""

import logging
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from netlift.labeling.classifier import LABELS, Classification, Exchange, Label
from netlift.labeling.feedback.cues import RULES
from netlift.labeling.feedback.features import Features, describe
from netlift.labeling.feedback.language import is_covered
from netlift.labeling.feedback.ngrams import bucket
from netlift.labeling.feedback.version import digest, shipped_version
from netlift.labeling.feedback.weights import SHIPPED, Weights
from netlift.workspace import Workspace

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")
_MIN_BATCH, _MAX_BATCH = 2_000, 25_000
_COMPLAINT, _CORRECTION = LABELS.index("complaint"), LABELS.index("correction")


class FeedbackClassifier:
    def __init__(self, weights: Weights, version: str) -> None:
        self.weights, self.version, self.thresholds = weights, version, weights.thresholds

    def probabilities(self, exchanges: Sequence[Exchange]) -> NDArray[np.float64]:
        """A row for each exchange and a column for each of LABELS. A label applies from its threshold up."""
        return np.concatenate([np.empty((0, len(LABELS))), *_in_batches(exchanges, self._probabilities)])

    def classify(self, exchanges: Sequence[Exchange]) -> list[Classification]:
        return [result for batch in _in_batches(exchanges, self._results) for result in batch]

    def _probabilities(self, features: Features) -> NDArray[np.float64]:
        chances: NDArray[np.float64] = expit(features.times(self.weights.linear) + self.weights.bias)
        # A complaint nearly always says that something is wrong, too.
        chances[:, _CORRECTION] += (1 - chances[:, _CORRECTION]) * chances[:, _COMPLAINT] * 0.8
        return chances

    def _results(self, features: Features) -> list[Classification]:
        chances = self._probabilities(features)
        labels: list[tuple[Label, ...]] = [()] * len(chances)
        for column, label in enumerate(LABELS):
            rows = np.flatnonzero(chances[:, column] >= self.thresholds[column])
            found = zip(rows.tolist(), chances[rows, column].round(3).tolist(), strict=True)
            for (row, chance), rule in zip(found, self._strongest_rules(features, rows, column), strict=True):
                labels[row] += (Label(label, chance, rule),)
        return [
            Classification(held, language)
            if is_covered(language)
            else Classification((), language, covered=False)
            for held, language in zip(labels, features.language.to_list(), strict=True)
        ]

    def _strongest_rules(self, features: Features, rows: NDArray[np.intp], column: int) -> list[str | None]:
        """Of a label's rules that fired in each row, the one with the largest weight."""
        rules = list(RULES[LABELS[column]])
        strength = np.exp(self.weights.linear[[bucket(rule) for rule in rules], column])
        weighed = features.cues.select(rules).to_numpy()[rows] * strength
        fired = weighed.sum(axis=1) > 0
        return [rules[best] if fired[row] else None for row, best in enumerate(weighed.argmax(1).tolist())]


def load(workspace: Workspace | None = None) -> FeedbackClassifier:
    """The workspace's refitted classifier if it has one, else the one that ships."""
    if workspace and (path := refitted_path(workspace)).exists():
        weights = Weights.read(path)
        if weights.base != shipped().version:
            log.warning("%s was refitted by another release. `netlift label --refit` may improve it.", path)
        # The same weights give other labels with other rules, so the version names both.
        return FeedbackClassifier(
            weights, f"refitted-{digest([path])}-{shipped().version.rpartition('-')[2]}"
        )
    return shipped()


def refitted_path(workspace: Workspace) -> Path:
    return workspace.root / "classifier.npz"


@cache
def shipped() -> FeedbackClassifier:
    return FeedbackClassifier(Weights.read(SHIPPED), shipped_version())


def _in_batches(exchanges: Sequence[Exchange], finish: Callable[[Features], _Result]) -> list[_Result]:
    """Polars works through a column of text on one core, so batches run in threads."""
    threads = pl.thread_pool_size()
    count = max(min(threads, len(exchanges) // _MIN_BATCH), math.ceil(len(exchanges) / _MAX_BATCH), 1)
    size = math.ceil(len(exchanges) / count) or 1
    batches = (exchanges[start : start + size] for start in range(0, len(exchanges), size))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda batch: finish(describe(batch)), batches))
