"""The input and output of every feedback classifier."""

from msgspec import Struct

LABELS = ("confirmation", "praise", "complaint", "correction", "change_of_mind")
# What the agent's tools did since the user's last message: changed a file, put up a plan, or neither.
ACTIONS = ("edit", "plan", "reply")


class Exchange(Struct, frozen=True, gc=False):
    """A user's message, with the reply before it and the user's message before that."""

    text: str
    context: str = ""
    previous: str = ""
    # One of ACTIONS, or empty where the log shows no tools.
    action: str = ""


class Label(Struct, frozen=True, gc=False):
    label: str
    confidence: float
    # The matching rule with the largest weight, if any matched.
    rule: str | None = None


class Classification(Struct, frozen=True, gc=False):
    labels: tuple[Label, ...] = ()
    language: str | None = None
    # False when the message could not be classified, as in an unsupported language. It is then not neutral.
    covered: bool = True
