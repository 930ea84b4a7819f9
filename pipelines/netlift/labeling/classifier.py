"""What every feedback classifier takes and gives."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

LABELS = ("confirmation", "praise", "complaint", "correction", "change_of_mind")


class Exchange(Struct, frozen=True, gc=False):
    """A user's message, with the reply before it and the user's message before that."""

    text: str
    context: str = ""
    previous: str = ""


class Label(Struct, frozen=True, gc=False):
    label: str
    confidence: float
    # The rule that weighed most, if any did.
    rule: str | None = None


class Classification(Struct, frozen=True, gc=False):
    labels: tuple[Label, ...] = ()
    language: str | None = None
    # False when the classifier cannot read the language. Then no label means nothing.
    covered: bool = True


class Classifier(Protocol):
    @property
    def version(self) -> str:
        """A name that changes whenever a classification could."""

    def classify(self, exchanges: Sequence[Exchange]) -> list[Classification]:
        """One classification per exchange, in order. None depends on the others in the batch."""
