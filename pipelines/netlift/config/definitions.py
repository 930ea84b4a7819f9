"""A workspace's own metrics, signals and scopes."""

import math
import re
from collections.abc import Mapping

from msgspec import field
from msgspec.structs import force_setattr

from netlift.config.privacy import check_pattern
from netlift.config.section import Section
from netlift.parsing.fields import normalize

_NAME = re.compile(r"[^\W_]([\w -]{0,58}\w)?")
_DIRECTIONS = {"higher": 1, "lower": -1}
_PLACES = ("user", "agent", "command", "output")


class OwnMetric(Section, frozen=True, kw_only=True):
    # `higher` or `lower`. It has no default, since a wrong guess would reverse every verdict.
    better: str = ""
    # A query that gives `session_id` and `value`. Without one, a side table has a column of this name.
    sql: str | None = None
    # The lowest and highest possible value. By default, the lowest and highest that occur.
    range: tuple[float, ...] | None = None
    description: str | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "better", self.better.strip().lower())

    @property
    def direction(self) -> int:
        return _DIRECTIONS[self.better]


class OwnSignal(Section, frozen=True, kw_only=True):
    pattern: str | None = None
    # The text that the pattern is looked for in.
    place: str = field(default="", name="in")
    # A yes-or-no question about a whole session, for the language model.
    ask: str | None = None
    polarity: int | None = None
    description: str | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "place", self.place.strip().lower())


def check_names(sections: Mapping[str, Mapping[str, object]]) -> None:
    """The sections share one set of names, in which case and separators make no difference."""
    seen: dict[str, str] = {}
    for section, names in sections.items():
        for name in names:
            if not _NAME.fullmatch(name):
                raise ValueError(
                    f"{section}: {name!r} cannot be a name. Use up to 60 letters, digits, spaces, _ and -"
                )
            if (first := seen.setdefault(normalize(name), f"{section}.{name}")) != f"{section}.{name}":
                raise ValueError(f"{section}.{name} has the name of {first}. Rename one")


def check_metric(name: str, metric: OwnMetric, *, has_side_table: bool) -> None:
    if metric.better not in _DIRECTIONS:
        raise ValueError(f"metrics.{name} needs `better: higher` or `better: lower`")
    if metric.sql is None and not has_side_table:
        raise ValueError(f"metrics.{name} needs `sql`, or its column in a side table of `kind: metrics`")
    ends = metric.range
    if ends is not None and not (len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf):
        raise ValueError(f"metrics.{name}.range must be the lowest and the highest value, such as [1, 5]")


def check_signal(name: str, signal: OwnSignal, *, has_language_model: bool) -> None:
    if bool(signal.pattern) == bool(signal.ask and signal.ask.strip()):
        raise ValueError(f"signals.{name} needs either a `pattern` or a question to `ask`")
    if signal.polarity not in (-1, 0, 1):
        raise ValueError(f"signals.{name} needs a `polarity`: 1 for good, -1 for bad or 0 for neutral")
    if signal.pattern:
        if signal.place not in _PLACES:
            raise ValueError(f"signals.{name} needs `in`, with one of: {', '.join(_PLACES)}")
        if "\b" in signal.pattern:
            raise ValueError(
                f"signals.{name}.pattern: in double quotes, \\b is a backspace. Use single quotes"
            )
        check_pattern(f"signals.{name}.pattern", signal.pattern)
    elif signal.place:
        raise ValueError(f"signals.{name}: a question is about the whole session. Remove `in`")
    elif not has_language_model:
        raise ValueError(f"signals.{name}: `ask` needs a language model. Set labeling.llm")
