"""The table of scopes: the subsets of sessions that each get a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass

from netlift.lake.sql import quote

CATEGORIES = ("coding", "work", "chat")


@dataclass(frozen=True)
class Scope:
    """The sessions for which `condition`, a SQL expression over the columns of `sessions`, is true."""

    name: str
    label: str  # as the report shows it
    condition: str
    # Whether the condition picks models, and not kinds of work. Other models' replies are then left out of
    # turn_effects, and the scope cannot depend on what assigned users went on to ask for.
    selects_models: bool = False

    @property
    def column(self) -> str:
        """The flag in a window's sessions."""
        return f"scope:{self.name}"

    @property
    def sql(self) -> str:
        """The condition, false where it is NULL."""
        return f"coalesce(({self.condition}), false)"


ALL = Scope("all", "All tasks", "true")
SCOPES = (
    ALL,
    *(Scope(name, name.capitalize(), f"task_category = {quote(name)}") for name in CATEGORIES),
    Scope("open_weight", "Open-weight models", "open_weight", selects_models=True),
)


def scope_names_sql(scopes: Sequence[Scope] = SCOPES) -> str:
    """A SQL list with the names of a session's scopes, and NULL in the place of each other scope."""
    return f"[{', '.join(f'if({scope.sql}, {quote(scope.name)}, null)' for scope in scopes)}]"
