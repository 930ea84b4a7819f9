"""The type of a redaction rule."""

from collections.abc import Callable
from dataclasses import dataclass

# The start of a word, also beside CJK text and after an escape such as a literal \n, %20 or \e[1m.
START = r"(\\[nrt]|\[[0-9;]*[mK]|%[0-9A-F]{2}|_|(?-u:\b))"


@dataclass(frozen=True)
class Rule:
    """`pattern` runs in Polars, whose engine never backtracks, and so cannot look around a match.

    A rule that needs more than a pattern has a function as its `replacement`, which is given each match.
    """

    pattern: str
    replacement: str | Callable[[str], str]
    # Found in any text that the pattern matches, and quicker to search for.
    hint: str | None = None
    # The hint is found in much ordinary text, or it would make a search for many hints at once slow.
    is_searched_alone: bool = False

    @property
    def sought(self) -> str:
        return self.hint or self.pattern
