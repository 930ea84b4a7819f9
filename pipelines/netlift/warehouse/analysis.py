"""Reading the sessions that an estimate is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import duckdb
import polars as pl

from netlift.lake.sql import quote
from netlift.warehouse.scopes import CATEGORIES, SCOPES, Scope

# Prefixes keep the names that logs and seeds choose apart from a session's own columns.
COMPONENT, FEATURE, HISTORY = "component:", "feature:", "history:"
_MOST_FEATURES = 8

_SESSIONS = """
select
    session_id, population, model, user_key, task_category, complexity, stratum, week, split_phase,
    session_date, source_format, first_model, last_model, model_family, model_version,
    human_turns,
    complexity_score::double as complexity_score,
    coalesce(ended_at >= {idle_before}, false) as may_be_running,
    coalesce(calls, 0) as calls,
    coalesce(unknown_calls, 0) as unknown_calls
from chosen
left join (
    select session_id, count(*) as calls, count(*) filter (where outcome = 'unknown') as unknown_calls
    from tool_calls group by session_id
) using (session_id)
order by session_id
"""

_COMPONENTS = """
select session_id, entry.key as name, entry.value as value
from (select session_id, unnest(map_entries(components::json::map(varchar, varchar))) as entry from chosen)
where entry.key <> 'model' and entry.value is not null
"""

_FEATURES = f"""
, numbers as (
    select session_id, entry.key as name, try_cast(entry.value as double) as value
    from (select session_id, unnest(map_entries(features::json::map(varchar, varchar))) as entry from chosen)
    where abs(try_cast(entry.value as double)) < 1e100
)
select * from numbers
where name in (select name from numbers group by name order by count(*) desc, name limit {_MOST_FEATURES})
"""

# `entry` is when a user joined: the split that held then, or with no split logged, the week.
_ASSIGNMENTS = """
select session_id, component, experiment, arm, unit, split, propensity, entry
from (
    select
        session_id, component, experiment, arm, unit, split::varchar as split,
        propensity::double as propensity,
        case
            when split is null
                then (min(week) over (partition by user_key, component, experiment, propensity))::varchar
            else first(split::varchar) over (
                partition by user_key, component, experiment order by started_at, session_id
            )
        end as entry
    from assignments join known using (session_id)
)
semi join chosen using (session_id)
order by session_id, component
"""

# Decimals add up to the same sum in any order.
_HISTORY = """
, entered as (
    select user_key, min(started_at) as assigned_at
    from known semi join assignments using (session_id)
    group by user_key
    having count(started_at) = count(*)
)
select user_key, metric, count(*) as n, sum(try_cast(value as decimal(18, 6)))::double as total
from known
join entered using (user_key)
join session_metrics using (session_id)
where population = 'live' and coalesce(ended_at, started_at) < assigned_at
    and try_cast(value as decimal(18, 6)) is not null
group by all
"""

_BALANCES = """
select session_id, signal_type as name, greatest(-cap, least(cap, sum(signals.polarity)))::double as value
from signals semi join chosen using (session_id) join signal_types using (signal_type)
group by session_id, signal_type, cap
"""

_TURNS = """
select
    session_id, turn, model, prior_corrections, prior_complaints, prior_failures, prior_calls,
    previous_verdict, confirmed, praised, corrected, complained, shell_good, shell_bad
from turns semi join chosen using (session_id)
where model is not null
order by session_id, turn, model
"""


@dataclass(frozen=True)
class Metric:
    """A row of the metric dictionary."""

    name: str
    direction: int
    is_rate: bool
    weights: tuple[float, ...]  # in the order of CATEGORIES

    @property
    def column(self) -> str:
        return f"metric:{self.name}"


@dataclass(frozen=True)
class SignalType:
    """A part of net_effect."""

    name: str
    origin: str
    polarity: int
    weight: float

    @property
    def column(self) -> str:
        """Holds each session's signals of this type, summed with their signs and capped."""
        return f"signal:{self.name}"


@dataclass(frozen=True)
class Window:
    """All that the estimates of one date rest on. Sessions have a model, and come in order of id.

    They have a column for each metric, signal type, component and numeric feature, and `user`, a number.
    `history` has each user's count and total of each metric before their first assignment.
    """

    as_of: date
    days: int | None
    metrics: tuple[Metric, ...]
    signal_types: tuple[SignalType, ...]
    scopes: tuple[Scope, ...]
    sessions: pl.DataFrame
    assignments: pl.DataFrame
    history: pl.DataFrame
    turns: pl.DataFrame


def read_window(
    database: duckdb.DuckDBPyConnection,
    as_of: date,
    days: int | None,
    idle_minutes: int,
    scopes: tuple[Scope, ...] = SCOPES,
) -> Window:
    recent = "true" if days is None else f"date '{as_of}' - session_date < {days:d}"
    prefix = f"""
    with known as not materialized (
        select * from sessions where session_date is null or session_date <= date '{as_of}'
    ),
    chosen as not materialized (
        select * from known where model is not null and (session_date is null or {recent})
    )
    """

    def read(query: str) -> pl.DataFrame:
        frame: pl.DataFrame = database.sql(prefix + query).pl()
        return frame

    metrics, signal_types = read_metrics(database), _read_signal_types(database)
    idle_before = datetime.combine(as_of, time()) + timedelta(days=1, minutes=-idle_minutes)
    sessions = read(_SESSIONS.format(idle_before=f"timestamp '{idle_before}'"))
    columns = "".join(
        f", max(value::double) filter (where metric = {quote(metric.name)}) as m{i}"
        for i, metric in enumerate(metrics)
    )
    values = read(
        f"select session_id {columns} from session_metrics semi join chosen using (session_id) group by 1"
    )
    flags = read(
        "select session_id" + "".join(f", {s.sql} as s{i}" for i, s in enumerate(scopes)) + " from chosen"
    )
    for wide in (
        flags.rename({f"s{i}": scope.column for i, scope in enumerate(scopes)}),
        values.rename({f"m{i}": metric.column for i, metric in enumerate(metrics)}),
        _wide(read(_BALANCES), "", {kind.name: kind.column for kind in signal_types}),
        _wide(read(_COMPONENTS), COMPONENT),
        _wide(read(_FEATURES), FEATURE),
    ):
        sessions = sessions.join(wide, on="session_id", how="left", maintain_order="left")
    sessions = sessions.with_row_index("position").with_columns(
        *(pl.col(kind.column).fill_null(0.0) for kind in signal_types),
        # Pseudonyms differ from key to key. The place of a user's first session does not.
        user=pl.when(pl.col("user_key").is_not_null()).then(pl.col("position").min().over("user_key")),
    )
    users = sessions.select("user_key", "user").unique()
    history = read(_HISTORY).join(users, on="user_key").drop("user_key").sort("metric", "user")
    positions = sessions.select("session_id", "position")
    assignments, turns = (
        read(query).join(positions, on="session_id", maintain_order="left").drop("session_id")
        for query in (_ASSIGNMENTS, _TURNS)
    )
    sessions = _not_yet_abandoned(sessions.drop("user_key", "session_id"), metrics, signal_types)
    return Window(as_of, days, metrics, signal_types, scopes, sessions.rechunk(), assignments, history, turns)


def read_metrics(database: duckdb.DuckDBPyConnection) -> tuple[Metric, ...]:
    weights = ", ".join(f"coalesce(weight_{category}, 0)::double" for category in CATEGORIES)
    rows = database.execute(f"select metric, direction, is_rate, {weights} from metrics order by metric")
    return tuple(Metric(row[0], int(row[1]), bool(row[2]), tuple(row[3:])) for row in rows.fetchall())


def _read_signal_types(database: duckdb.DuckDBPyConnection) -> tuple[SignalType, ...]:
    rows = database.execute(
        "select signal_type, origin, polarity::integer, coalesce(weight, 0)::double"
        " from signal_types order by signal_type"
    )
    return tuple(SignalType(*row) for row in rows.fetchall())


def _wide(long: pl.DataFrame, prefix: str, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
    """From rows of session_id, name and value. Without `columns`, each name that occurs gets one."""
    wide = long.select("session_id").unique()
    for name, column in (columns or {name: prefix + name for name in long["name"].unique().sort()}).items():
        own = long.filter(name=name).select("session_id", pl.col("value").alias(column))
        wide = wide.join(own, on="session_id", how="left")
    return wide


def _not_yet_abandoned(
    sessions: pl.DataFrame, metrics: tuple[Metric, ...], signal_types: tuple[SignalType, ...]
) -> pl.DataFrame:
    """A session that may still be running has not been abandoned."""
    columns = {metric.name: metric.column for metric in metrics}
    running = pl.col("may_be_running")
    changes = [pl.col(columns["abandonment"]) * ~running] if "abandonment" in columns else []
    for kind in signal_types:
        if kind.name == "abandonment":
            changes.append(pl.col(kind.column) * ~running)
            if "net_effect" in columns:
                changes.append(pl.col(columns["net_effect"]) - kind.weight * pl.col(kind.column) * running)
    return sessions.with_columns(changes)
