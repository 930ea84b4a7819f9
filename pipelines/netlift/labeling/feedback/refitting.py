"""Refitting the shipped classifier on a team's own labelled messages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from netlift.errors import UsageError
from netlift.labeling.feedback.accuracy import Accuracy, mean_f1, predictions, score
from netlift.labeling.feedback.fitting import fit_from, folds
from netlift.labeling.feedback.messages import Example, truth
from netlift.labeling.feedback.model import FeedbackClassifier, refitted_path, shipped
from netlift.labeling.feedback.weights import Weights
from netlift.workspace import Workspace

_MIN_MESSAGES = 50


@dataclass(frozen=True)
class Refit:
    shipped: tuple[Accuracy, ...]
    # Cross-validated, so that no message is scored by weights that saw it.
    refitted: tuple[Accuracy, ...]
    kept: bool


def refit(examples: Sequence[Example], workspace: Workspace) -> Refit:
    """Keeps new weights in the workspace if they beat the shipped ones on messages that they did not see."""
    distinct = len({example.exchange.text for example in examples})
    if distinct < _MIN_MESSAGES:
        raise UsageError(
            f"Refitting needs {_MIN_MESSAGES} different messages, and there are {distinct}. Label more."
        )
    base, wanted = shipped(), truth(examples)
    given = cross_validated(examples, lambda seen: fit_from(base.weights, seen))
    before = score(wanted, predictions(base.classify([example.exchange for example in examples])))
    after = score(wanted, given)
    kept = (mean_f1(after) or 0) > (mean_f1(before) or 0)
    if kept:
        workspace.create()
        replace(fit_from(base.weights, examples), base=base.version).write(refitted_path(workspace))
    return Refit(before, after, kept)


def cross_validated(
    examples: Sequence[Example], fitted: Callable[[Sequence[Example]], Weights]
) -> NDArray[np.bool_]:
    """Each example's predicted labels, by weights that were fitted on other sources."""
    fold, given = folds(examples), np.zeros_like(truth(examples))
    for number in np.unique(fold):
        weights = fitted(list(compress(examples, fold != number)))
        unseen = [example.exchange for example in compress(examples, fold == number)]
        given[fold == number] = predictions(FeedbackClassifier(weights, "trial").classify(unseen))
    return given
