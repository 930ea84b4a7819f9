"""What a public report withholds: every figure that rests on few people."""

import re
from dataclasses import dataclass
from typing import Self

import duckdb

MIN_USERS = 10
WITHHELD = "(withheld)"


@dataclass(frozen=True)
class Disclosure:
    public: bool = False
    # Levels with no figure left. The name of a private fine-tune can point to its user.
    hidden_levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, database: duckdb.DuckDBPyConnection, *, public: bool) -> Self:
        rows = database.execute(
            f"select level from leaderboard group by level having not bool_or({cls(public).enough()})"
            " order by length(level) desc, level"
        ).fetchall()
        return cls(public, tuple(level for (level,) in rows))

    def enough(self, users: str = "n_users", sessions: str = "n") -> str:
        """A SQL condition. Where logs name no user, live sessions stand in, and benchmarks involve nobody."""
        if not self.public:
            return "true"
        return (
            f"(case when {users} > 0 then {users} >= {MIN_USERS}"
            f" else population = 'benchmark' or {sessions} >= {MIN_USERS} end)"
        )

    def mask(self, text: str) -> str:
        if not self.hidden_levels:
            return text
        names = "|".join(map(re.escape, self.hidden_levels))
        return re.sub(rf"(?<![\w-])(?:{names})(?![\w-]|\.\w)", WITHHELD, text)
