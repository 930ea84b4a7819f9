"""What the page shows about each level, beside its estimates. Only aggregates leave these queries."""

from collections import defaultdict
from typing import Any

import duckdb
import polars as pl

from netlift.reporting.leaderboard import AFFECTS_OVERALL, IN_WINDOW, Report

# Per population, component, scope and level: the rows of each kind of detail.
Details = dict[tuple[str, str, str, str], dict[str, list[list[Any]]]]

_KEY = "population, component, scope, level"
_MOST_POINTS = 26

# `shown` has the levels on the page, with the metric that stands for each board's raw rates.
_TABLES = f"""
with chosen as not materialized (from sessions where model is not null and {IN_WINDOW}),
strata as (
    select
        stratum, min(task_category) as task_category, min(complexity) as complexity,
        min(week) filter (where population = 'live') as week
    from chosen group by stratum
),
-- A rate beside its distance from the average would give away a withheld neighbour's, so one of them goes.
cells as (
    select * replace (
        if(compared, null, rate) as rate, if(compared, net_improvement, null) as net_improvement
    )
    from stratum_effects inner join shown using ({_KEY}, metric) inner join strata using (stratum)
)
"""

# Decimals add up to the same sum in any order. A user can be in several strata, so max is a safe count.
_POOLED = """
    sum(n)::bigint as sessions,
    sum((n * rate)::decimal(38, 9))::double / sum(n),
    sum((n * net_improvement)::decimal(38, 9))::double / sum(n) filter (where net_improvement is not null)
"""
_ERRORS = """
from chosen inner join (
    select
        session_id, count(*) as amount,
        coalesce(error_class, if(outcome = 'timeout', 'timeout', 'unclassified')) as kind
    from tool_calls where is_shell and thread = 'main' and outcome in ('failed', 'timeout')
    group by all
) using (session_id)
"""


def read_details(database: duckdb.DuckDBPyConnection, report: Report) -> Details:
    shown = [
        (*board.key, level.name, board.raw_metric, level.is_estimated(board.raw_metric))
        for board in report.boards
        for level in board.levels
        if level.overall
    ]
    schema = {**dict.fromkeys([*_KEY.split(", "), "metric"], pl.String), "compared": pl.Boolean}
    details: Details = defaultdict(lambda: defaultdict(list))
    database.register("shown", pl.DataFrame(shown, schema, orient="row").to_arrow())
    try:
        for name, query in _queries(report).items():
            for row in database.execute(_TABLES + query, report.window).fetchall():
                details[row[:4]][name].append(list(row[4:]))
    finally:
        database.unregister("shown")
    return details


def _tally(sessions: str, report: Report) -> str:
    """Sums `amount` by `kind`. Like sessions are merged first, since each counts on several boards."""
    people = report.disclosure.enough("count(distinct person)", "sum(sessions)")
    return f"""
        , merged as (
            select
                population, model, components, task_category, open_weight, kind,
                {"user_key" if report.disclosure.public else "null"} as person,
                count(*) as sessions, sum(amount) as amount
            from ({sessions}) group by all
        ),
        placed as (
            select
                *, unnest(['all', task_category, if(open_weight, 'open_weight', null)]) as scope,
                if(component = 'model', model, (components::json::map(varchar, varchar))[component]) as level
            from merged, (select distinct component from shown)
        )
        select {_KEY}, kind, sum(amount)::bigint as total from placed semi join shown using ({_KEY})
        group by {_KEY}, kind having {people} order by total desc, kind
    """


def _queries(report: Report) -> dict[str, str]:
    enough, public = report.disclosure.enough, report.disclosure.public
    pooled_people = enough("max(n_users)", "sum(n)")
    own = f"semi join shown using ({_KEY})"
    size = "list_position(['low', 'medium', 'high'], complexity)"
    return {
        **{
            name: _tally(f"select *, coalesce({column}, 'unknown') as kind, 1 as amount from chosen", report)
            for name, column in (("categories", "task_category"), ("complexities", "complexity"))
        },
        "strata": f"""
            select {_KEY}, task_category, complexity, {_POOLED} from cells
            group by {_KEY}, task_category, complexity having {pooled_people} order by task_category, {size}
        """,
        "weeks": f"""
            select {_KEY}, week, {_POOLED} from cells where week is not null
            group by {_KEY}, week having {pooled_people}
            qualify row_number() over (partition by {_KEY} order by week desc) <= {_MOST_POINTS}
            order by week
        """,
        "history": f"""
            select {_KEY}, as_of, net_improvement, ci_low, ci_high from leaderboard_history {own}
            where metric = 'overall' and status = 'ok' and {enough()}
                and as_of <= $as_of::date and window_days is not distinct from $days::integer
                and ({_KEY}, baseline) in (select ({_KEY}, baseline) from leaderboard)
            qualify row_number() over (partition by {_KEY} order by as_of desc) <= {_MOST_POINTS}
            order by as_of
        """,
        "errors": _tally(_ERRORS, report),
        "shuffles": f"""
            select {_KEY}, min(bin_low), max(bin_high), max(observed), list(draws order by bin_low)
            from permutation_nulls {own} where metric = 'overall' group by all
        """,
        "versions": f"""
            , steps as (
                from comparisons as pair {own}
                where metric = 'overall' and is_successor and status = 'ok'
                    and (population, component, scope, other) in (select ({_KEY}) from shown)
            )
            select population, component, scope, unnest([level, other]), level, other,
                net_improvement, ci_low, ci_high
            from steps order by all
        """,
        "overlap": f"select {_KEY}, overlap_share, bridged_share from overlap {own}",
        "unknown": f"""
            select {_KEY}, missing_share from signal_coverage {own}
            where metric = 'unknown_calls' and {"population = 'benchmark'" if public else "true"}
        """,
        "gaps": f"""
            select {_KEY}, metric from signal_coverage {own} where flagged and {AFFECTS_OVERALL} order by all
        """,
        "imbalance": f"""
            select distinct {_KEY}, split_part(covariate, '=', 1) from balance {own}
            where flagged order by all
        """,
        "confounder": f"select {_KEY}, e_value_interval from sensitivity {own} where metric = 'overall'",
    }
