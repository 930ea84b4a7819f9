"""The default classifier, followed by an optional language model for the messages that need it."""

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
        """The labels that a run would give, without reading or writing the lake's stored labels."""
        asked = list(compress(exchanges, self.needs_llm(exchanges)))
        answers = dict(self.llm.answers(asked)) if self.llm else {}
        own = self.default.classify(exchanges)
        return [answers.get(exchange, result) for exchange, result in zip(exchanges, own, strict=True)]

    def needs_llm(self, exchanges: Sequence[Exchange]) -> list[bool]:
        """Which exchanges go to the language model. Only their text decides, never the agent's model."""
        if self.llm is None or self.llm.settings.messages == "all":
            return [self.llm is not None] * len(exchanges)
        distance = np.abs(self.default.probabilities(exchanges) - self.default.thresholds)
        # A rare label has a low threshold, and a probability near zero must not count as doubtful.
        margin = np.minimum(self.llm.settings.doubt, self.default.thresholds / 2)
        uncovered = (not result.covered for result in languages([exchange.text for exchange in exchanges]))
        return [bool(near.any() or other) for near, other in zip(distance < margin, uncovered, strict=True)]
