"""Precision, recall and F1 of predicted labels."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from netlift.labeling.classifier import LABELS, Classification

MEASURED = Path(__file__).with_name("accuracy.json")


class Accuracy(msgspec.Struct, frozen=True):
    """One label's scores. A ratio is None when its denominator is zero."""

    label: str
    # How many messages truly have the label.
    support: int
    precision: float | None
    recall: float | None
    f1: float | None


def score(truth: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> tuple[Accuracy, ...]:
    """Both arrays have a row for each message and a column for each label."""
    counts = zip(LABELS, (truth & predicted).sum(0), truth.sum(0), predicted.sum(0), strict=True)
    return tuple(
        Accuracy(label, int(true), _ratio(hits, given), _ratio(hits, true), _ratio(2 * hits, true + given))
        for label, hits, true, given in counts
    )


def predictions(results: Sequence[Classification]) -> NDArray[np.bool_]:
    held = [{label.label for label in result.labels} for result in results]
    return np.array([[label in labels for label in LABELS] for labels in held], bool).reshape(-1, len(LABELS))


def mean_f1(scores: Sequence[Accuracy]) -> float | None:
    """Over the labels that occur."""
    values = [score.f1 or 0.0 for score in scores if score.support]
    return sum(values) / len(values) if values else None


def measured_accuracy() -> tuple[Accuracy, ...]:
    """The shipped classifier on real, model-labelled messages, from people kept out of its fitting."""
    return msgspec.json.decode(MEASURED.read_bytes(), type=tuple[Accuracy, ...])


def _ratio(part: int, whole: int) -> float | None:
    return round(float(part / whole), 4) if whole else None
