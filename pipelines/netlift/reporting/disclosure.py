"""Disclosure control: a public report withholds every figure that is based on few users."""

import re
from dataclasses import dataclass
from typing import Self

import duckdb

from netlift.sql import load_sql

MIN_USERS = 10
WITHHELD = "(withheld)"


@dataclass(frozen=True)
class Disclosure:
    public: bool = False
    # Levels with no figure left. The name of a private fine-tune can identify its user.
    hidden_levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, database: duckdb.DuckDBPyConnection, *, public: bool) -> Self:
        query = load_sql(__package__, "hidden_levels", may_show=cls(public).enough())
        rows = database.execute(query).fetchall()
        return cls(public, tuple(level for (level,) in rows))

    def enough(self, users: str = "n_users", sessions: str = "n") -> str:
        """A SQL condition that is true of the rows that may be shown.

        Where logs name no user, live sessions are counted instead. Benchmarks involve no person.
        """
        if not self.public:
            return "true"
        return (
            f"(case when {users} > 0 then {users} >= {MIN_USERS}"
            f" else population = 'benchmark' or {sessions} >= {MIN_USERS} end)"
        )

    def exposing(self, table: str) -> str:
        """A query for the comparisons, in `leaderboard` or its history, against a withheld level."""
        return load_sql(__package__, "exposing_baselines", table=table, may_show=self.enough())

    def enough_in_history(self) -> str:
        """As `enough`, for rows of `leaderboard_history`, which are shown as they were stored."""
        key = "(as_of, population, component, scope, metric)"
        return (
            f"{self.enough()} and {key} not in (select {key} from ({self.exposing('leaderboard_history')}))"
        )

    def mask(self, text: str) -> str:
        if not self.hidden_levels:
            return text
        names = "|".join(map(re.escape, self.hidden_levels))
        return re.sub(rf"(?<![\w-])(?:{names})(?![\w-]|\.\w)", WITHHELD, text)
