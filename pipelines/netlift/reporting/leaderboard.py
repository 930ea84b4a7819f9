"""Reads the published leaderboard into the shape in which it is shown."""

from collections import Counter
from dataclasses import dataclass, fields
from datetime import date
from functools import cached_property
from itertools import starmap

import duckdb
import polars as pl

from netlift.config.estimation import Estimation
from netlift.reporting.disclosure import Disclosure
from netlift.reporting.shown_levels import among_shown
from netlift.simulation import SESSION_ID
from netlift.sql import load_sql

OVERALL = "overall"
# The raw rate shown beside the overall score is the first of these that the logs measure.
RAW_METRICS = ("task_success", "shell_reliability", "confirmation")
# A subquery with the parameters of `Report.window`.
WINDOW_SESSIONS = load_sql(__package__, "window_sessions")


@dataclass(frozen=True)
class Estimate:
    """A row of `leaderboard`."""

    population: str
    component: str
    scope: str
    level: str
    metric: str
    n: int
    n_users: int | None
    rate: float | None
    adjusted_rate: float | None
    net_improvement: float | None
    ci_low: float | None
    ci_high: float | None
    p_adjusted: float | None
    significant: bool | None
    leader_veto: str | None
    null_share: float | None
    rank: int | None
    rank_best: int | None
    rank_worst: int | None
    baseline: str
    design: str
    status: str
    note: str | None
    adjusted_for: str | None
    method: str | None
    clustered_by: str | None
    comparison: str | None
    missed_work: str | None
    next_step: str | None


@dataclass(frozen=True)
class Level:
    """One model, or level of another component, with its estimate for each metric."""

    name: str
    metrics: dict[str, Estimate]

    @property
    def overall(self) -> Estimate | None:
        return self.metrics.get(OVERALL)

    @property
    def sessions(self) -> int:
        return max(estimate.n for estimate in self.metrics.values())

    def is_estimated(self, metric: str) -> bool:
        return metric in self.metrics and self.metrics[metric].status == "ok"

    def rate(self, metric: str) -> float | None:
        return self.metrics[metric].rate if metric in self.metrics else None


@dataclass(frozen=True)
class Board:
    """One leaderboard: the levels of a component, compared on one population and scope, best first."""

    population: str
    component: str
    scope: str
    levels: tuple[Level, ...]
    # The number of levels whose overall score a public report leaves out.
    withheld: int
    # The metrics in the overall score, heaviest first, each with its share and that share's source.
    weights: tuple[tuple[str, float, str], ...]
    # The population as a reader sees it: simulated sessions are not called live.
    population_label: str
    # Of its intervals, such as "95%".
    confidence: str

    @property
    def key(self) -> tuple[str, str, str]:
        return self.population, self.component, self.scope

    @property
    def parameters(self) -> dict[str, str]:
        """The key, for a query."""
        return {"population": self.population, "component": self.component, "scope": self.scope}

    @cached_property
    def estimates(self) -> list[Estimate]:
        return [estimate for level in self.levels for estimate in level.metrics.values()]

    @cached_property
    def ranked(self) -> list[Estimate]:
        return [row for row in self.estimates if row.metric == OVERALL and row.status == "ok"]

    @cached_property
    def metrics(self) -> list[str]:
        """Those that any level has a rate for, without `overall`."""
        measured = {row.metric for row in self.estimates if row.rate is not None} - {OVERALL}
        return sorted(measured, key=lambda metric: (metric != RAW_METRICS[0], metric))

    @property
    def raw_metric(self) -> str:
        measured = self.metrics
        return next((metric for metric in RAW_METRICS if metric in measured), (*measured, RAW_METRICS[0])[0])


@dataclass(frozen=True)
class Report:
    as_of: date | None
    window_days: int | None
    boards: tuple[Board, ...]
    simulated_sessions: int
    # The date of the window's first session. None if no session has a date.
    first_day: date | None
    disclosure: Disclosure
    withheld_rows: int

    @property
    def window(self) -> dict[str, date | int | None]:
        """The parameters of WINDOW_SESSIONS."""
        return {"as_of": self.as_of, "days": self.window_days}

    @property
    def main_boards(self) -> list[Board]:
        return [board for board in self.boards if board.scope == "all"]


def read_leaderboard(database: duckdb.DuckDBPyConnection, disclosure: Disclosure) -> pl.DataFrame:
    """The rows that may be shown. Every form of the report starts from these."""
    rows: pl.DataFrame = database.sql(load_sql(__package__, "leaderboard", may_show=disclosure.enough())).pl()
    rows = among_shown(database, rows, disclosure)
    return rows.with_columns(
        pl.col(name).replace({text: disclosure.mask(text) for text in rows[name].drop_nulls().unique()})
        for name in ("note", "baseline", "leader_veto", "next_step")
    )


def read_report(database: duckdb.DuckDBPyConnection, *, public: bool = False) -> Report:
    disclosure = Disclosure.of(database, public=public)
    hidden = database.execute(
        f"select population, component, scope, metric from leaderboard where not {disclosure.enough()}"
    ).fetchall()
    withheld = Counter(row[:3] for row in hidden if row[3] == OVERALL)
    levels: dict[tuple[str, str, str], dict[str, dict[str, Estimate]]] = {}
    for row in read_leaderboard(database, disclosure).select(f.name for f in fields(Estimate)).rows():
        found = Estimate(*row)
        on_board = levels.setdefault((found.population, found.component, found.scope), {})
        on_board.setdefault(found.level, {})[found.metric] = found
    weights = database.execute(load_sql(__package__, "overall_weights")).fetchall()
    dated = "leaderboard" if levels or hidden else "runs where status = 'published' order by started_at desc"
    period = database.execute(f"select as_of, window_days from {dated} limit 1").fetchall()
    [(as_of, days)] = period or [(None, None)]
    [(simulated, all_simulated, first_day)] = database.execute(
        load_sql(__package__, "window_span", window_sessions=WINDOW_SESSIONS),
        {"simulated_id": SESSION_ID, "as_of": as_of, "days": days},
    ).fetchall()
    alphas = database.execute(load_sql(__package__, "published_alpha"), {"as_of": as_of}).fetchall()
    [(alpha,)] = alphas or [(Estimation().alpha,)]
    boards = tuple(
        Board(
            *key,
            tuple(sorted(starmap(Level, on_board.items()), key=_sort_key)),
            withheld[key],
            tuple(row[3:] for row in weights if row[:3] == key),
            "simulated" if key[0] == "live" and all_simulated else key[0],
            f"{100 * (1 - alpha):g}%",
        )
        for key, on_board in levels.items()
    )
    # The report opens with live sessions, unless only the benchmark can be ranked.
    if {board.population for board in boards if board.ranked} == {"benchmark"}:
        boards = tuple(sorted(boards, key=lambda board: board.population != "benchmark"))
    return Report(as_of, days, boards, simulated, first_day, disclosure, len(hidden))


def _sort_key(level: Level) -> tuple[float, int]:
    """Levels without an estimate come last, by size: their raw rates would suggest a ranking."""
    rank = level.overall.rank if level.overall else None
    return (rank or float("inf"), -level.sessions)
