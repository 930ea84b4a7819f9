"""The table of scopes: the subsets of sessions that each get a leaderboard."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from netlift.lake.sql import quote
from netlift.warehouse.catalog import read_definitions

CATEGORIES = ("coding", "work", "chat")
# The columns of `sessions` that describe its model, and not its work.
MODEL_COLUMNS = ("model", "model_family", "model_version", "open_weight")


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


def read_scopes(database: duckdb.DuckDBPyConnection) -> tuple[Scope, ...]:
    """The built-in scopes and the workspace's own, whose sessions are listed in `session_scopes`."""
    own = []
    for name, condition in read_definitions(database, "scope", "definition"):
        members = f"select chosen.session_id from session_scopes as chosen where chosen.scope = {quote(name)}"
        columns = set(re.findall(r"\w+", re.sub(r"'[^']*'", "", condition).lower()))
        label = name.replace("_", " ")
        own.append(
            Scope(
                name,
                label[0].upper() + label[1:],
                f"session_id in ({members})",
                not columns.isdisjoint(MODEL_COLUMNS),
            )
        )
    return (*SCOPES, *own)


def scope_names_sql(scopes: Sequence[Scope]) -> str:
    """A SQL list with the names of a session's scopes, and NULL in the place of each other scope."""
    return f"[{', '.join(f'if({scope.sql}, {quote(scope.name)}, null)' for scope in scopes)}]"
