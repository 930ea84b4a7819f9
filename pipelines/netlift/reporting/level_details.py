"""What the page shows about each level, beside its estimates. Only aggregates leave these queries."""

from collections import defaultdict
from functools import partial
from typing import Any

import duckdb
import polars as pl

from netlift.reporting.leaderboard import WINDOW_SESSIONS, Report
from netlift.sql import load_sql
from netlift.warehouse.scopes import read_scopes, scope_names_sql

# Per population, component, scope and level: the rows of each kind of detail.
Details = dict[tuple[str, str, str, str], dict[str, list[list[Any]]]]

# Every query's rows start with these columns.
_KEY = ("population", "component", "scope", "level")
# These are measured from the stored baseline, and so would give away a withheld level that is part of it.
_AGAINST_BASELINE = ("strata", "weeks", "shuffles", "confounder")
_MAX_CHART_POINTS = 26


def read_details(database: duckdb.DuckDBPyConnection, report: Report) -> Details:
    """Details only for levels whose overall score is shown, so that a withheld level has none."""
    shown = [
        (*board.key, level.name, board.raw_metric, level.is_estimated(board.raw_metric))
        for board in report.boards
        for level in board.levels
        if level.overall
    ]
    schema = {**dict.fromkeys([*_KEY, "metric"], pl.String), "compared": pl.Boolean}
    details: Details = {row[:4]: defaultdict(list) for row in shown}
    database.register("shown", pl.DataFrame(shown, schema, orient="row").to_arrow())
    try:
        for name, (query, parameters) in _queries(report, scope_names_sql(read_scopes(database))).items():
            for row in database.execute(query, parameters).fetchall():
                if row[:4] in details:
                    details[row[:4]][name].append(list(row[4:]))
    finally:
        database.unregister("shown")
    exposing = {row[1:4] for row in database.execute(report.disclosure.exposing("leaderboard")).fetchall()}
    for key in details:
        for name in _AGAINST_BASELINE if key[:3] in exposing else ():
            details[key].pop(name, None)
    return details


def _queries(report: Report, scope_names: str) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each query and its parameters, under the name by which the page's scripts read its rows."""
    sql = partial(load_sql, __package__, window_sessions=WINDOW_SESSIONS)
    enough, key = report.disclosure.enough, ", ".join(_KEY)
    public = {"public": report.disclosure.public}
    timeline = report.window | {"points": _MAX_CHART_POINTS}

    def totals(amounts: str) -> tuple[str, dict[str, Any]]:
        may_show = enough("count(distinct user_key)", "sum(n)")
        query = sql("totals_by_kind", amounts=amounts, scope_names=scope_names, may_show=may_show)
        return query, report.window | public

    def sessions_by(column: str) -> str:
        return f"select session_id, coalesce({column}, 'unknown') as kind, 1 as amount from window_sessions"

    # A user can be in several strata, so the largest count is a lower bound on the number of users.
    pooled = partial(sql, cells=sql("stratum_cells"), may_show=enough("max(n_users)", "sum(n)"))
    return {
        "categories": totals(sessions_by("task_category")),
        "complexities": totals(sessions_by("complexity")),
        "strata": (pooled("effects_by_task"), report.window),
        "weeks": (pooled("effects_by_week"), timeline),
        "history": (sql("score_history", may_show=report.disclosure.enough_in_history()), timeline),
        "errors": totals(sql("shell_errors")),
        "shuffles": (sql("permutation_histograms"), {}),
        "versions": (sql("version_gaps", may_show=enough()), {}),
        "overlap": (f"select {key}, overlap_share, bridged_share from overlap", {}),
        "unknown": (sql("unknown_calls"), public),
        "gaps": (sql("coverage_gaps"), {}),
        "imbalance": (sql("imbalances"), {}),
        "confounder": (f"select {key}, e_value_interval from sensitivity where metric = 'overall'", {}),
    }
