"""The classifiers that one run uses, and which of them answers for a message."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from netlift.labeling.classifier import Classification, Exchange
from netlift.labeling.feedback import FeedbackClassifier, languages
from netlift.labeling.llm import FewShotClassifier


@dataclass(frozen=True)
class Cascade:
    default: FeedbackClassifier
    llm: FewShotClassifier | None = None

    @property
    def version(self) -> str:
        if self.llm is None:
            return self.default.version
        settings = self.llm.settings
        return f"{self.default.version} {self.llm.version} {settings.messages} {settings.doubt}"

    def classify(self, exchanges: Sequence[Exchange]) -> list[Classification]:
        """The results that a run would give, without the lake's store of answers."""
        asked = list(compress(exchanges, self.needs_llm(exchanges)))
        answers = dict(self.llm.answers(asked)) if self.llm else {}
        own = self.default.classify(exchanges)
        return [answers.get(exchange, result) for exchange, result in zip(exchanges, own, strict=True)]

    def needs_llm(self, exchanges: Sequence[Exchange]) -> list[bool]:
        """Which exchanges go to the language model. It depends on their words alone, never on the model."""
        if self.llm is None or self.llm.settings.messages == "all":
            return [self.llm is not None] * len(exchanges)
        distance = np.abs(self.default.probabilities(exchanges) - self.default.thresholds)
        # A rare label has a low threshold, and being near zero is no doubt.
        margin = np.minimum(self.llm.settings.doubt, self.default.thresholds / 2)
        unread = (not result.covered for result in languages([exchange.text for exchange in exchanges]))
        return [bool(near.any() or other) for near, other in zip(distance < margin, unread, strict=True)]
