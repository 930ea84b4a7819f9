"""The tables as they stood at the end of a run's date. The marts hold all that has landed since, too."""

from datetime import datetime, time, timedelta

import duckdb
import polars as pl

from netlift.assembly import merge
from netlift.assembly.subset import assemble_chosen
from netlift.lake.sql import quote
from netlift.steps import label
from netlift.steps.runs.job import Job, utc_now
from netlift.warehouse import build, dbt
from netlift.warehouse.catalog import published_tables

_KNOWN = """
select
    session_id,
    ended_at >= $idle_before and session_id in (
        select session_id from signals where signal_type = 'abandonment'
    ) as is_abandoned_since
from sessions where coalesce(started_at < $cutoff, true)
"""
_UNITS = """
update assigned_units set has_session = coalesce(
    unit_key in (select session_id from sessions union all select user_key from sessions), false
)
where unit_key in (
    select unnest([session_id, user_key]) from build.main.sessions semi join rewound using (session_id)
)
"""


def rewind(snapshot: duckdb.DuckDBPyConnection, job: Job) -> None:
    """Hides later sessions from an open snapshot, and derives again those that went on after the date."""
    cutoff = datetime.combine(job.as_of + timedelta(1), time())
    idle_before = min(cutoff, utc_now()) - timedelta(minutes=job.config.idle_minutes)
    known = snapshot.sql(_KNOWN, params={"cutoff": cutoff, "idle_before": idle_before}).pl()
    aside = job.workspace.aside()
    with build.passing(aside):
        cut = _cut(job, known, cutoff, idle_before)
        job.run.counts["sessions_cut"] = cut.height
        snapshot.register("cut", cut)
        snapshot.execute(
            "create table rewound as from cut union select session_id from sessions where started_at >= ?",
            [cutoff],
        )
        if cut.height:
            dbt.transform(aside)
            snapshot.execute(f"attach {quote(str(aside.build_database))} as aside (read_only)")
        for table in published_tables().values():
            if table.derived and any(column.name == "session_id" for column in table.columns):
                query = f"from build.main.{table.name} anti join rewound using (session_id)"
                if cut.height:
                    snapshot.execute(f"create table cut_{table.name} as from aside.main.{table.name}")
                    query += f" union all by name from cut_{table.name}"
                snapshot.execute(f"create or replace view {table.name} as {query}")
        snapshot.execute("detach database if exists aside")
    snapshot.execute("delete from assigned_units where assigned_at >= ?", [cutoff])
    snapshot.execute(_UNITS)


def _cut(job: Job, known: pl.DataFrame, cutoff: datetime, idle_before: datetime) -> pl.DataFrame:
    """Assembles, up to the cutoff, the sessions that have changed since. Returns their ids."""
    with build.connect(job.workspace.aside()) as database:
        database.register("known", known)
        database.execute("set variable cutoff = ?::timestamp", [cutoff])
        merge.open_fragments(database, job.lake)
        merge.run_script(database, "rewind_fragments")
        chosen: pl.DataFrame = database.sql("from chosen").pl()
        if chosen.height:
            assemble_chosen(database, job.lake, idle_before)
            merge.run_script(database, "rewind_events")
            label.describe(database, job, label.chosen_cascade(job), lambda done, total: None)
    return chosen
